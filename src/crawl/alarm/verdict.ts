// Whether the losses of a round so far are a redesign.
import type { Settings } from '../../model/settings.js';
import type { Hold, HoldPage } from '../../model/status.js';
import { ITEMS, LINKS } from './shortfall.js';
import type { Yield } from './yields.js';

/** Times `alarmPages`: how many pages settle the matter before the round's end, and how many lost items are a collapse. */
const EARLY_FACTOR = 10;
const LOSS_FACTOR = 4;

export interface Loss {
  readonly field: string;
  readonly firstBad: HoldPage;
  readonly lastGood: HoldPage | null;
  pages: number;
  /** How many of the latest pages in a row. */
  run: number;
  /** The items or links that those pages have lost. */
  amount: number;
}

export interface Watch extends Yield {
  /** Pages that the server was asked for. Fresh ones say nothing of the site as it is now. */
  asked: number;
  readonly losses: Loss[];
}

export interface Evidence {
  readonly watches: readonly Watch[];
  readonly usual: readonly Yield[];
  /** How many items the round has given, and how many the crawl has. */
  readonly items: number;
  readonly known: number;
  readonly cutShort: boolean;
  readonly settings: Settings;
}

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
export function decideHold(evidence: Evidence, atEnd: boolean): Hold | undefined {
  const { alarmPages, alarmEmpty } = evidence.settings;
  const early = alarmPages * EARLY_FACTOR;
  for (const watch of evidence.watches) {
    for (const loss of watch.losses) {
      const onMost = loss.pages > alarmEmpty * watch.asked;
      const widespread = loss.run >= early || (onMost && loss.pages >= (atEnd ? alarmPages : early));
      if (widespread && loss.field !== LINKS) return holdFor(watch, loss);
      if (atEnd && onMost && mayBeTheCause(loss, evidence) && muchIsLost(evidence)) return holdFor(watch, loss);
    }
  }
  return undefined;
}

function holdFor({ step, asked }: Watch, { field, pages, firstBad, lastGood }: Loss): Hold {
  const what =
    field === ITEMS || field === LINKS ? `gives few or no ${field.slice(1, -1)}` : `leaves the field "${field}" empty`;
  const message =
    `The site looks redesigned: step "${step}" ${what} on ${pages} of ${asked} pages. ` +
    `${lastGood ? `Last good page: ${lastGood.url}. ` : ''}First bad page: ${firstBad.url}. ` +
    'Fix the spider and run it again, or take the items as they are with "crawlctl accept".';
  return { step, field, message, lastGood, firstBad };
}
