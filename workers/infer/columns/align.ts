// Lines up the children of like boxes, so that a record which lacks one leaves a gap and shifts nothing.
import { anyWord, type Box } from '../boxes.js';
import { commonestOf, groupBy, overlapOf, varietyOf } from '../counting.js';
import { shapeLikeness, sharesMeaning } from '../records/groups.js';
import { isHeading } from '../records/score.js';
import { kindOfName } from '../selectors/classes.js';
import { isMoney } from './prices.js';

/** For each record, what it has in one place: nothing, a box, or a run of like ones. */
export type Slot = readonly (readonly Box[])[];

type Run = Box[];

interface Place {
  readonly runs: Map<number, Run>;
  /** A few of its boxes that differ from one another. */
  readonly models: Box[];
}

const MOST_PLACES = 80;
const MOST_MODELS = 4;
const LONGEST_FIGURE = 50;
const LIST_WORDS = anyWord(
  'tags? chips? pills? keywords? categor(?:y|ies) genres? topics? skills? authors? swatch(?:es)? stars?',
);

const markupOf = ({ tag, classes, element }: Box): string =>
  [tag, ...classes, element.attribute('rel'), element.attribute('itemprop')].join(' ');

/** What sort of thing it says: `$` for money, `# beds` for "3 beds", and nothing for other text. */
function wordingOf(box: Box): string {
  if (box.characters === 0) return box.images > 0 ? 'picture' : '';
  if (box.characters > LONGEST_FIGURE || !/\d/.test(box.text)) return '';
  if (isMoney(box.text)) return '$';
  const wording = box.text.replace(/\d[\d.,]*/g, '#').replace(/s\b/g, '');
  return /(?:19|20)\d\d/.test(box.text) ? 'year' : wording;
}

/** Runs of one markup are lists, such as tags, unless each place in them has a meaning of its own. */
function areLists(runs: readonly Run[]): boolean {
  const long = runs.filter(({ length }) => length > 1);
  if (long.length === 0) return false;
  const [first] = long[0] as [Box];
  if (runs.some(({ length }) => length > 12)) return true;
  if (LIST_WORDS.test(`${first.words} ${first.element.attribute('rel')}`) && first.links <= 1) return true;
  // A title has a second link beside it now and then.
  if (
    long.length < 0.3 * runs.length &&
    varietyOf(runs.map(([box]) => box!.text)) > 0.9 &&
    !LIST_WORDS.test(first.parent!.words)
  )
    return false;
  // "3 beds" and "2 baths" come again in record after record.
  const mixed = long.map((run) => new Set(run.map(wordingOf))).filter(({ size }) => size > 1);
  const usual = commonestOf(mixed.flatMap((wordings) => [...wordings].filter(Boolean)));
  if (
    mixed.filter((wordings) => wordings.has(usual!)).length > 0.5 * long.length ||
    long.some(([a, b]) => shapeLikeness(a!, b!) < 0.3)
  )
    return false;
  const byText = groupBy(
    runs.flatMap((run) => run.map(({ text }, at) => ({ text, at }))),
    ({ text }) => text,
  );
  const moves = [...byText.values()].some((uses) => varietyOf(uses.map(({ at }) => at)) * uses.length > 1);
  const lengths = new Set(runs.map(({ length }) => length)).size;
  const isItem = first.tag === 'li' || first.isLink || first.classes.some((name) => kindOfName(name) === 'meaning');
  return (
    LIST_WORDS.test(first.parent!.words) || (isItem ? lengths > 1 || moves || first.tag === 'li' : lengths > 2 && moves)
  );
}

function runsIn(lists: Slot): Run[][] {
  const all = lists.map((boxes) => {
    const runs: Run[] = [];
    for (const box of boxes) {
      const last = runs.at(-1);
      if (last && markupOf(last[0]!) === markupOf(box)) last.push(box);
      else runs.push([box]);
    }
    return runs;
  });
  const byMarkup = [...groupBy(all.flat(), ([box]) => markupOf(box!))];
  const listed = new Set(byMarkup.flatMap(([markup, runs]) => (areLists(runs) ? markup : [])));
  return all.map((runs) => runs.flatMap((run) => (listed.has(markupOf(run[0]!)) ? [run] : run.map((box) => [box]))));
}

