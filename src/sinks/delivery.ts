// All the sinks of one crawl. Each drains the outbox at its own pace.
import type { Store } from '../model/backend.js';
import type { CrawlDefinition } from '../model/definition.js';
import type { OutboxSpan } from '../model/outbox.js';
import type { Settings } from '../model/settings.js';
import type { SinkStatus } from '../model/status.js';
import { keysOfCrawl } from '../store/keys.js';
import { getJson } from '../store/reading.js';
import { Claims } from './claims.js';
import { Drain, type DrainSetup } from './drain.js';
import type { KindFilter } from './kind-filter.js';
import { MissedRounds } from './missed-rounds.js';
import { outboxReader } from './outbox-reader.js';
import { filteredSink, outputsOf, sharedContext } from './setup.js';
import type { Sink } from './sink.js';

export interface DeliveryOptions extends DrainSetup {
  readonly store: Store;
  readonly definition: CrawlDefinition;
  readonly settings: Settings;
}

/**
 * The crawl's sinks, by id. One that joined between rounds has the outbox's end at that time, and gets nothing until
 * that moves. Otherwise a run with a new output would first be given the whole round before.
 */
type SinkRegistry = Record<string, { restsAt?: number }>;

interface Opening {
  readonly sink: Sink;
  readonly drain: Drain;
  readonly filter: KindFilter;
  readonly isModule: boolean;
  readonly mayBeDown: boolean;
  readonly restsAt?: number;
}

/** All that can refuse comes before a table, a file or a cursor is made, so a refusal leaves none behind. */
async function openAll(all: readonly Opening[]): Promise<void> {
  const required = all.filter(({ mayBeDown }) => !mayBeDown);
  for (const { sink, isModule } of required) if (!isModule) await sink.check?.();
  // These go on with what they had made.
  for (const opening of all) if (opening.mayBeDown) await opening.drain.open(opening);
  // A module's check runs the user's code, which may change anything.
  for (const { sink, isModule } of required) if (isModule) await sink.check?.();
  for (const opening of required) await opening.drain.open(opening);
}

export class Delivery {
  readonly #drains: Drain[] = [];
  readonly #claims: Claims;

  private constructor(claims: Claims) {
    this.#claims = claims;
  }

  /** Throws if a sink is wrong or can't be reached. Only in the middle of a round may a known sink be down. */
  static async open(options: DeliveryOptions): Promise<Delivery> {
    const delivery = new Delivery(new Claims(options.definition.name, options.span.lineage));
    try {
      await delivery.#openSinks(options);
    } catch (error) {
      await delivery.close();
      throw error;
    }
    delivery.committed(options.span);
    return delivery;
  }

  /** With `endingRound`, that round has decided everything, so sinks that are out of step can be reconciled. */
  committed(span: OutboxSpan, endingRound?: number): void {
    for (const drain of this.#drains) drain.wake(span, endingRound);
  }

  get outOfStep(): boolean {
    return this.#drains.some((drain) => drain.outOfStep);
  }

  /** Of the slowest sink. */
  get backlog(): number {
    return Math.max(0, ...this.#drains.map((drain) => drain.backlog));
  }

  get drained(): boolean {
    return this.#drains.every((drain) => drain.drained);
  }

  status(): SinkStatus[] {
    return this.#drains.map((drain) => drain.status());
  }

  /** Drains what it can first, without waiting for a sink that is down. */
  async close(): Promise<void> {
    await Promise.all(this.#drains.map((drain) => drain.close()));
    this.#claims.release();
  }

  async #openSinks(options: DeliveryOptions): Promise<void> {
    const { store, definition, span, log, onProgress, onFatal } = options;
    const keys = keysOfCrawl(definition.name);
    const shared = await sharedContext(options, keys);
    const read = outboxReader(store, keys);
    const known = (await getJson<SinkRegistry>(store, keys.sinks)) ?? {};
    const registry: SinkRegistry = {};
    const pending: Opening[] = [];

    for (const output of outputsOf(definition)) {
      const { id, name, kinds, sink, filter, missed } = await filteredSink(
        output,
        { store, keys, shared },
        this.#claims,
      );
      const drain = new Drain({
        name,
        sink,
        kinds,
        filter,
        missed,
        read: filter.reading(read),
        span,
        log,
        onProgress,
        onFatal,
      });
      this.#drains.push(drain);
      registry[id] = known[id] ?? (shared.roundOpen ? {} : { restsAt: span.end });
      const mayBeDown = shared.roundOpen && id in known;
      pending.push({ sink, drain, filter, isModule: output.kind === 'module', mayBeDown, ...registry[id] });
    }
    await openAll(pending);
    for (const id of Object.keys(known))
      if (!(id in registry)) await (await MissedRounds.load({ store, keys, id })).noteLeftOut(shared);
    for (const { filter } of pending) await filter.save();
    const value = JSON.stringify(registry);
    if (value !== JSON.stringify(known)) await store.batch([{ key: keys.sinks, value }]);
  }
}
