// What is left to do when a round's frontier has run dry, or when the round is given up. Each task walks one table,
// a batch at a time, and the position reached is stored: a kill in the middle costs nothing.
import type { Frontier } from '../../frontier/frontier.js';
import type { Progress } from '../../model/progress.js';
import type { LedgerEntry } from '../../model/records.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import type { Alarm } from '../alarm/alarm.js';
import type { CrawlConfig } from '../config.js';
import type { History } from '../history/history.js';
import type { Admission } from '../pipeline/admission.js';
import type { Ledger } from '../pipeline/ledger.js';
import { advanceWatermark, type ListingRecord } from '../pipeline/listings.js';
import type { PageRecords } from '../pipeline/records.js';
import type { Tally } from '../pipeline/tally.js';
import type { Round } from '../state.js';
import { removalTasks } from './removal.js';
import { requeueTasks } from './requeue.js';
import { Retention } from './retention.js';
import { clear, type Task } from './task.js';

const BATCH = 1000;

/** The tables that are empty between rounds. */
const ROUND_TABLES = ['subqueues', 'queued', 'delayed', 'trees', 'reports', 'withheld', 'orphans'] as const;

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly frontier: Pick<Frontier, 'size'>;
  readonly admission: Admission;
  readonly records: PageRecords;
  readonly ledger: Ledger;
  readonly alarm: Pick<Alarm, 'withholds'>;
  readonly history: Pick<History, 'pruning'>;
  readonly tally: Tally;
}

const releaseWithheld = ({ keys, ledger, alarm }: Dependencies): Task => ({
  range: () => alarm.withholds && keys.withheld.all,
  handle: (entries) =>
    ledger.release(entries.map(([key, stored]) => [keys.withheld.rest(key), parseStored<LedgerEntry>(stored)])),
});

const advanceWatermarks = ({ draft, keys, round }: Dependencies): Task => ({
  range: () => !round().incomplete && !round().replay && keys.listings.all,
  handle(entries) {
    for (const [key, stored] of entries) {
      const advanced = advanceWatermark(parseStored<ListingRecord>(stored), round().number, round().startedAt ?? 0);
      if (advanced) draft.putJson(key, advanced);
    }
  },
});

export class Finalizer {
  readonly #deps: Dependencies;
  readonly #retention: Retention;
  /** A position in these lists is stored, so they may only grow at the end. */
  readonly #ending: readonly Task[];
  readonly #cancelling: readonly Task[];
  /** How many of the first tasks may find more requests. */
  readonly #requeueing: number;
  #position: Progress['closing'];

  constructor(position: Progress['closing'], deps: Dependencies) {
    const { draft, keys, config, round, admission, records, ledger, tally } = deps;
    const retention = new Retention(draft, keys, round);
    const requeue = requeueTasks({ draft, keys, config, round, admission, records, retention });
    const removal = removalTasks({ draft, keys, round, records, ledger, tally, retention });
    this.#ending = [...requeue, releaseWithheld(deps), ...removal, advanceWatermarks(deps), deps.history.pruning];
    this.#cancelling = ROUND_TABLES.map((table) => clear(draft, keys[table]));
    this.#requeueing = requeue.length;
    this.#retention = retention;
    this.#position = position;
    this.#deps = deps;
  }

  get position(): Progress['closing'] {
    return this.#position;
  }

  get done(): boolean {
    return (this.#position?.phase ?? 0) >= this.#tasks.length;
  }

  /** No more requests will be made, so the alarm can give its verdict before any item is released or removed. */
  get awaitsVerdict(): boolean {
    return this.#position?.phase === this.#requeueing && this.#position.after === null;
  }

  get #tasks(): readonly Task[] {
    return this.#deps.round().phase === 'cancelling' ? this.#cancelling : this.#ending;
  }

  /** Does one batch of one task, and gives its size. */
  async advance(): Promise<number> {
    const { draft, frontier } = this.#deps;
    const { phase = 0, after = null } = this.#position ?? {};
    const task = this.#tasks[phase];
    if (!task) return 0;
    const range = await task.range();
    const { entries, last } = range ? await draft.scan(range, after, BATCH) : { entries: [], last: undefined };
    await task.handle(entries);
    this.#position = last === undefined ? { phase: phase + 1, after: null } : { phase, after: last };
    // What retention remembers holds only while no page record changes.
    if (last === undefined || frontier.size > 0) this.#retention.forget();
    return entries.length;
  }

  /** New requests have come in, so all is to be decided anew. */
  restart(): void {
    this.#position = null;
    this.#retention.forget();
  }
}