/** 0 for boxes that can't be one value, and the more the likelier. */
function likeness(a: Box, b: Box): number {
  const isNamedAlike = sharesMeaning(a, b);
  if (a.tag !== b.tag && !(isHeading(a) && isHeading(b)) && !(isNamedAlike && a.classes.join() === b.classes.join()))
    return 0;
  const id = a.element.attribute('id');
  if (id !== undefined && id === b.element.attribute('id')) return 6;
  if (a.element.attribute('itemprop') !== b.element.attribute('itemprop')) return 0;
  const classes = overlapOf(new Set(a.classes), new Set(b.classes));
  const [one, other] = [wordingOf(a), wordingOf(b)];
  const shape = shapeLikeness(a, b);
  const areLeaves = a.children.length + b.children.length === 0;
  const isSameFigure = one !== '' && one === other;
  const isOneMoney = (one === '$') !== (other === '$');
  if (isOneMoney && areLeaves && !(isNamedAlike && classes === 1)) return 0;
  const areBothNamed = [a, b].every((box) => box.classes.some((name) => kindOfName(name) === 'meaning'));
  // A further class marks a variant, as `mw-redirect` does a link.
  const isVariant = [
    [a, b],
    [b, a],
  ].some(
    ([few, more]) =>
      few!.classes.every((name) => more!.classes.includes(name)) &&
      (isNamedAlike || (a.isLink && b.isLink) || [a, b].every((box) => box.characters === box.parent!.characters)),
  );
  const isOther =
    !isVariant &&
    (areLeaves ? classes <= 0.5 && (areBothNamed || !isSameFigure) : classes < 0.5 && !isNamedAlike && shape < 0.5);
  if (isOther && !isHeading(a) && !a.isImage) return 0;
  const sizes = Math.min(a.characters + 1, b.characters + 1) / Math.max(a.characters + 1, b.characters + 1);
  const isSameText = a.characters < LONGEST_FIGURE && a.characters === b.characters && a.text === b.text;
  const areFirst = [a, b].every((box) => box.parent!.children[0] === box);
  return (
    0.2 +
    (areFirst ? 0.55 : 0) +
    2 * classes +
    shape +
    Number(isSameFigure) +
    Number(isSameText) +
    (one === other ? 0.3 : 0) +
    sizes / 2
  );
}

/** The pairing in order that has the most likeness. A run with no partner gets a new place. */
function merge(places: readonly Place[], runs: readonly Run[], record: number): Place[] {
  const scores = places.map(({ models }) =>
    runs.map(([box]) => Math.max(...models.map((model) => likeness(model, box!)))),
  );
  const best = Array.from({ length: places.length + 1 }, () => new Float64Array(runs.length + 1));
  const paired = (p: number, r: number): number => (scores[p]![r]! > 0 ? scores[p]![r]! + best[p + 1]![r + 1]! : 0);
  for (let p = places.length - 1; p >= 0; p--)
    for (let r = runs.length - 1; r >= 0; r--) best[p]![r] = Math.max(paired(p, r), best[p + 1]![r]!, best[p]![r + 1]!);
  const merged: Place[] = [];
  for (let p = 0, r = 0; p < places.length || r < runs.length;) {
    const [place, run] = [places[p], runs[r]];
    if (place && run && paired(p, r) > 0 && paired(p, r) === best[p]![r]) {
      const key = (box: Box): string => `${markupOf(box)} ${wordingOf(box)} ${box.children.length}`;
      if (place.models.length < MOST_MODELS && place.models.every((model) => key(model) !== key(run[0]!)))
        place.models.push(run[0]!);
      place.runs.set(record, run);
      merged.push(place);
      [p, r] = [p + 1, r + 1];
    } else if (place && (!run || best[p + 1]![r] === best[p]![r])) merged.push(places[p++]!);
    else if (places.length - p + merged.length < MOST_PLACES)
      merged.push({ runs: new Map([[record, runs[r++]!]]), models: [run![0]!] });
    else r++;
  }
  return merged;
}

/** `lists` has each record's boxes. The fullest records go first, as they show the order of all the places. */
export function align(lists: Slot): Slot[] {
  const records = [...runsIn(lists).entries()].sort(([, a], [, b]) => b.length - a.length);
  let places: Place[] = [];
  for (const [record, runs] of records) if (runs.length > 0) places = merge(places, runs.slice(0, MOST_PLACES), record);
  return places.map(({ runs }) => lists.map((_, record) => runs.get(record) ?? []));
}
