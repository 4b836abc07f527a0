// The item ledger: each key's current item. It decides what is new, changed or a repeat, and only it writes the outbox.
//
// Invariant: a key is in this round's outbox exactly when its ledger entry has this round's number, as `round` or
// as `sentIn`.
import { withKinds } from '../../model/kinds.js';
import type { CrawlObserver } from '../../model/observer.js';
import type { OutboxEvent, OutboxSpan, StoredChunk } from '../../model/outbox.js';
import type { Progress } from '../../model/progress.js';
import type { CurrentItem, LedgerEntry, PageRecord, Repeats } from '../../model/records.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import type { History } from '../history/history.js';
import type { Announcer } from '../notify/announcer.js';
import { finalUrlOf, isReadByHand, isSecondRead } from '../result.js';
import type { Round } from '../state.js';
import type { Entry } from './entry.js';
import { keepEstimates } from './estimates.js';
import { isSameJson, type KeyedItem, keyItems } from './item-keys.js';
import { LedgerFilter } from './ledger-filter.js';
import { noteRemovedDownload } from './removed-downloads.js';
import type { Tally } from './tally.js';

/** A chunk is cut at about this many characters, so that a sink never has to read much at once. */
const CHUNK_SIZE = 2 ** 20;
/** More than a page can emit. */
const FIRST_PLACE_OF_HOOK = 2 ** 26;
const CHUNKS_TRIMMED_AT_ONCE = 2000;

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly now: () => number;
  readonly tally: Pick<Tally, 'count' | 'uncountItem'>;
  readonly history: Pick<History, 'added' | 'changed' | 'removed'>;
  readonly announcer: Pick<Announcer, 'item'>;
  readonly observer: Pick<CrawlObserver, 'items'>;
}

/** The alarm, as the ledger sees it. It looks at each page before the page's items enter, and may keep some back. */
export interface Watcher {
  readonly withholds: boolean;
  watch(entry: Entry, items: readonly { readonly json: string; readonly before: string | undefined }[]): void;
  /** The item at this place is the round's first under its key. */
  count(entry: Entry, place: number, change: 'add' | 'change' | undefined): void;
}

export class Ledger {
  readonly #deps: Dependencies;
  #size: number;
  #span: OutboxSpan;
  #trimmed: number;
  #events: OutboxEvent[] = [];
  #pages: string[] = [];
  #eventsSize = 0;
  /** Only in a first round. */
  #filter: LedgerFilter | undefined;

  constructor(stored: Pick<Progress, 'ledgerSize' | 'outbox' | 'outboxTrimmed'>, deps: Dependencies) {
    this.#size = stored.ledgerSize;
    this.#span = stored.outbox;
    this.#trimmed = stored.outboxTrimmed;
    this.#deps = deps;
  }

  /** How many keys it has. */
  get size(): number {
    return this.#size;
  }

  get span(): OutboxSpan {
    return this.#span;
  }

  /** Chunks below this number are deleted. */
  get trimmed(): number {
    return this.#trimmed;
  }

  /** Chunks of earlier rounds are still to be deleted. */
  get trimming(): boolean {
    return this.#trimmed < this.#span.first;
  }

  beginRound(): void {
    this.#span = { ...this.#span, first: this.#span.end };
    this.#send({ type: 'round' }, 0);
  }

  endRound(): void {
    this.#filter = undefined;
  }

