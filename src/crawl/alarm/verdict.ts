// Whether what a round has shown so far calls for a hold.
import type { Settings } from '../../model/settings.js';
import type { HoldPage } from '../../model/status.js';
import { alikeGroups, type Group, samenessOf, type Values } from './alike.js';
import { ITEMS, LINKS } from './shortfall.js';
import type { Shrink } from './shrink.js';
import type { Yield } from './yields.js';

/** Times `alarmPages`: how many pages settle the matter before the round's end, and how many lost items are a collapse. */
const EARLY_FACTOR = 10;
const LOSS_FACTOR = 4;
/** A step with fewer pages than `alarmPages` needs this share of them. */
const MOST_OF_A_SMALL_STEP = 0.75;
const FEWEST_ALIKE = 3;

export interface Loss {
  readonly field: string;
  readonly firstBad: HoldPage;
  readonly lastGood: HoldPage | null;
  /** What the first bad page gave before, and gives now. */
  readonly before?: string;
  readonly now?: string;
  pages: number;
  /** How many of the latest pages in a row. */
  run: number;
  /** The items or links that those pages have lost. */
  amount: number;
  /** Pages that still show what the step no longer finds. */
  overlooked?: number;
}

export interface Watch extends Yield {
  /** Pages that the server was asked for, and their items. Fresh ones say nothing of the site as it is now. */
  asked: number;
  askedItems?: number;
  readonly losses: Loss[];
  values?: Values;
}

export interface Evidence {
  readonly watches: readonly Watch[];
  readonly usual: readonly Yield[];
  /** How many items the round has given, and how many the crawl has. */
  readonly items: number;
  readonly known: number;
  readonly cutShort: boolean;
  /** How many items it would remove. Known only at its end. */
  readonly removes: number | null;
  readonly settings: Settings;
}

export type Cause = { readonly step: string } & (
  | { readonly kind: 'missing'; readonly loss: Loss; readonly asked: number }
  | {
      readonly kind: 'alike';
      readonly group: Group & { readonly field: string };
      readonly asked: number;
      readonly lastGood: HoldPage | null;
    }
  | { readonly kind: 'shrink'; readonly shrink: Shrink }
);

/** Most of the crawl's items, or most of some step's pages, have not come this round. */
function muchIsLost({ watches, usual, items, known, settings: { alarmPages, alarmEmpty } }: Evidence): boolean {
  const much = (now: number, then: number): boolean =>
    then - now >= alarmPages * LOSS_FACTOR && then - now > alarmEmpty * then;
  const pagesOf = (step: string): number => watches.find((watch) => watch.step === step)?.pages ?? 0;
  return much(items, known) || usual.some(({ step, pages }) => much(pagesOf(step), pages));
}

/** A round that was cut short on purpose gives little anyway, so one odd page in it is not to blame for that. */
function mayBeTheCause({ field, pages, amount }: Loss, { cutShort, settings: { alarmPages } }: Evidence): boolean {
  return !cutShort || pages >= alarmPages || amount >= (field === LINKS ? 1 : alarmPages * LOSS_FACTOR);
}

/** Lost links are judged only at the round's end, by what went missing with them. */
function isRedesign(loss: Loss, { asked }: Watch, usual: Yield | undefined, evidence: Evidence): boolean {
  const { field, pages, run, overlooked = 0 } = loss;
  const { alarmPages, alarmEmpty } = evidence.settings;
  const early = alarmPages * EARLY_FACTOR;
  const onMost = pages > alarmEmpty * asked;
  if (field !== LINKS && (run >= early || (onMost && pages >= early))) return true;
  if (evidence.removes === null || !onMost) return false;
  if (field !== LINKS && pages >= alarmPages) return true;
  if (mayBeTheCause(loss, evidence) && muchIsLost(evidence)) return true;
  const needed = Math.min(alarmPages, Math.ceil((usual?.pages ?? Infinity) * MOST_OF_A_SMALL_STEP));
  // A few pages that have run empty are believed, unless their entries still stand in them.
  return field === ITEMS || field === LINKS ? evidence.removes > 0 && overlooked >= needed : pages >= needed;
}

function isTooAlike(group: Group, { askedItems = 0 }: Watch, usual: Yield | undefined, evidence: Evidence): boolean {
  const { alarmPages, alarmEmpty } = evidence.settings;
  const early = alarmPages * EARLY_FACTOR;
  const atTheEnd = Math.max(FEWEST_ALIKE, Math.min(alarmPages, usual?.items ?? Infinity));
  if (group.isLabel && group.changed >= early) return true;
  return group.items > alarmEmpty * askedItems && group.items >= (evidence.removes === null ? early : atTheEnd);
}

/** Each field, or count of items or links, that looks redesigned. */
export function findRedesigns(evidence: Evidence): Cause[] {
  const causes: Cause[] = [];
  for (const watch of evidence.watches) {
    const { step, asked, askedItems = 0, values } = watch;
    const usual = evidence.usual.find((known) => known.step === step);
    for (const loss of watch.losses)
      if (isRedesign(loss, watch, usual, evidence)) causes.push({ kind: 'missing', step, loss, asked });
    for (const group of values ? alikeGroups(values) : []) {
      if (usual?.accepted?.includes(samenessOf(group.field)) || !isTooAlike(group, watch, usual, evidence)) continue;
      causes.push({ kind: 'alike', step, group, asked: askedItems, lastGood: usual?.lastGood ?? null });
    }
  }
  return causes;
}
