// Values that only the words beside them mark, as in `<dt>Weight</dt><dd>3 kg</dd>`. CSS can't say that, and XPath can.
import type { DocumentNode } from '../../page/tree/document.js';
import type { TreeNode } from '../../page/tree/node.js';
import { ancestorsOf, elementBeside, elementsIn, isElement } from '../tree.js';
import { xpathText } from './quoting.js';

export interface Label {
  /** As a reader sees it, less its colon. */
  readonly text: string;
  /** The label's own node, unless the value holds it. */
  readonly node?: TreeNode;
  /** From the page or record to the value. */
  readonly xpath: string;
  /** The markup or a colon says that it is a label. Otherwise it is only the text before the value. */
  readonly isStated: boolean;
}

const LONGEST_LABEL = 40;
const INLINE_LABEL = /^\s*([^:：\d]{2,40}[:：])\s*\S/;

/** As XPath's `normalize-space`, which knows no wider spaces. */
const normalized = (text: string): string => text.replace(/[ \t\r\n]+/g, ' ').replace(/^ | $/g, '');
const testOf = ({ name, kind }: TreeNode): string =>
  kind === 'text' ? 'text()' : /^[a-z][a-z\d-]*$/.test(name) ? name : '*';
const isBlank = (node: TreeNode): boolean =>
  node.kind === 'comment' || (node.kind === 'text' && node.value.trim() === '');

function labelOf(written: string, xpath: string, isStated: boolean): Label[] {
  const text = written.replace(/\s+/g, ' ').replace(/^ |[ :：]+$/g, '');
  const isLabel = text.length <= LONGEST_LABEL && /\p{L}/u.test(text);
  return isLabel ? [{ text, xpath, isStated: isStated || /[:：]\s*$/.test(written) }] : [];
}

export function labelBefore(value: TreeNode, document: DocumentNode, below = ''): Label[] {
  let before = value.previous;
  while (before && (isBlank(before) || (before.kind === 'text' && before.value.trim() === ':')))
    before = before.previous;
  if (!before || before.end - before.order > 8) return [];
  const written = normalized(document.textOf(before));
  const step = value.kind === 'text' ? 'node()[1][self::text()]' : `${testOf(value)}[1]`;
  const xpath = `.//${testOf(before)}[normalize-space()=${xpathText(written)}]/following-sibling::${step}${below}`;
  const isFirstOfTwoCells = before.name === 'td' && !elementBeside(before, 'previous') && !elementBeside(value, 'next');
  const isNamed = /^(?:dt|th|label)$/.test(before.name) || /label|key|term/i.test(before.attribute('class') ?? '');
  return labelOf(written, xpath, isNamed || isFirstOfTwoCells).map((label) => ({ ...label, node: before }));
}

/** `<li>Weight: 3 kg</li>`, where the element holds its own label. */
export function labelInside(value: TreeNode, document: DocumentNode): Label[] {
  if (!isElement(value) || value.end - value.order > 12) return [];
  const written = INLINE_LABEL.exec(normalized(document.textOf(value)))?.[1];
  if (written === undefined) return [];
  return labelOf(written, `.//${testOf(value)}[starts-with(normalize-space(), ${xpathText(written)})]`, true);
}

/** The labels of an element or a text node, the nearest first. */
export function labelsOf(value: TreeNode, document: DocumentNode, scope?: TreeNode): Label[] {
  if (value === scope) return [];
  const labels = [...labelInside(value, document), ...labelBefore(value, document, '')];
  let [inner, below] = [value, ''];
  for (const outer of isElement(value) ? ancestorsOf(value, scope).slice(0, 2) : []) {
    if (elementsIn(outer)[0] !== inner) break;
    [inner, below] = [outer, `/${testOf(inner)}${below}`];
    labels.push(...labelBefore(outer, document, below));
  }
  return labels;
}

/** For figures that all come with one currency sign or word, as in "$12" and "3 comments". */
export function wordingPath(values: readonly { element: TreeNode; document: DocumentNode }[]): string | undefined {
  const texts = values.map(({ element, document }) => document.textOf(element).trim());
  const [first] = values;
  const areFigures = texts.every((text) => /\d/.test(text) && text.length <= LONGEST_LABEL);
  if (values.length < 2 || !areFigures || values.some(({ element }) => element.name !== first!.element.name))
    return undefined;
  const word = texts[0]!.match(/\p{Sc}|%|\p{L}{2,}/gu)?.find((one) => texts.every((text) => text.includes(one)));
  if (word === undefined || !isElement(first!.element)) return undefined;
  return `.//${testOf(first!.element)}[text()[contains(., ${xpathText(word)})]]`;
}