  async enter(entries: readonly Entry[], alarm: Watcher): Promise<void> {
    const { draft, keys, config, round, tally } = this.#deps;
    const pages = entries.map((page) => ({ page, items: keyItems(page.result, config().secrets) }));
    for (const { page, items } of pages)
      if (isReadByHand(page.result, round().number)) await this.#takeBack(page.result.request.id, items);
    const slots = pages.flatMap(({ items }) => items.map(({ slot }) => slot));
    const read = async (table: typeof keys.ledger, wanted: readonly string[]) => {
      const stored = await this.#read(table, wanted);
      return new Map(wanted.map((slot, i) => [slot, stored[i]]));
    };
    if (round().number === 1) this.#filter ??= new LedgerFilter(draft, keys.ledger);
    const current = await read(keys.ledger, (await this.#filter?.candidates(slots)) ?? slots);
    const withheld = alarm.withholds ? await read(keys.withheld, slots) : new Map<string, CurrentItem>();

    for (const { page, items } of pages) {
      const given = items.map((item, place) => this.#entryFor(item, place, page, current.get(item.slot)));
      alarm.watch(
        page,
        items.map(({ slot }, place) => ({ json: given[place]!.json, before: current.get(slot)?.json })),
      );
      const repeats: Repeats['items'][number][] = [];
      items.forEach((item, place) => {
        const before = current.get(item.slot);
        const entry = given[place]!;
        const first = before?.round === round().number ? before : withheld.get(item.slot);
        if (first && first !== before && first.page === entry.page && isSecondRead(page.result)) {
          // It was kept back, so the later answer can still take its place.
          withheld.set(item.slot, entry);
          draft.putJson(keys.withheld.key(item.slot), entry);
          return;
        }
        if (first) {
          if (first.page !== entry.page) repeats.push([item.slot, place]);
          // Two requests that end at one URL are no conflict, even if they say it a little differently.
          const isOtherSource = first.url !== entry.url || first.page === entry.page;
          if (isOtherSource && !isSecondRead(page.result) && !isSameJson(first.json, entry.json))
            tally.count('conflicts');
          return;
        }
        alarm.count(page, place, !before ? 'add' : isSameJson(before.json, entry.json) ? undefined : 'change');
        if (page.withheld?.has(place)) {
          withheld.set(item.slot, entry);
          draft.putJson(keys.withheld.key(item.slot), entry);
        } else current.set(item.slot, this.#deliver(item.slot, entry, before, page.result.request.options.step));
      });
      // An item stands where the site shows it first, which need not be the page that answered first.
      if (repeats.length > 0 && page.result.kind !== 'hook')
        draft.putJson<Repeats>(keys.repeats.key(page.result.request.id), { round: round().number, items: repeats });
    }
  }

  /** The round, or one of its pages, starts over. It has yet to give the item, but its outbox has it. */
  rewind(slot: string, entry: LedgerEntry): void {
    const { draft, keys, round } = this.#deps;
    const { number } = round();
    if (entry.round === number)
      draft.putJson<LedgerEntry>(keys.ledger.key(slot), { ...entry, round: number - 1, sentIn: number });
  }

  /** Delivers items that the alarm had kept back. */
  async release(withheld: readonly (readonly [slot: string, entry: LedgerEntry])[]): Promise<void> {
    const { draft, keys } = this.#deps;
    const current = await this.#read(
      keys.ledger,
      withheld.map(([slot]) => slot),
    );
    const entries = await withKinds(
      withheld.map(([, entry]) => entry),
      this.#readPages,
    );
    const pages = await this.#readPages(withheld.map(([, { page }]) => page));
    withheld.forEach(([slot], i) => {
      const entry = entries[i]!;
      draft.delete(keys.withheld.key(slot));
      if (current[i]?.round !== entry.round) this.#deliver(slot, entry, current[i], pages[i]?.options.step);
    });
  }

  /** `evidence` is a sentence that says how the site showed that the item has gone. */
  remove(slot: string, entry: CurrentItem, evidence: string, step: string | undefined): void {
    const { draft, keys, tally, history } = this.#deps;
    const { key, kind, json } = entry;
    history.removed(slot, entry, evidence);
    noteRemovedDownload(this.#deps, this.#deps.config().settings.downloads, entry);
    draft.delete(keys.ledger.key(slot));
    this.#size--;
    tally.count('removed');
    this.#send({ type: 'removed', key, kind, before: json }, json.length, step);
  }

  /** The page store's row for this URL has changed or gone. `size` is about how much there is to write. */
  sendPage(url: string, size: number): void {
    this.#pages.push(url);
    this.#eventsSize += size + url.length;
    if (this.#eventsSize >= CHUNK_SIZE) this.#cutChunk();
  }

  /** Writes what this turn has decided, and deletes some chunks of earlier rounds. */
  save(): void {
    const { draft, keys } = this.#deps;
    this.#cutChunk();
    const end = Math.min(this.#span.first, this.#trimmed + CHUNKS_TRIMMED_AT_ONCE);
    while (this.#trimmed < end) draft.delete(keys.outbox.key(this.#trimmed++));
  }

  /** There are events that no commit has carried yet. */
  get unsaved(): boolean {
    return this.#events.length + this.#pages.length > 0;
  }

  async #read(table: CrawlKeys['ledger'], slots: readonly string[]): Promise<(CurrentItem | undefined)[]> {
    const entries = await this.#deps.draft.getManyJson<LedgerEntry>(slots.map((slot) => table.key(slot)));
    return withKinds<undefined>(entries, this.#readPages);
  }

  readonly #readPages = (ids: string[]): Promise<(PageRecord | undefined)[]> =>
    this.#deps.draft.getManyJson<PageRecord>(ids.map((id) => this.#deps.keys.pages.key(id)));

  /**
   * The page's new answer takes the place of the one that it gave earlier in the round. An item that it no longer gives
   * stays, as only a whole round can tell that no other page has it.
   */
  async #takeBack(page: string, items: readonly KeyedItem[]): Promise<void> {
    const { draft, keys, round, tally } = this.#deps;
    for (const { slot } of items) {
      const [entry, withheld] = await draft.getManyJson<LedgerEntry>([keys.ledger.key(slot), keys.withheld.key(slot)]);
      if (withheld?.page === page) draft.delete(keys.withheld.key(slot));
      if (entry?.page !== page || entry.round !== round().number) continue;
      this.rewind(slot, entry);
      tally.uncountItem();
    }
  }

  #entryFor(item: KeyedItem, place: number, { result, partial }: Entry, before: CurrentItem | undefined): CurrentItem {
    const { json, estimates } = partial && before ? before : keepEstimates(item, before);
    const changedAt = before && isSameJson(before.json, json) ? before.changedAt : this.#deps.now();
    return {
      key: item.key,
      kind: partial && before ? before.kind : item.kind,
      json,
      estimates,
      url: finalUrlOf(result),
      page: result.request.id,
      place: result.kind === 'hook' ? FIRST_PLACE_OF_HOOK + place : place,
      round: this.#deps.round().number,
      changedAt,
    };
  }

  /** Gives the entry as it is stored. */
  #deliver(slot: string, entry: CurrentItem, before: CurrentItem | undefined, step: string | undefined): CurrentItem {
    const { draft, keys, tally, observer, history } = this.#deps;
    const { key, kind, url, json } = entry;
    const formerKind = before?.kind === kind ? undefined : before?.kind;
    const again = before?.sentIn === entry.round || undefined;
    let addition = before?.addition;
    tally.count('items');
    if (!again) observer.items(1);
    if (!before) {
      this.#size++;
      this.#filter?.add(slot);
      tally.count('added');
      addition = history.added(slot);
      this.#send({ type: 'item', key, kind, url, json, change: 'added' }, json.length, step);
    } else if (!isSameJson(before.json, json)) {
      tally.count('changed');
      noteRemovedDownload(this.#deps, this.#deps.config().settings.downloads, before, entry);
      addition = history.changed(slot, entry, before);
      this.#send(
        { type: 'item', key, kind, formerKind, url, json, change: 'changed', before: before.json, again },
        json.length + before.json.length,
        step,
      );
    } else if (!again || formerKind !== undefined)
      this.#send({ type: 'item', key, kind, formerKind, url, json, again }, json.length, step);
    const stored = { addition, ...entry };
    draft.putJson<LedgerEntry>(keys.ledger.key(slot), stored);
    return stored;
  }

  /** `step` gave the event's item. Where its page is forgotten, the kind stands in. */
  #send(event: OutboxEvent, size: number, step?: string): void {
    if (event.type !== 'round') this.#deps.announcer.item(event, step ?? event.kind);
    this.#events.push(event);
    this.#eventsSize += size + (event.type === 'round' ? 1 : event.key.length);
    if (this.#eventsSize >= CHUNK_SIZE) this.#cutChunk();
  }

  #cutChunk(): void {
    if (!this.unsaved) return;
    const { draft, keys, round } = this.#deps;
    const { end, size } = this.#span;
    const sizeAfter = size + this.#eventsSize;
    const pages = this.#pages.length > 0 ? this.#pages.splice(0) : undefined;
    draft.putJson<StoredChunk>(keys.outbox.key(end), { round: round().number, events: this.#events, pages, sizeAfter });
    this.#span = { ...this.#span, end: end + 1, size: sizeAfter };
    this.#events = [];
    this.#eventsSize = 0;
  }
}
