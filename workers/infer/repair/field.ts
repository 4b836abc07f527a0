// Repairs one field: finds its earlier values in the pages, asks for selectors, and keeps the best that can be trusted.
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { textOf } from '../../../src/spider/declared/template.js';
import type { TreeNode } from '../../page/tree/node.js';
import { wordsOf } from '../boxes.js';
import { bestOf, commonestOf, sampleOf, shareOf, sumOf } from '../counting.js';
import { type Example, rankSelectors } from '../selectors.js';
import { labelsOf } from '../selectors/labels.js';
import { elementsBelow, holds } from '../tree.js';
import { agreementOf, foundOf, isEmpty, likenessOf } from './agreement.js';
import { FORMER } from './former.js';
import { JSON_LD, repairPath } from './json.js';
import { inContent, locate, regexesFor } from './locate.js';
import { innermost, isByPosition, isInFrame, isInHeading, type Location, textLengthOf } from './places.js';
import { type Case, elementsOf, optionsOf, readAll, waysToRead } from './reading.js';
import { areAlike, isNamed, isRight, type Result, strayWordOf, type Trial, tryOut, urlOf, whyAstray } from './trial.js';
import { broken, GONE, type Verdict, verdictBy } from './verdict.js';

const EDITED = /updated|modified|edited/i;
const MOST_CASES = 300;
const MOST_CANDIDATES = 10;
/** In the units of a selector's cost. Little enough that an odd condition to fit one more page does not pay. */
const PRICE_OF_A_FAULT = 5;
const PRICE_OF_A_WORD = 3;

/** `.price:not(del *)` is not about what it leaves out. */
const withoutNegations = ({ css, xpath }: DeclaredField): string =>
  (css ?? xpath ?? '').replace(/not\((?:[^()]|\([^()]*\))*\)/g, '');

/** A case whose value has moved on can't say where that stands, so it is left out. */
function examplesOf(
  name: string,
  { attr }: DeclaredField,
  cases: readonly Case[],
  locations: readonly Location[],
): Example[] {
  return cases.flatMap((one, i): Example[] => {
    const { scope, page, item } = one;
    const { document } = page;
    const { nodes, former } = locations[i]!;
    if (isEmpty(item[name] ?? null)) {
      const isBlank = (node: TreeNode): boolean =>
        attr === undefined && !node.has('src') && !node.has('href') && textLengthOf(node, document) === 0;
      return [{ document, scope, wanted: [], optional: elementsOf(one).filter(isBlank) }];
    }
    return nodes.length > 0 ? [{ document, scope, wanted: nodes, unwanted: former }] : [];
  });
}

/** The selector's cost, and what else says how well it will do on other pages. */
function lossOf(name: string, { field, results, agreement, cost }: Trial): number {
  const faults = results.filter((one) => !isRight(one) && one.likeness !== 'empty').length;
  const placed = results.filter(({ match, nodes }) => nodes.includes(match!));
  const signs: [isSo: boolean, cost: number][] = [
    [placed.some(({ match, nodes }) => !inContent(nodes).includes(match!)), 4],
    // An element round the value may hold more on another page.
    [placed.some(({ match, nodes }) => !innermost(nodes).includes(match!)), 2],
    // The date of the last edit is the first date too, until there is an edit.
    [EDITED.test(field.css ?? field.xpath!) && !EDITED.test(name), 2],
    [placed.every(({ match }) => isInHeading(match!)), -3],
    [isNamed(name, field), -2],
  ];
  return cost + PRICE_OF_A_FAULT * (faults + agreement.reformatted) + sumOf(signs, ([isSo, more]) => (isSo ? more : 0));
}

/** The text before a value may itself be a value, such as a category, that all the sampled pages happen to share. */
function leansOnValue({ field: { xpath }, results }: Trial): boolean {
  return results.some(({ match, of: { page, scope, item } }) =>
    (xpath && match ? labelsOf(match, page.document, scope) : []).some(
      ({ text, node }) =>
        node !== undefined &&
        !/^(?:dt|t[hd])$/.test(node.name) &&
        xpath!.includes(text) &&
        (Object.values(item).includes(text) ||
          [node, ...elementsBelow(node, page.document)].some((one) => one.has('href'))),
    ),
  );
}

