// The actor of one sink. It runs while the sink is behind, and is woken by each commit.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../model/errors.js';
import type { Kinds } from '../model/kinds.js';
import { LIMITS } from '../model/limits.js';
import type { Log } from '../model/observer.js';
import type { OutboxSpan } from '../model/outbox.js';
import type { SinkStatus } from '../model/status.js';
import type { KindFilter } from './kind-filter.js';
import type { MissedRounds } from './missed-rounds.js';
import type { ReadBatch } from './outbox-reader.js';
import { ReaderGone } from './receiver.js';
import { SinkDown, type Sink } from './sink.js';

/** What a crawl gives each of its drains. */
export interface DrainSetup {
  readonly span: OutboxSpan;
  readonly log: Log;
  /** A sink has taken a batch, or has failed to. */
  readonly onProgress: () => void;
  /** A sink can't go on: a full disk, a closed pipe, a cursor that the store refused. */
  readonly onFatal: (error: unknown) => void;
}

interface DrainOptions extends DrainSetup {
  readonly name: string;
  readonly sink: Sink;
  readonly read: ReadBatch;
  readonly filter?: KindFilter;
  readonly kinds?: Kinds;
  /** For a sink that stays wrong if it misses a round. */
  readonly missed?: MissedRounds;
}

const FIRST_PAUSE_MS = 200;
/** A sink that keeps up begins a batch at most this often, so that its syncs don't cost more than the crawl. */
const BATCH_WAIT_MS = 40;
/** While changes keep coming, it waits this many times over for a larger batch. */
const BATCH_WAITS = 6;
/** A stop waits this many times longer for a sink that is slow than for one that takes nothing. */
const SLOW_CLOSING = 4;

const pauseAfter = (failures: number): number => Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LIMITS.sinkPause.value);

export class Drain {
  readonly #options: DrainOptions;
  readonly #closing = new AbortController();
  #span: OutboxSpan;
  /** The chunk that the sink wants. `undefined` while it is not open. */
  #wanted?: number;
  /** The outbox's size before a chunk: the wanted one, unless the sink has just jumped. */
  #taken = { chunk: 0, size: 0 };
  /** The sink is left alone while the outbox ends here. */
  #restsAt?: number;
  /** The round that waits for nothing but its sinks. */
  #endingRound?: number;
  #running?: Promise<void>;
  #batchBegunAt = -Infinity;
  #failures = 0;
  #error: string | null = null;
  #ended = false;
  #onBatch?: () => void;

  constructor(options: DrainOptions) {
    this.#options = options;
    this.#span = options.span;
  }

  /** With `mayBeDown`, a sink that can't be reached is tried again later instead of being refused. */
  async open({ mayBeDown, restsAt }: { mayBeDown: boolean; restsAt?: number }): Promise<void> {
    this.#restsAt = restsAt;
    try {
      this.#wanted = await this.#options.sink.open();
    } catch (error) {
      if (!(mayBeDown && error instanceof SinkDown)) throw error;
      await this.#noteFailure(error);
    }
    const next = this.#next;
    const pending = this.drained ? undefined : await this.#options.read(next, this.#span);
    this.#taken = { chunk: next, size: pending?.sizeBefore ?? this.#span.size };
  }

  get drained(): boolean {
    const { end } = this.#span;
    return end === this.#restsAt || this.#next >= end;
  }

  get outOfStep(): boolean {
    return this.#options.sink.outOfStep === true;
  }

