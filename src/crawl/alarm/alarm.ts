// The alarm. It learns what each step usually gives, and holds the crawl when changed pages stop giving it or too much
// would be removed. An item in doubt is kept back until the round's end shows whether it was the odd one out.
import type { Store } from '../../model/backend.js';
import type { JsonObject } from '../../model/json.js';
import type { Hold, HoldPage } from '../../model/status.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { getJson } from '../../store/reading.js';
import type { CrawlConfig } from '../config.js';
import type { Entry } from '../pipeline/entry.js';
import type { Ledger, Watcher } from '../pipeline/ledger.js';
import type { Tally } from '../pipeline/tally.js';
import { contentOf, finalUrlOf, isSecondRead, type PageResult } from '../result.js';
import type { Round } from '../state.js';
import { type Compared, mustWait, noValues, samenessOf, sample } from './alike.js';
import { holdFor } from './message.js';
import { findShortfall, ITEMS, LINKS, OVERLOOKED, type Shortfall } from './shortfall.js';
import { type Given, isTooMuch, kindOf, type Removal, type Shrink, shrinkOf } from './shrink.js';
import { type Cause, findRedesigns, type Watch } from './verdict.js';
import { learn, nextUsual, noYield, type Yield } from './yields.js';

/** The optional fields are missing in format 1. */
interface AlarmState {
  /** From the last good round, or one that was accepted. */
  baseline: { readonly round: number; readonly input: string; readonly steps: Yield[] };
  steps: Watch[];
  given?: Given[];
  /** The round's items are taken as they are. `acceptedFields` are those that it was held for. */
  accepted: boolean;
  acceptedFields?: [step: string, field: string][];
  /** So are its removals. */
  acceptedRemovals?: boolean;
  withholds: boolean;
  /** What the items that are kept back would do. */
  withheld?: { add: number; change: number };
  /** By kind of shrink: the largest share of items whose removal was accepted, and the same of the present hold. */
  usualShrink?: [kind: string, share: number][];
  heldShrink?: [kind: string, share: number][];
  /** When this round first met a page that lacked something. */
  firstDoubtAt?: number;
  /** When the site was last found to be redesigned. */
  redesignAt?: number;
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly now: () => number;
  readonly tally: Pick<Tally, 'counts' | 'cutShort'>;
  readonly ledger: Pick<Ledger, 'size'>;
}

/** The name under which a result is watched, if it is. */
function watchedStep(result: PageResult): string | undefined {
  const { options, hook } = result.request;
  if (options.role === 'download' || options.role === 'sitemap') return undefined;
  if (hook) return hook.name === 'done' ? `${options.step}.done` : undefined;
  return contentOf(result) && options.step;
}

/** The round has watched this page already. One that answered 404 at first has not been. */
const isCounted = (result: PageResult): boolean => isSecondRead(result) && result.prior?.verdict === 'fetched';

export class Alarm implements Watcher {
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

  /** Pages that were last read before this are of the site's old design. */
  get redesignAt(): number {
    return this.#state.redesignAt ?? 0;
  }