/** Where a line such as "Was $20" has the markup of the price, only its word tells the two apart. */
function withoutStrayWord({ field, results }: Trial): DeclaredField | undefined {
  const word = commonestOf(results.flatMap(strayWordOf(results)).filter((one) => one !== undefined));
  const isSimple = field.css !== undefined && !field.css.includes(', ');
  return word && isSimple ? { ...field, css: `${field.css}:not(:contains(${word}))` } : undefined;
}

/** The trials of one way to read the field, the best first. */
function search(name: string, way: DeclaredField, cases: readonly Case[], locations: readonly Location[]): Trial[] {
  const narrowings = [
    (nodes: readonly TreeNode[]) => innermost(inContent(nodes)).filter(isInHeading),
    (nodes: readonly TreeNode[]) => innermost(inContent(nodes)),
    inContent,
    (nodes: readonly TreeNode[]) => nodes,
  ];
  const narrowed = narrowings.map((narrow) => locations.map(({ nodes, former }) => ({ nodes: narrow(nodes), former })));
  const choices = new Map(narrowed.map((one) => [one.map(({ nodes }) => nodes.map(({ order }) => order)).join(), one]));
  const ranked = [...choices.values()].flatMap((chosen) => {
    const examples = examplesOf(name, way, cases, chosen);
    const shown = examples.filter(({ wanted }) => wanted.length > 0);
    // A field that was empty may have been filled since, so the empty cases must not decide alone.
    const sets = shown.length === 0 ? [] : shown.length < examples.length ? [examples, shown] : [examples];
    return sets.flatMap((set) => rankSelectors(set, way.many ? 'all' : 'first').slice(0, MOST_CANDIDATES));
  });
  // A list of positions fits the pages that were seen, and no page that lacks some other part.
  const lasting = ranked.filter(({ selector: { css = '' } }) => !(css.includes(', ') && isByPosition(css)));
  const distinct = new Map(lasting.reverse().map((one) => [JSON.stringify(one.selector), one]));
  return [...distinct.values()]
    .map(({ selector, cost }) => tryOut(name, { ...selector, ...way }, cost, cases, locations))
    .flatMap((trial) => {
      const narrower = withoutStrayWord(trial);
      return narrower ? [trial, tryOut(name, narrower, trial.cost + PRICE_OF_A_WORD, cases, locations)] : trial;
    })
    .filter((trial) => !leansOnValue(trial))
    .map((trial) => ({ trial, loss: lossOf(name, trial) }))
    .sort((a, b) => a.loss - b.loss)
    .map(({ trial }) => trial);
}

/**
 * Another place that shows the earlier values too, but not always what the best one shows. Of two figures, the one that
 * agrees less may be the one that is kept up to date.
 */
function rivalOf(name: string, best: Trial, cases: readonly Case[]): Trial | undefined {
  if (best.field.many) return undefined;
  const elsewhere = best.results.map(({ nodes, former, match }) => ({
    nodes: nodes.filter((node) => !match || !(holds(node, match) || holds(match, node))),
    former,
  }));
  const isFigure = best.results.some(({ earlier }) => typeof earlier === 'number' || /\p{Sc}/u.test(textOf(earlier)));
  const contradicts = ({ now, of, match }: Result, i: number): boolean =>
    likenessOf(best.results[i]!.now, now) === 'changed' &&
    !isInFrame(match!) &&
    !Object.entries(of.item).some(([other, value]) => other !== name && value === now);
  const isClose = ({ agreement }: Trial): boolean => isFigure || foundOf(agreement) >= foundOf(best.agreement);
  const isFormer = ({ field }: Trial): boolean => FORMER.test(withoutNegations(field));
  return search(name, optionsOf(best.field), cases, elsewhere).find(
    (rival) =>
      !rival.unproven &&
      isClose(rival) &&
      !isFormer(rival) &&
      !whyAstray(name, rival.results) &&
      rival.results.some(contradicts) &&
      !(isNamed(name, best.field) && !isNamed(name, rival.field)),
  );
}