  get backlog(): number {
    return this.drained ? 0 : Math.max(1, this.#span.size - this.#taken.size);
  }

  status(): SinkStatus {
    const error = this.#error;
    const { name, sink, filter, kinds, missed } = this.#options;
    const warnings = [
      ...(sink.warnings ?? []),
      ...(missed?.warnings ?? []),
      ...((this.drained && filter?.warnings) || []),
    ];
    const warned = warnings.length > 0 ? { warnings } : {};
    const { refusal = null, snapshot } = sink;
    const state = error !== null ? 'retrying' : refusal !== null ? 'refused' : 'ok';
    const written = snapshot === undefined ? {} : { snapshot };
    return {
      name,
      state,
      backlog: this.backlog,
      error: error ?? refusal,
      ...(kinds && { kinds }),
      ...warned,
      ...written,
    };
  }

  wake(span: OutboxSpan, endingRound?: number): void {
    this.#span = span;
    this.#endingRound = endingRound;
    this.#options.sink.committed?.(span, endingRound);
    if (endingRound !== undefined) this.#options.filter?.roundEnded();
    if (!this.#ended && this.#hasWork) this.#running ??= this.#run();
  }

  /** Delivers what the sink takes without an error, then closes it. */
  async close(): Promise<void> {
    this.#closing.abort();
    if (this.#running && this.#failures === 0) {
      const timers: NodeJS.Timeout[] = [];
      await new Promise((resolve) => {
        const patience = LIMITS.sinkClosing.value;
        timers.push(setTimeout(resolve, patience), setTimeout(resolve, patience * SLOW_CLOSING));
        this.#onBatch = () => timers[0]!.refresh();
        void this.#running!.then(resolve);
      });
      this.#onBatch = undefined;
      timers.forEach(clearTimeout);
    }
    this.#ended = true;
    await this.#closeSink();
  }

  get #hasWork(): boolean {
    return !this.drained || (this.#endingRound !== undefined && this.outOfStep && !this.#closing.signal.aborted);
  }

  /** The chunks before the latest round are gone. */
  get #next(): number {
    return Math.max(this.#wanted ?? 0, this.#span.first);
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    let isBehind = false;
    do {
      if (this.#failures > 0) await this.#pause(pauseAfter(this.#failures));
      else await (isBehind ? Promise.resolve() : this.#gather());
      if (this.#ended || (signal.aborted && this.#failures > 0)) break;
      const { end } = this.#span;
      try {
        await this.#deliverBatch();
      } catch (error) {
        if (this.#ended) break;
        if (!(error instanceof SinkDown)) {
          this.#ended = true;
          this.#options.onFatal(error);
          break;
        }
        await this.#noteFailure(error);
      }
      isBehind = this.#next < end || (this.drained && this.#hasWork);
      if (!this.#ended) this.#options.onProgress();
    } while (this.#hasWork);
    this.#running = undefined;
  }

  async #pause(ms: number): Promise<void> {
    if (ms > 0) await sleep(ms, undefined, { signal: this.#closing.signal }).catch(() => undefined);
  }

  async #gather(): Promise<void> {
    for (let waits = 1; waits <= BATCH_WAITS; waits++) {
      const { end } = this.#span;
      await this.#pause(this.#batchBegunAt + waits * BATCH_WAIT_MS - performance.now());
      if (this.#span.end === end || this.#endingRound !== undefined) return;
    }
  }

  async #deliverBatch(): Promise<void> {
    const { sink, read, name, log, missed } = this.#options;
    this.#batchBegunAt = performance.now();
    if (this.#wanted === undefined || this.#failures > 0) this.#wanted = await sink.open();
    if (this.#ended) return this.#closeSink();
    if (!this.drained) {
      const hasJumped = this.#taken.chunk !== this.#next;
      const batch = await read(this.#next, this.#span, hasJumped ? undefined : this.backlog);
      if (this.#ended) return;
      // A round that has just begun deletes the last one's chunks before its span gets here.
      if (!batch) throw new SinkDown(`Chunk ${this.#next} is missing from the outbox.`);
      if (hasJumped) this.#taken = { chunk: batch.from, size: batch.sizeBefore };
      await missed?.noteBatch(this.#wanted, batch, sink.repairsGaps === true);
      if (this.#ended) return;
      this.#wanted = await sink.write(batch);
      if (this.#wanted === batch.to) this.#taken = { chunk: batch.to, size: batch.sizeAfter };
    } else if (this.#hasWork) this.#wanted = await sink.reconcile!(this.#endingRound!);
    if (this.#failures > 0) log.info({ sink: name }, `${name} takes items again.`);
    this.#failures = 0;
    this.#error = null;
    this.#onBatch?.();
  }

  async #noteFailure(error: SinkDown): Promise<void> {
    const { name, log } = this.#options;
    const isNews = error.message !== this.#error && !(error instanceof ReaderGone);
    if (isNews) log.warn({ sink: name }, `${error.message} It will be tried again; nothing is lost.`);
    this.#error = error.message;
    this.#failures++;
    await this.#closeSink();
  }

  /** All that the sink took is safe already, so a failure to close loses nothing. */
  #closeSink(): Promise<void> {
    const { sink, name, log } = this.#options;
    return sink
      .close()
      .catch((error: unknown) => log.warn({ sink: name }, `Closing ${name} failed: ${messageOf(error)}`));
  }
}
