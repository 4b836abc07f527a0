// The redesign alarm. It learns what each step usually gives, and holds the crawl when changed pages stop giving it.
// An item that has lost a watched field is kept back until the round's end shows whether it was the odd one out.
import type { JsonObject, JsonValue } from '../model/json.js';
import type { LedgerEntry, PageContent } from '../model/records.js';
import type { Settings } from '../model/settings.js';
import type { Hold, HoldPage } from '../model/status.js';
import { contentOf, finalUrlOf, itemsOf, type Passage } from './result.js';
import type { Workspace } from './workspace.js';

const ITEMS = '(items)';
const LINKS = '(links)';
const MOST_FIELDS = 200;
/** A page that gives this share of its earlier items or links, or less, has collapsed. */
const COLLAPSE = 0.2;
/** Times `alarmPages`: how many pages settle the matter before the round's end, and how many lost items are a collapse. */
const EARLY_FACTOR = 10;
const LOSS_FACTOR = 4;

/** What one step gave in one round. Maps are entry lists, as fields can have any name. */
interface Yield {
  readonly step: string;
  pages: number;
  items: number;
  withItems: number;
  withLinks: number;
  readonly filled: [field: string, items: number][];
}

interface Loss {
  readonly field: string;
  readonly firstBad: HoldPage;
  readonly lastGood: HoldPage | null;
  pages: number;
  /** How many of the latest pages in a row. */
  run: number;
}

interface Watch extends Yield {
  /** Pages that the server was asked for. Fresh ones say nothing of the site as it is now. */
  asked: number;
  readonly losses: Loss[];
}

interface AlarmState {
  /** From the last round that ended without a hold, or was accepted. */
  baseline: { readonly round: number; readonly input: string; readonly steps: (Yield & { lastGood?: HoldPage })[] };
  steps: (Watch & { lastGood?: HoldPage })[];
  accepted: boolean;
  withholds: boolean;
}

const isEmpty = (value: JsonValue | undefined): boolean =>
  value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);

const valueOf = (item: JsonObject, field: string): JsonValue | undefined =>
  Object.hasOwn(item, field) ? item[field] : undefined;

export class Alarm {
  readonly #workspace: Workspace;
  readonly #state: AlarmState;
  #changed = false;

  private constructor(workspace: Workspace, state: AlarmState) {
    this.#workspace = workspace;
    this.#state = state;
  }

  static async load(workspace: Workspace): Promise<Alarm> {
    const stored = await workspace.draft.getJson<AlarmState>(workspace.keys.alarm);
    const baseline = { round: 0, input: '', steps: [] };
    return new Alarm(workspace, stored ?? { baseline, steps: [], accepted: false, withholds: false });
  }

  /** It has kept items back in this round. */
  get withholds(): boolean {
    return this.#state.withholds;
  }