function findRule(name: string, field: DeclaredField, cases: readonly Case[], mayBeFormer: boolean): Trial | string {
  let best: Trial | undefined;
  const refused: Trial[] = [];
  let isStruckOut = false;
  for (const way of waysToRead(field, cases, regexesFor(name, cases))) {
    // An attribute may still hold what the page has struck out.
    if (isStruckOut && way.attr !== undefined) break;
    const locations = locate(name, way, cases, mayBeFormer);
    isStruckOut ||= locations.some(({ former }) => former.length > 0);
    if (locations.filter(({ nodes }) => nodes.length > 0).length < (best ? foundOf(best.agreement) : 1)) continue;
    const trials = search(name, way, cases, locations);
    const sound = trials.find(({ objection }) => !objection);
    refused.push(...trials.slice(0, 1));
    if (
      sound &&
      (!best ||
        (sound.agreement.same > best.agreement.same && sound.agreement.reformatted < best.agreement.reformatted))
    )
      best = sound;
    if (best?.agreement.reformatted === 0) break;
  }
  if (!best) {
    const nearest = bestOf(refused, ({ agreement }) => foundOf(agreement));
    if (isStruckOut && (!nearest || nearest.unproven))
      return 'its earlier values are struck out, or shown as former ones';
    return nearest?.objection ?? GONE;
  }
  const rival = rivalOf(name, best, cases)?.field;
  if (!rival) return best;
  return `${best.field.css ?? best.field.xpath} and ${rival.css ?? rival.xpath} both give earlier values, but differ on some pages`;
}

function cautionFor({ results, field }: Trial): string | undefined {
  const lost = results.find(({ likeness }) => likeness === 'missing');
  if (lost) return `it finds nothing on some pages that had a value, so look at ${urlOf(lost)}`;
  if (areAlike(results)) return 'all its earlier values were the same, so look at the selector';
  return isByPosition(field.css) ? 'it goes by position, as nothing else marks the value' : undefined;
}

export function repairField(name: string, field: DeclaredField, allCases: readonly Case[]): Verdict<DeclaredField> {
  const cases = sampleOf(allCases, MOST_CASES);
  const values = readAll(field, cases);
  const agreement = agreementOf(cases.map(({ item }, i) => ({ earlier: item[name] ?? null, now: values[i]! })));
  const { known, same, missing, added } = agreement;
  if (known === 0 || (same === known && added === 0) || field.from !== undefined) return verdictBy(agreement);
  if (cases.some(({ page, json }) => page.isJson || json !== undefined))
    return repairPath(name, field, cases, agreement);

  const mayBeFormer =
    FORMER.test(`${wordsOf(name).join(' ')} ${withoutNegations(field)}`) ||
    /\b(?:del|s|strike)\b/.test(withoutNegations({ css: field.css }));
  const old = tryOut(name, field, 0, cases, locate(name, optionsOf(field), cases, mayBeFormer));
  const fits = !old.unproven && !whyAstray(name, old.results) && added <= (cases.length - known) / 2;
  if (fits && missing === 0) return { status: 'works', agreement };

  const found = findRule(name, field, cases, mayBeFormer);
  if (typeof found !== 'string') {
    const isBetter = foundOf(found.agreement) > foundOf(agreement) || found.agreement.missing < missing || !fits;
    const stillMatches = missing === 0 && new Set(values.map(textOf)).size > cases.length / 2;
    const note = stillMatches
      ? 'the old selector still matches, but gives other values, so compare the two'
      : cautionFor(found);
    return isBetter
      ? { status: 'repaired', rule: found.field, agreement: found.agreement, note }
      : verdictBy(agreement);
  }
  if (found === GONE && missing > known / 2 && !cases[0]!.scope) {
    const { attr, drop, ...options } = optionsOf(field);
    const stated = repairPath(name, { css: JSON_LD, ...options }, cases, agreement);
    if (stated.rule) return stated;
  }
  const givesOneValue = new Set(values.map(textOf)).size === 1 && !areAlike(old.results);
  const isLost = shareOf(old.results, (one) => !isRight(one) && one.nodes.length > 0) > 0.2;
  return givesOneValue || isLost ? broken(agreement, found) : verdictBy(agreement, found);
}