  get #armed(): boolean {
    return this.#deps.config().settings.alarm && !this.#state.accepted;
  }

  beginRound(): void {
    this.#update({ given: [], acceptedFields: undefined });
    this.rewind();
  }

  /** The round looks at the site again. What it has added stays added. */
  rewind(): void {
    const given = this.#state.given?.map((known) => ({ ...known, items: 0, addedLater: 0 }));
    const forgotten = { withheld: undefined, heldShrink: undefined, firstDoubtAt: undefined };
    this.#update({ steps: [], given, accepted: false, acceptedRemovals: false, withholds: false, ...forgotten });
  }

  /** Covers what the hold announced: one from before the round's end has said nothing of removals. */
  accept(hold: Hold): void {
    const { usualShrink = [], heldShrink = [], acceptedFields = [] } = this.#state;
    const fields = this.#redesigns(hold.effect?.remove ?? null).map((cause): [string, string] => [
      cause.step,
      cause.kind === 'missing' ? cause.loss.field : cause.kind === 'alike' ? samenessOf(cause.group.field) : ITEMS,
    ]);
    this.noteRedesign(hold);
    this.#update({
      accepted: true,
      acceptedFields: [...acceptedFields, ...fields],
      acceptedRemovals: hold.effect?.remove !== null,
      usualShrink: [...new Map([...usualShrink, ...heldShrink])],
    });
  }

  /** The user has answered the hold with another spider, or by accepting it, so the site has really changed. */
  noteRedesign({ kind }: Hold): void {
    const { replay, startedAt } = this.#deps.round();
    if (!replay && kind !== 'shrink') this.#update({ redesignAt: this.#state.firstDoubtAt ?? startedAt ?? 0 });
  }

  /** What a good round gave becomes the usual. A step with few pages in it keeps what was learnt before. */
  settle(): void {
    const { config, round } = this.#deps;
    const { baseline, steps, accepted, acceptedFields = [] } = this.#state;
    const { input, settings } = config();
    const known = baseline.input === input ? baseline.steps : [];
    const isGood = round().healthy || accepted;
    const learnt = steps.flatMap((watch) => {
      const usual = known.find(({ step }) => step === watch.step);
      if (usual && (!isGood || watch.pages < Math.min(settings.alarmPages, usual.pages))) return [];
      const fields = acceptedFields.flatMap(([step, field]) => (step === watch.step ? field : []));
      return nextUsual(usual, watch, fields, settings);
    });
    const kept = known.filter(({ step }) => !learnt.some((other) => other.step === step));
    const settled = isGood || known.length === 0 ? round().number : baseline.round;
    // An edited spider's first round may have read nothing of some steps, if the site was unwell.
    const unproven = isGood
      ? []
      : baseline.steps.filter(({ step }) => known.length === 0 && !steps.some((watch) => watch.step === step));
    this.#update({ baseline: { round: settled, input, steps: [...learnt, ...kept, ...unproven] } });
  }

  watch(entry: Entry, items: readonly Omit<Compared, 'item'>[]): void {
    const { result } = entry;
    const step = watchedStep(result);
    if (step === undefined) return;
    const watch = this.#watchOf(step);
    const content = contentOf(result);
    const compared = items.map(({ json, before }) => ({ json, before, item: JSON.parse(json) as JsonObject }));
    const page = { id: result.request.id, url: finalUrlOf(result), archived: content?.archived };
    const shortfall = this.#examine(entry, watch, compared, page);
    const missing = shortfall?.missing.size ? shortfall.missing : undefined;
    if (missing)
      entry.missing = [...missing].flatMap(([field, { overlooked }]) => (overlooked ? [field, OVERLOOKED] : field));
    this.#changed = true;
    if (isCounted(result)) return;

    learn(
      watch,
      compared.map(({ item }) => item),
      content,
    );
    if (result.kind === 'unchanged' && !result.confirmed && !missing) return;
    watch.asked++;
    watch.askedItems = (watch.askedItems ?? 0) + compared.length;
    for (const loss of watch.losses) if (!missing?.has(loss.field)) loss.run = 0;
    if (missing) this.#countLosses(watch, missing, page, result);
    else if (!entry.withheld && compared.length + (content?.linkCount ?? 0) > 0) watch.lastGood = page;
  }

  count({ result, withheld }: Entry, place: number, change: 'add' | 'change' | undefined): void {
    const { step } = result.request.options;
    const all = (this.#state.given ??= []);
    const given = all.find((known) => known.step === step) ?? all[all.push({ step, items: 0, added: 0 }) - 1]!;
    given.items++;
    this.#changed = true;
    if (!withheld?.has(place)) given.added += change === 'add' ? 1 : 0;
    else if (change) {
      (this.#state.withheld ??= { add: 0, change: 0 })[change]++;
      if (change === 'add') given.addedLater = (given.addedLater ?? 0) + 1;
    }
  }

  /** The hold that the round has earned so far. `removals` are known at its end. */
  verdict(removals?: readonly Removal[]): Hold | undefined {
    const { config, round } = this.#deps;
    const { settings } = config();
    if (!settings.alarm) return undefined;
    const { accepted, acceptedRemovals = accepted, usualShrink, withheld } = this.#state;
    const remove = removals?.reduce((sum, { removed, site }) => sum + (site ? 0 : removed), 0) ?? null;
    const shrinks = (acceptedRemovals ? [] : (removals ?? []))
      .map((removal) => this.#shrinkOf(removal))
      .filter((shrink) => isTooMuch(shrink, settings.maxShrink, new Map(usualShrink).get(kindOf(shrink))));
    const [cause] = [
      ...(accepted ? [] : this.#redesigns(remove)),
      ...shrinks.map((shrink): Cause => ({ kind: 'shrink', step: shrink.step, shrink })),
    ];
    if (!cause) return undefined;
    // Accepting a redesign says nothing of how much the step's items come and go.
    this.#update({ heldShrink: cause.kind === 'shrink' ? shrinks.map((one) => [kindOf(one), one.share]) : [] });
    return holdFor(cause, { add: 0, change: 0, ...withheld, remove }, round().replay);
  }

  save(): void {
    if (this.#changed) this.#deps.draft.putJson(this.#deps.keys.alarm, this.#state);
    this.#changed = false;
  }

  #update(changes: Partial<AlarmState>): void {
    Object.assign(this.#state, changes);
    this.#changed = true;
  }

  #redesigns(removes: number | null): Cause[] {
    const { config, tally, ledger } = this.#deps;
    const { steps: watches, baseline, given = [] } = this.#state;
    const items = Math.max(
      tally.counts.items,
      given.reduce((sum, known) => sum + known.items, 0),
    );
    const { settings } = config();
    return findRedesigns({
      watches,
      usual: baseline.steps,
      items,
      known: ledger.size,
      cutShort: tally.cutShort,
      removes,
      settings,
    });
  }

  /** The items of a step that the spider no longer has may have moved to any other. */
  #shrinkOf(removal: Removal): Shrink {
    if (removal.site) return shrinkOf(removal, { items: removal.site.given, added: 0 });
    const { given = [] } = this.#state;
    const isKnown = this.#deps.config().step(removal.step) !== undefined;
    const own = given.filter(({ step }) => !isKnown || step === removal.step);
    const added = own.reduce((sum, known) => sum + known.added + (known.addedLater ?? 0), 0);
    return shrinkOf(removal, { items: isKnown ? (own[0]?.items ?? 0) : added, added });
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

  /** Marks the page's items that have to wait, and gives what the page lacks. */
  #examine(entry: Entry, watch: Watch, compared: readonly Compared[], page: HoldPage): Shortfall | undefined {
    const usual = this.#armed && this.#usual(watch.step);
    if (!usual) return undefined;
    const { config, round } = this.#deps;
    const { baseline } = this.#state;
    const { result } = entry;
    const { prior } = result;
    const [content, earlier] = [contentOf(result), prior?.content];
    const values = (watch.values ??= noValues());
    sample(values, compared);

    const isUnsettled = prior && (prior.round > baseline.round || prior.unsettled);
    // A lost field is judged against the ledger, so it stops counting by itself once it has been delivered.
    const unsettled = (earlier?.missing ?? []).filter(
      (field) => isUnsettled || ![ITEMS, LINKS, OVERLOOKED].includes(field),
    );
    const edited = baseline.input !== config().input;
    // If the page is the same and its results differ, that is the user's own edit. A replay is there to test those.
    const siteMayHaveChanged = content ? content.bodyHash !== earlier?.bodyHash : !edited;
    if (!siteMayHaveChanged && !isUnsettled && !round().replay && unsettled.length === 0) return undefined;

    const shortfall = findShortfall({ compared, content, earlier, unsettled, edited }, usual, config().settings);
    const withheld = new Set(shortfall.withheld);
    // A `done` sums up many pages, and only the round's end tells whether they were all in good health.
    const allWait = shortfall.missing.size > 0 || result.kind === 'hook';
    compared.forEach((one, place) => {
      const waits = !isCounted(result) && mustWait(values, one, page, watch.items + place);
      if (waits || (allWait && one.json !== one.before)) withheld.add(place);
    });
    if (withheld.size > 0) entry.withheld = withheld;
    this.#state.withholds ||= withheld.size > 0;
    if (shortfall.missing.size > 0 || withheld.size > 0)
      this.#state.firstDoubtAt ??= content?.checkedAt ?? this.#deps.now();
    return shortfall;
  }

  #countLosses(watch: Watch, missing: Shortfall['missing'], page: HoldPage, { prior }: PageResult): void {
    // The same page as it was before shows the difference best.
    const earlier = prior?.content;
    const lastGood =
      earlier?.archived && !earlier.missing
        ? { id: page.id, url: earlier.url, archived: earlier.archived }
        : (watch.lastGood ?? this.#usual(watch.step)?.lastGood ?? null);
    for (const [field, { amount, overlooked, before, now }] of missing) {
      let loss = watch.losses.find((known) => known.field === field);
      if (!loss) {
        loss = { field, firstBad: page, lastGood, before, now, pages: 0, run: 0, amount: 0 };
        watch.losses.push(loss);
      }
      loss.pages++;
      loss.run++;
      loss.amount += amount;
      if (overlooked) loss.overlooked = (loss.overlooked ?? 0) + 1;
    }
  }
}