  get #armed(): boolean {
    return this.#workspace.plan.settings.alarm && !this.#state.accepted;
  }

  beginRound(): void {
    Object.assign(this.#state, { steps: [], accepted: false, withholds: false });
    this.#changed = true;
  }

  accept(): void {
    this.#state.accepted = this.#changed = true;
  }

  /** What this round gave becomes the usual. A step with few pages in it keeps what was learnt before. */
  settle(): void {
    const { plan, progress } = this.#workspace;
    const { baseline, steps } = this.#state;
    const enough = ({ step, pages }: Yield): boolean =>
      pages >= plan.settings.alarmPages || baseline.input !== plan.input || !this.#usual(step);
    const learnt = steps.filter(enough).map(({ asked: _asked, losses: _losses, ...given }) => structuredClone(given));
    const kept = baseline.steps.filter(
      ({ step }) => baseline.input === plan.input && !learnt.some((other) => other.step === step),
    );
    this.#state.baseline = { round: progress.round, input: plan.input, steps: [...learnt, ...kept] };
    this.#changed = true;
  }

  /** Learns from a page, and marks what it lacks. `before` are the ledger's entries for its items. */
  watch(passage: Passage, before: readonly (LedgerEntry | undefined)[]): void {
    const { result } = passage;
    const { options, hook, id } = result.request;
    const content = contentOf(result);
    if (
      !(content ?? (result.kind === 'hook' && hook?.name === 'done')) ||
      options.role === 'download' ||
      options.role === 'sitemap'
    )
      return;
    const watch = this.#watchOf(hook ? `${options.step}.done` : options.step);
    const items = itemsOf(result).map(({ json }) => JSON.parse(json) as JsonObject);
    learn(watch, items, content);
    this.#changed = true;

    const page = { id, url: finalUrlOf(result), archived: content?.archived };
    const missing =
      this.#armed && this.#siteMayHaveChanged(passage) ? this.#findMissing(passage, watch.step, items, before) : [];
    if (result.kind === 'unchanged' && !result.confirmed && missing.length === 0) return;
    watch.asked++;
    for (const loss of watch.losses) if (!missing.includes(loss.field)) loss.run = 0;
    if (missing.length === 0) return void (items.length + (content?.linkCount ?? 0) > 0 && (watch.lastGood = page));
    passage.missing = missing;
    // The same page as it was before shows the difference best.
    const earlier = result.prior?.content;
    const lastGood =
      earlier?.archived && !earlier.missing ? { id, url: earlier.url, archived: earlier.archived } : undefined;
    for (const field of missing) {
      let loss = watch.losses.find((known) => known.field === field);
      const good = lastGood ?? watch.lastGood ?? this.#usual(watch.step)?.lastGood ?? null;
      if (!loss) watch.losses.push((loss = { field, firstBad: page, lastGood: good, pages: 0, run: 0 }));
      loss.pages++;
      loss.run++;
    }
  }

  /** The hold that the round has earned so far. Lost links are judged only at its end, by what went missing with them. */
  verdict(atEnd: boolean): Hold | undefined {
    if (!this.#armed) return undefined;
    const { settings } = this.#workspace.plan;
    for (const watch of this.#state.steps) {
      for (const loss of watch.losses) {
        const early = settings.alarmPages * EARLY_FACTOR;
        const onMost = loss.pages > settings.alarmEmpty * watch.asked;
        const fields =
          loss.field !== LINKS &&
          (loss.run >= early || (onMost && loss.pages >= (atEnd ? settings.alarmPages : early)));
        if (fields || (atEnd && onMost && this.#muchIsLost(settings))) return holdFor(watch, loss);
      }
    }
    return undefined;
  }

  save(): void {
    if (this.#changed) this.#workspace.draft.putJson(this.#workspace.keys.alarm, this.#state);
    this.#changed = false;
  }

  #usual(step: string): AlarmState['baseline']['steps'][number] | undefined {
    return this.#state.baseline.steps.find((known) => known.step === step);
  }

  #watchOf(step: string): AlarmState['steps'][number] {
    let watch = this.#state.steps.find((known) => known.step === step);
    if (!watch)
      this.#state.steps.push(
        (watch = { step, pages: 0, items: 0, withItems: 0, withLinks: 0, filled: [], asked: 0, losses: [] }),
      );
    return watch;
  }

  /** What the page lacked in a round that was held or given up, and so never accepted. */
  #unsettled({ result: { prior } }: Passage): readonly string[] {
    return prior && prior.round > this.#state.baseline.round ? (prior.content?.missing ?? []) : [];
  }

  /** If the page is the same and its results differ, that is the user's own edit. */
  #siteMayHaveChanged(passage: Passage): boolean {
    const { result } = passage;
    if (this.#unsettled(passage).length > 0) return true;
    if (this.#workspace.progress.replay) return false;
    if (result.kind === 'hook') return this.#state.baseline.input === this.#workspace.plan.input;
    return result.kind === 'read' && result.content.bodyHash !== result.prior?.content?.bodyHash;
  }

  #findMissing(
    passage: Passage,
    step: string,
    items: readonly JsonObject[],
    before: readonly (LedgerEntry | undefined)[],
  ): string[] {
    const usual = this.#usual(step);
    if (!usual) return [];
    const { settings, input } = this.#workspace.plan;
    const unsettled = this.#unsettled(passage);
    const missing: string[] = [];
    const withheld = new Set<number>();
    for (const [field, filled] of usual.items >= settings.alarmPages ? usual.filled : []) {
      if (filled < settings.alarmFilled * usual.items) continue;
      // An edited spider that no longer names a field has dropped it on purpose.
      const dropped = this.#state.baseline.input !== input && !unsettled.includes(field);
      const lost = items.flatMap((item, place) => {
        if (!isEmpty(valueOf(item, field)) || (dropped && !Object.hasOwn(item, field))) return [];
        return before[place] && isEmpty(valueOf(JSON.parse(before[place].json) as JsonObject, field)) ? [] : [place];
      });
      for (const place of lost) withheld.add(place);
      if (lost.length > items.length * settings.alarmEmpty) missing.push(field);
    }
    if (withheld.size > 0) [passage.withheld, this.#state.withholds] = [withheld, true];

    const content = contentOf(passage.result);
    if (!content) return missing;
    const earlier = passage.result.prior?.content;
    const collapsed = (name: string, count: (page: PageContent) => number, pagesWith: number): boolean => {
      if (!earlier)
        return count(content) === 0 && pagesWith >= Math.max(settings.alarmPages, settings.alarmFilled * usual.pages);
      if (unsettled.includes(name)) return count(content) <= count(earlier);
      return count(earlier) > 0 && count(content) <= count(earlier) * COLLAPSE;
    };
    if (collapsed(ITEMS, (page) => page.items.length, usual.withItems)) missing.push(ITEMS);
    if (collapsed(LINKS, (page) => page.linkCount, usual.withLinks)) missing.push(LINKS);
    return missing;
  }

  /** Most of the crawl's items, or most of some step's pages, have not come this round. */
  #muchIsLost({ alarmPages, alarmEmpty }: Settings): boolean {
    const { counts, ledgerSize } = this.#workspace.progress;
    const much = (now: number, usual: number): boolean =>
      usual - now >= alarmPages * LOSS_FACTOR && usual - now > alarmEmpty * usual;
    const pagesOf = (step: string): number => this.#state.steps.find((watch) => watch.step === step)?.pages ?? 0;
    return (
      much(counts.items, ledgerSize) || this.#state.baseline.steps.some(({ step, pages }) => much(pagesOf(step), pages))
    );
  }
}

function learn(given: Yield, items: readonly JsonObject[], content: PageContent | undefined): void {
  given.pages++;
  given.items += items.length;
  if (items.length > 0) given.withItems++;
  if (content?.linkCount) given.withLinks++;
  for (const item of items) {
    for (const field in item) {
      if (isEmpty(item[field])) continue;
      const counted = given.filled.find(([name]) => name === field);
      if (counted) counted[1]++;
      else if (given.filled.length < MOST_FIELDS) given.filled.push([field, 1]);
    }
  }
}

function holdFor({ step, asked }: Watch, { field, pages, firstBad, lastGood }: Loss): Hold {
  const what =
    field === ITEMS || field === LINKS ? `gives few or no ${field.slice(1, -1)}` : `leaves the field "${field}" empty`;
  const message =
    `The site looks redesigned: step "${step}" ${what} on ${pages} of ${asked} pages. ` +
    `${lastGood ? `Last good page: ${lastGood.url}. ` : ''}First bad page: ${firstBad.url}. ` +
    'Mend the spider and run it again, or take the items as they are with "crawlctl accept".';
  return { step, field, message, lastGood, firstBad };
}
