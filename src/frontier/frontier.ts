// The requests that a round still has to make: a queue for each origin, with a lane for each priority.
// Memory holds a few numbers for each lane and a bounded number of requests, however long the queues are.
import type { Store } from '../model/backend.js';
import { LIMITS } from '../model/limits.js';
import type { PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import type { Draft } from '../store/draft.js';
import type { CrawlKeys } from '../store/keys.js';
import { scanJson } from '../store/reading.js';
import { Delayed } from './delayed.js';
import { isUnfinished, Lane, type StoredLane, type Waiting } from './lane.js';
import type { Listed } from './listing.js';
import { HOOK_QUEUE, isPageRequest, queueOf, URGENT } from './queues.js';
import { decodeRun, encodeRun, type Run, RUN_LENGTH, runOf } from './run.js';

/** Requests held in memory over all heads. Past it, a queue reads one at a time. */
const HEAD_BUDGET = 8192;
const LONGEST_HEAD = 128;

export interface Place {
  readonly priority: number;
  readonly number: number;
}

export class Frontier {
  /** Called when a queue in which nothing waited gets a request. */
  onWork: (queue: string) => void = () => undefined;
  readonly #draft: Draft;
  readonly #keys: CrawlKeys;
  readonly #delayed: Delayed;
  readonly #steps: Record<string, number>;
  /** Lanes by rising priority, so that the busiest end is the cheap one. */
  readonly #queues = new Map<string, Lane[]>();
  readonly #changed = new Set<Lane>();
  #inLanes = 0;
  #inHeads = 0;

  private constructor(draft: Draft, keys: CrawlKeys, delayed: Delayed, steps: Record<string, number>) {
    this.#draft = draft;
    this.#keys = keys;
    this.#delayed = delayed;
    this.#steps = steps;
  }

  /** `steps` is the stored count of requests by step, which the frontier keeps up to date. */
  static async load(store: Store, draft: Draft, keys: CrawlKeys, steps: Record<string, number>): Promise<Frontier> {
    const frontier = new Frontier(draft, keys, await Delayed.load(store, draft, keys), steps);
    for await (const [, stored] of scanJson<StoredLane>(store, keys.lanes.all)) {
      const lane = new Lane(stored);
      frontier.#insert(lane);
      frontier.#inLanes += lane.count;
    }
    return frontier;
  }

  /** Waiting, delayed and taken requests. */
  get size(): number {
    return this.#inLanes + this.#delayed.count;
  }

  get nextDueAt(): number {
    return this.#delayed.nextDueAt;
  }

  queues(): Iterable<string> {
    return this.#queues.keys();
  }

  has(queue: string): boolean {
    return this.#queues.has(queue);
  }

  /** Some request has been tried and must go on, or a hook has yet to run. */
  hasBegun(): boolean {
    if (this.#delayed.count > 0 || this.topLane(HOOK_QUEUE)) return true;
    return [...this.#queues.keys()].some((queue) => this.topLane(queue)?.priority === URGENT);
  }

  /** The lane that the queue's next request comes from. */
  topLane(queue: string): Lane | undefined {
    return this.#queues.get(queue)?.findLast((lane) => lane.hasWaiting);
  }

  push(request: CrawlRequest, wanted = request.options.priority ?? 0): Place {
    const queue = queueOf(request);
    const lane =
      this.#lane(queue, wanted) ??
      this.#standIn(queue, wanted) ??
      this.#insert(new Lane({ queue, priority: wanted, firstRun: 0, end: 0, untaken: 0, begun: [], count: 0 }));
    const hadWork = lane.hasWaiting || this.topLane(queue) !== undefined;
    const number = lane.end++;
    lane.count++;
    this.#inLanes++;
    this.#changed.add(lane);
    this.#countStep(request, 1);
    if (lane.unread === number && lane.head.length < LONGEST_HEAD && this.#inHeads < HEAD_BUDGET) {
      lane.unread++;
      lane.head.push({ request, lane, number });
      this.#inHeads++;
    }
    if ((lane.tail ??= []).push(request) === RUN_LENGTH) this.#seal(lane);
    if (!hadWork) this.onWork(queue);
    return { priority: lane.priority, number };
  }

  /** Takes the first request of the lane's head. */
  take(lane: Lane): Waiting {
    this.#inHeads--;
    return lane.take();
  }

  finish({ lane, number, request }: Omit<Waiting, 'prior'>): void {
    lane.drop(number);
    this.#inLanes--;
    this.#changed.add(lane);
    this.#countStep(request, -1);
  }

  /** Goes on with a taken request, in its new form, now or at `dueAt`. */
  again(waiting: Waiting, request: CrawlRequest, dueAt?: number): void {
    this.finish(waiting);
    if (dueAt === undefined) return void this.push(request, URGENT);
    this.#countStep(request, 1);
    this.#delayed.add(request, dueAt);
  }

  async releaseDue(now: number): Promise<void> {
    for (const request of await this.#delayed.takeDue(now)) {
      this.#countStep(request, -1);
      this.push(request, URGENT);
    }
  }

  /** Drops those of the listed requests that are still waiting, and gives them. */
  async remove(listed: readonly Listed[]): Promise<CrawlRequest[]> {
    for (const lane of this.#changed) this.#seal(lane);
    const keys = [...new Set(listed.map(({ key }) => key))];
    const stored = new Map((await this.#draft.getMany(keys)).map((value, i) => [keys[i]!, value]));
    const runs = new Map<string, Run>();
    const removed = listed.filter(({ key, place, request }) => {
      const value = stored.get(key);
      if (value === undefined) return false;
      if (!place) {
        this.#delayed.remove(key);
        this.#countStep(request, -1);
        return true;
      }
      const { number } = place;
      const lane = this.#lane(place.queue, place.priority);
      const run = runs.get(key) ?? decodeRun(value);
      runs.set(key, run);
      if (
        !lane ||
        !isUnfinished(lane, number) ||
        lane.open.includes(number) ||
        run[number % RUN_LENGTH]?.id !== request.id
      )
        return false;
      run[number % RUN_LENGTH] = null;
      const inHead = lane.head.findIndex((waiting) => waiting.number === number);
      if (inHead >= 0) this.#inHeads -= lane.head.splice(inHead, 1).length;
      this.finish({ lane, number, request });
      return true;
    });
    for (const [key, run] of runs) this.#draft.put(key, encodeRun(run));
    return removed.map(({ request }) => request);
  }

  /** Reads the next requests of those of the lanes whose heads are empty. */
  async fillHeads(lanes: readonly Lane[]): Promise<void> {
    const share = this.#inHeads < HEAD_BUDGET ? Math.floor(HEAD_BUDGET / this.#queues.size) : 0;
    const size = Math.max(1, Math.min(LONGEST_HEAD, share));
    for (let empty = lanes; (empty = empty.filter((lane) => lane.head.length === 0 && lane.hasWaiting)).length > 0;) {
      const wanted = empty.flatMap((lane) => this.#runsToRead(lane, size).map((run) => ({ lane, run })));
      const stored = await this.#draft.getMany(wanted.map(({ lane, run }) => this.#runKey(lane, run)));
      wanted.forEach(({ lane }, i) => {
        const inHead = lane.head.length;
        if (inHead < size) lane.read(stored[i] === undefined ? [] : decodeRun(stored[i]), size);
        this.#inHeads += lane.head.length - inHead;
      });
    }
  }

  /** Reads the page records of the lanes' heads, a whole head at a time. */
  async recallPriors(lanes: readonly Lane[]): Promise<void> {
    const unknown = lanes.flatMap(({ head }) =>
      head[0]?.prior === undefined ? head.filter(({ prior }) => prior === undefined) : [],
    );
    if (unknown.length === 0) return;
    const records = await this.#draft.getManyJson<PageRecord>(
      unknown.map(({ request }) => this.#keys.pages.key(request.id)),
    );
    unknown.forEach((waiting, i) => (waiting.prior = records[i] ?? null));
  }

  /** Forgets everything, once its tables have been cleared. */
  reset(): void {
    this.#queues.clear();
    this.#changed.clear();
    this.#delayed.reset();
    this.#inLanes = this.#inHeads = 0;
    for (const step of Object.keys(this.#steps)) delete this.#steps[step];
  }

  /** Writes the lanes that this turn has changed. */
  save(): void {
    for (const lane of this.#changed) {
      this.#seal(lane);
      for (const live = lane.firstLiveRun; lane.firstRun < live;)
        this.#draft.delete(this.#runKey(lane, lane.firstRun++));
      const key = this.#keys.lanes.key(lane.queue, lane.priority);
      if (lane.count > 0) {
        this.#draft.putJson(key, lane);
        continue;
      }
      this.#draft.delete(key);
      const lanes = this.#queues.get(lane.queue)!;
      lanes.splice(lanes.lastIndexOf(lane), 1);
      if (lanes.length === 0) this.#queues.delete(lane.queue);
    }
    this.#changed.clear();
  }

  #runKey({ queue, priority }: Lane, run: number): string {
    return this.#keys.queued.key(queue, priority, run);
  }

  #seal(lane: Lane): void {
    const run = lane.seal();
    if (run) this.#draft.put(this.#runKey(lane, runOf(lane.end) - 1), encodeRun(run));
  }

  /** As many as should hold `size` requests, going by how full the lane's runs are. */
  #runsToRead(lane: Lane, size: number): number[] {
    this.#seal(lane);
    const first = runOf(lane.unread);
    const left = runOf(lane.end) - first;
    if (left <= 0) throw new Error(`The queue of ${lane.queue} has lost requests: the state is damaged.`);
    const count = Math.min(left, LONGEST_HEAD, Math.ceil((size * left) / lane.count));
    return Array.from({ length: count }, (_, i) => first + i);
  }

  #countStep(request: CrawlRequest, by: number): void {
    if (request.options.role === 'download' || !isPageRequest(request)) return;
    const { step } = request.options;
    this.#steps[step] = (Object.hasOwn(this.#steps, step) ? this.#steps[step]! : 0) + by;
  }

  #lane(queue: string, priority: number): Lane | undefined {
    const lanes = this.#queues.get(queue);
    const lane = lanes?.[firstAtLeast(lanes, priority)];
    return lane?.priority === priority ? lane : undefined;
  }

  /** Each lane takes memory, so in a queue that has too many, a new priority joins the nearest one. */
  #standIn(queue: string, priority: number): Lane | undefined {
    const lanes = this.#queues.get(queue);
    if (!lanes || lanes.length < LIMITS.priorities.value || priority === URGENT) return undefined;
    const above = firstAtLeast(lanes, priority);
    const distance = (lane: Lane): number => Math.abs(lane.priority - priority);
    return lanes.slice(Math.max(0, above - 1), above + 1).reduce((a, b) => (distance(b) < distance(a) ? b : a));
  }

  #insert(lane: Lane): Lane {
    const lanes = this.#queues.get(lane.queue);
    if (lanes) lanes.splice(firstAtLeast(lanes, lane.priority), 0, lane);
    else this.#queues.set(lane.queue, [lane]);
    return lane;
  }
}

function firstAtLeast(lanes: readonly Lane[], priority: number): number {
  let [low, high] = [0, lanes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lanes[middle]!.priority < priority) low = middle + 1;
    else high = middle;
  }
  return low;
}
