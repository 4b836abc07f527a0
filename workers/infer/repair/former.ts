// A reduced price leaves the earlier one in the page, where it would teach a selector that is always out of date.
import type { JsonValue } from '../../../src/model/json.js';
import { textOf } from '../../../src/spider/declared/template.js';
import { readWording } from '../../page/product/wording.js';
import type { DocumentNode } from '../../page/tree/document.js';
import type { TreeNode } from '../../page/tree/node.js';
import { shareOf } from '../counting.js';
import { classesOf } from '../selectors/classes.js';
import { labelsOf } from '../selectors/labels.js';
import { ancestorsOf, elementsBelow, holds } from '../tree.js';
import { isFigure } from './agreement.js';
import { innermost, lineOf, type Location, textLengthOf, wordsIn } from './places.js';
import type { Case, Reader } from './reading.js';

type Read = (node: TreeNode) => JsonValue;

/** How a figure is shown. */
interface Look {
  readonly markup: string;
  /** Its tag, its classes, and the words in and before it. */
  readonly signs: readonly string[];
}

/** The earlier figure in one case. */
interface Shown extends Look {
  /** The next figure, such as the postage. */
  readonly beside: JsonValue;
}

const STRUCK = /line-through|strike|crossed/i;
export const FORMER =
  /(?:^|[^a-z])(?:old|was|before|previous|former|regular|original|compare|list.?price|rrp|msrp|uvp|statt)(?![a-z])/i;

const namesOf = (node: TreeNode): string =>
  `${node.attribute('class') ?? ''} ${node.attribute('id') ?? ''}`.replace(/(?<=[a-z])(?=[A-Z])/g, ' ');

const isStruck = (node: TreeNode): boolean =>
  lineOf(node)
    .slice(0, 4)
    .some((one) => /^(?:del|s|strike)$/.test(one.name) || STRUCK.test(`${namesOf(one)} ${one.attribute('style')}`));

function isCalledFormer(node: TreeNode, { page: { document }, scope }: Case): boolean {
  const near = lineOf(node, scope).filter((one) => textLengthOf(one, document) <= textLengthOf(node, document) + 15);
  const labels = labelsOf(node, document, scope).map(({ text }) => text);
  return [...near.map(namesOf), ...labels, document.textOf(node)].some(
    (text) => FORMER.test(text) || readWording(text.replace(/\s*\p{Sc}?\s*\d.*/su, ''), '') === 'old',
  );
}

/** The one other figure that stands beside a former one. */
function successorsOf(former: readonly TreeNode[], one: Case, read: Read): TreeNode[] {
  const { document } = one.page;
  const signOf = (node: TreeNode): string => document.textOf(node).replace(/[^\p{Sc}%]/gu, '');
  const [first] = innermost(former) as [TreeNode];
  for (const top of ancestorsOf(first, one.scope?.parent ?? undefined).slice(0, 4)) {
    const others = elementsBelow(top, document).filter(
      (node) =>
        !former.some((old) => holds(node, old) || holds(old, node)) &&
        textLengthOf(node, document) <= textLengthOf(first, document) + 8 &&
        signOf(node) === signOf(first) &&
        /\d/.test(textOf(read(node))) &&
        !isStruck(node),
    );
    if (others.length > 0) return others.filter((node) => read(node) === read(others[0]!));
  }
  return [];
}

function lookOf(node: TreeNode, document: DocumentNode): Look {
  const markup = [node.name, ...classesOf(node)];
  const before = node.previous?.kind === 'text' ? wordsIn(node.previous, document) : [];
  return { markup: markup.join(' '), signs: [...markup, ...before, ...wordsIn(node, document)] };
}

/**
 * In any language and style sheet: it has a word or class that the figure lacks on another page, and a lower figure
 * stands beside it in that page's markup.
 */
function isReplaced(node: TreeNode, one: Case, read: Read, looks: readonly Shown[]): boolean {
  const { document } = one.page;
  const { signs } = lookOf(node, document);
  const plainer = looks.filter((look) => signs.some((sign) => !look.signs.includes(sign)));
  const amountOf = (figure: TreeNode): number => {
    const value = read(figure);
    return typeof value === 'number' ? value : Number(textOf(value).replace(/\D/g, ''));
  };
  return (plainer.length > 0 ? successorsOf([node], one, read) : []).some(
    (other) =>
      amountOf(other) < amountOf(node) &&
      amountOf(other) > amountOf(node) / 5 &&
      plainer.some(({ markup }) => markup === lookOf(other, document).markup) &&
      shareOf(plainer, ({ beside }) => beside === read(other)) < 0.5,
  );
}

function sortOut(nodes: readonly TreeNode[], one: Case, read: Read, looks: readonly Shown[]): Location {
  const marked = innermost(nodes).filter(
    (node) => isStruck(node) || isCalledFormer(node, one) || isReplaced(node, one, read, looks),
  );
  if (marked.length === 0) return { nodes, former: [] };
  const former = nodes.filter((node) => marked.some((inner) => holds(node, inner)));
  const current = nodes.filter((node) => !former.includes(node));
  const successors = successorsOf(former, one, read);
  const value = successors[0] ? read(successors[0]) : null;
  // The item had both figures, so this field is the former one.
  if (value !== null && value !== read(former[0]!) && Object.values(one.item).includes(value))
    return { nodes, former: [] };
  if (current.length > 0 && !marked.some(isStruck)) return { nodes: current, former: [] };
  // Some shops call every price that is not reduced "regular".
  if (value === null && !marked.some(isStruck)) return { nodes, former: [] };
  return { nodes: value === null ? current : successors, former };
}

/** Where an earlier figure is shown as a former one, the figure that has taken its place is wanted instead. */
export function withoutFormer(
  name: string,
  reader: Reader,
  cases: readonly Case[],
  located: readonly Location[],
): Location[] {
  const readIn =
    ({ page }: Case): Read =>
    (scope) =>
      reader({ page, scope });
  const looks = cases.flatMap((one, i) => {
    const [only, ...more] = innermost(located[i]!.nodes);
    if (!only || more.length > 0 || !isFigure(one.item[name]!)) return [];
    const [next] = successorsOf([only], one, readIn(one));
    return { ...lookOf(only, one.page.document), beside: next ? readIn(one)(next) : null };
  });
  return cases.map((one, i) =>
    isFigure(one.item[name] ?? null) ? sortOut(located[i]!.nodes, one, readIn(one), looks) : located[i]!,
  );
}
