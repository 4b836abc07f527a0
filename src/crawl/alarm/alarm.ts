// The redesign alarm. It learns what each step usually gives, and holds the crawl when changed pages stop giving it.
// An item that has lost a watched field is kept back until the round's end shows whether it was the odd one out.
import type { Store } from '../../model/backend.js';
import type { JsonObject } from '../../model/json.js';
import type { LedgerEntry } from '../../model/records.js';
import type { Hold, HoldPage } from '../../model/status.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { getJson } from '../../store/reading.js';
import type { CrawlConfig } from '../config.js';
import type { Entry } from '../pipeline/entry.js';
import type { Ledger } from '../pipeline/ledger.js';
import type { Tally } from '../pipeline/tally.js';
import { contentOf, finalUrlOf, itemsOf, type PageResult } from '../result.js';
import type { Round } from '../state.js';
import { findShortfall, type Shortfall } from './shortfall.js';
import { decideHold, type Watch } from './verdict.js';
import { learn, noYield, type Yield } from './yields.js';

interface AlarmState {
  /** From the last round that ended without a hold, or was accepted. */
  baseline: { readonly round: number; readonly input: string; readonly steps: Yield[] };
  steps: Watch[];
  accepted: boolean;
  withholds: boolean;
}

/** The name under which a result is watched, if it is. */
function watchedStep(result: PageResult): string | undefined {
  const { options, hook } = result.request;
  if (options.role === 'download' || options.role === 'sitemap') return undefined;
  if (hook) return hook.name === 'done' ? `${options.step}.done` : undefined;
  return contentOf(result) && options.step;
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly tally: Pick<Tally, 'counts' | 'cutShort'>;
  readonly ledger: Pick<Ledger, 'size'>;
}

export class Alarm {
  readonly #deps: Dependencies;
  readonly #state: AlarmState;
  #changed = false;

  static async read(store: Store, keys: CrawlKeys): Promise<AlarmState> {
    const baseline = { round: 0, input: '', steps: [] };
    return (await getJson<AlarmState>(store, keys.alarm)) ?? { baseline, steps: [], accepted: false, withholds: false };
  }

  constructor(state: AlarmState, deps: Dependencies) {
    this.#state = state;
    this.#deps = deps;
  }

  /** It has kept items back in this round. */
  get withholds(): boolean {
    return this.#state.withholds;
  }

  get #armed(): boolean {
    return this.#deps.config().settings.alarm && !this.#state.accepted;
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
    const { config, round } = this.#deps;
    const { baseline, steps } = this.#state;
    const enough = ({ step, pages }: Yield): boolean =>
      pages >= config().settings.alarmPages || baseline.input !== config().input || !this.#usual(step);
    const learnt = steps.filter(enough).map(({ asked: _asked, losses: _losses, ...given }) => structuredClone(given));
    const kept = baseline.steps.filter(
      ({ step }) => baseline.input === config().input && !learnt.some((other) => other.step === step),
    );
    this.#state.baseline = { round: round().number, input: config().input, steps: [...learnt, ...kept] };
    this.#changed = true;
  }

  /** Learns from a page, and marks what it lacks. `before` are the ledger's entries for its items. */
  watch(entry: Entry, before: readonly (LedgerEntry | undefined)[]): void {
    const { result } = entry;
    const step = watchedStep(result);
    if (step === undefined) return;
    const watch = this.#watchOf(step);
    const content = contentOf(result);
    const items = itemsOf(result).map(({ json }) => JSON.parse(json) as JsonObject);
    learn(watch, items, content);
    this.#changed = true;

    const shortfall = this.#shortfallOf(result, step, items, before);
    if (shortfall?.withheld.size) {
      entry.withheld = shortfall.withheld;
      this.#state.withholds = true;
    }
    const missing = shortfall?.missing.size ? shortfall.missing : undefined;
    if (result.kind === 'unchanged' && !result.confirmed && !missing) return;
    watch.asked++;
    for (const loss of watch.losses) if (!missing?.has(loss.field)) loss.run = 0;
    const page = { id: result.request.id, url: finalUrlOf(result), archived: content?.archived };
    if (missing) {
      entry.missing = [...missing.keys()];
      this.#countLosses(watch, missing, page, result);
    } else if (items.length + (content?.linkCount ?? 0) > 0) watch.lastGood = page;
  }

  /** The hold that the round has earned so far. */
  verdict(atEnd: boolean): Hold | undefined {
    if (!this.#armed) return undefined;
    const { config, tally, ledger } = this.#deps;
    const { steps: watches, baseline } = this.#state;
    return decideHold(
      {
        watches,
        usual: baseline.steps,
        items: tally.counts.items,
        known: ledger.size,
        cutShort: tally.cutShort,
        settings: config().settings,
      },
      atEnd,
    );
  }

  save(): void {
    if (this.#changed) this.#deps.draft.putJson(this.#deps.keys.alarm, this.#state);
    this.#changed = false;
  }

  #usual(step: string): Yield | undefined {
    return this.#state.baseline.steps.find((known) => known.step === step);
  }

  #watchOf(step: string): Watch {
    const known = this.#state.steps.find((watch) => watch.step === step);
    if (known) return known;
    const watch = { ...noYield(step), asked: 0, losses: [] };
    this.#state.steps.push(watch);
    return watch;
  }

  #shortfallOf(
    result: PageResult,
    step: string,
    items: readonly JsonObject[],
    before: readonly (LedgerEntry | undefined)[],
  ): Shortfall | undefined {
    const usual = this.#armed && this.#usual(step);
    if (!usual) return undefined;
    const { config, round } = this.#deps;
    const { baseline } = this.#state;
    const { prior } = result;
    const [content, earlier] = [contentOf(result), prior?.content];
    const unsettled = prior && prior.round > baseline.round ? (earlier?.missing ?? []) : [];
    const edited = baseline.input !== config().input;
    // If the page is the same and its results differ, that is the user's own edit.
    const siteMayHaveChanged = !round().replay && (content ? content.bodyHash !== earlier?.bodyHash : !edited);
    if (!siteMayHaveChanged && unsettled.length === 0) return undefined;
    return findShortfall({ items, before, content, earlier, unsettled, edited }, usual, config().settings);
  }

  #countLosses(watch: Watch, missing: Shortfall['missing'], page: HoldPage, { prior }: PageResult): void {
    // The same page as it was before shows the difference best.
    const earlier = prior?.content;
    const lastGood =
      earlier?.archived && !earlier.missing
        ? { id: page.id, url: earlier.url, archived: earlier.archived }
        : (watch.lastGood ?? this.#usual(watch.step)?.lastGood ?? null);
    for (const [field, amount] of missing) {
      let loss = watch.losses.find((known) => known.field === field);
      if (!loss) {
        loss = { field, firstBad: page, lastGood, pages: 0, run: 0, amount: 0 };
        watch.losses.push(loss);
      }
      loss.pages++;
      loss.run++;
      loss.amount += amount;
    }
  }
}
