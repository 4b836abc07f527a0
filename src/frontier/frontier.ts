// The requests that a round still has to make: a queue for each origin, with a lane for each priority.
// Memory holds a few numbers for each lane and a bounded number of requests, however long the queues are.
import type { Store } from '../model/backend.js';
import type { PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import type { Draft } from '../store/draft.js';
import { type CrawlKeys, fromSortable } from '../store/keys.js';
import { scanJson } from '../store/reading.js';
import { Delayed } from './delayed.js';
import { Lane, type StoredLane, type Waiting } from './lane.js';
import { HOOK_QUEUE, isPageRequest, queueOf, URGENT } from './queues.js';

/** Requests held in memory over all heads. Past it, a queue reads one at a time. */
const HEAD_BUDGET = 8192;
const LONGEST_HEAD = 128;
const LONGEST_READ = 4096;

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

  push(request: CrawlRequest, priority = request.options.priority ?? 0): Place {
    const queue = queueOf(request);
    const hadWork = this.topLane(queue) !== undefined;
    const lane = this.#lane(queue, priority) ?? this.#insert(new Lane([queue, priority, 0, 0, 0]));
    const number = lane.end++;
    lane.count++;
    this.#inLanes++;
    this.#changed.add(lane);
    this.#countStep(request, 1);
    this.#draft.putJson(this.#keys.queued.key(queue, priority, number), request);
    if (lane.unread === number && lane.head.length < LONGEST_HEAD && this.#inHeads < HEAD_BUDGET) {
      lane.unread++;
      lane.head.push({ request, lane, number });
      this.#inHeads++;
    }
    if (!hadWork) this.onWork(queue);
    return { priority, number };
  }

  /** Takes the first request of the lane's head. */
  take(lane: Lane): Waiting {
    const waiting = lane.head.shift()!;
    this.#inHeads--;
    lane.taken.push(waiting.number);
    return waiting;
  }

  finish({ lane, number, request }: Waiting): void {
    lane.taken.splice(lane.taken.indexOf(number), 1);
    this.#delete(lane, number, request);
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

  /** Drops the request stored under `key`, unless it is open. */
  remove(key: string, request: CrawlRequest): boolean {
    if (key.startsWith(this.#keys.delayed.all.gte)) {
      this.#delayed.remove(key);
      this.#countStep(request, -1);
      return true;
    }
    const [queue = '', priority, digits = ''] = this.#keys.queued.rest(key).split(' ');
    const lane = this.#lane(queue, Number(priority));
    const number = fromSortable(digits);
    if (!lane || lane.taken.includes(number)) return false;
    const place = lane.head.findIndex((waiting) => waiting.number === number);
    if (place >= 0) this.#inHeads -= lane.head.splice(place, 1).length;
    this.#delete(lane, number, request);
    return true;
  }

  /** Reads the next requests of those of the lanes whose heads are empty. */
  async fillHeads(lanes: readonly Lane[]): Promise<void> {
    let size = Math.max(1, Math.min(LONGEST_HEAD, Math.floor(HEAD_BUDGET / this.#queues.size)));
    if (this.#inHeads >= HEAD_BUDGET) size = 1;
    // Requests removed by hand leave gaps, which ever longer reads cross.
    for (; ; size = Math.min(size * 2, LONGEST_READ)) {
      const empty = lanes.filter((lane) => lane.head.length === 0 && lane.hasWaiting);
      if (empty.length === 0) return;
      const places = empty.flatMap((lane) => {
        if (lane.unread >= lane.end)
          throw new Error(`The queue of ${lane.queue} has lost requests: the state is damaged.`);
        return Array.from({ length: Math.min(size, lane.end - lane.unread) }, () => ({ lane, number: lane.unread++ }));
      });
      const keys = places.map(({ lane, number }) => this.#keys.queued.key(lane.queue, lane.priority, number));
      (await this.#draft.getManyJson<CrawlRequest>(keys)).forEach((request, i) => {
        if (!request) return;
        const { lane, number } = places[i]!;
        lane.head.push({ request, lane, number });
        this.#inHeads++;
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

  #delete(lane: Lane, number: number, request: CrawlRequest): void {
    this.#draft.delete(this.#keys.queued.key(lane.queue, lane.priority, number));
    lane.count--;
    this.#inLanes--;
    this.#changed.add(lane);
    this.#countStep(request, -1);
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
