// The requests that a round still has to make: a queue for each origin, with a subqueue for each priority.
// Memory holds a few numbers for each subqueue and a bounded number of requests, however long the queues are.
import type { Store } from '../model/backend.js';
import { LIMITS } from '../model/limits.js';
import type { PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import type { Draft } from '../store/draft.js';
import type { CrawlKeys } from '../store/keys.js';
import { scanJson } from '../store/reading.js';
import { Delayed } from './delayed.js';
import { isUnfinished, Subqueue, type StoredSubqueue, type Queued } from './subqueue.js';
import type { Listed } from './listing.js';
import { HOOK_QUEUE, isPageRequest, LAST, queueOf, URGENT } from './queues.js';
import { decodeSegment, encodeSegment, type Segment, SEGMENT_LENGTH, segmentOf } from './segment.js';

/** Requests held in memory over all heads. Past it, a queue reads one at a time. */
const HEAD_BUDGET = 16_384;
/** Queues that are not being served may fill only this much of it. */
const RESTING_BUDGET = HEAD_BUDGET / 4;
/** However many queues there are, one read serves a whole visit. */
const SHORTEST_HEAD = LIMITS.visitRequests.value;
const LONGEST_HEAD = 128;

export interface QueueLocation {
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
  /** Subqueues by rising priority, so that the busiest end is the cheap one. */
  readonly #queues = new Map<string, Subqueue[]>();
  readonly #changed = new Set<Subqueue>();
  #inSubqueues = 0;
  #inHeads = 0;
  #putOff = 0;
  #urgent = 0;

  private constructor(draft: Draft, keys: CrawlKeys, delayed: Delayed, steps: Record<string, number>) {
    this.#draft = draft;
    this.#keys = keys;
    this.#delayed = delayed;
    this.#steps = { ...steps };
  }

  /** `steps` is the stored count of requests by step. */
  static async load(store: Store, draft: Draft, keys: CrawlKeys, steps: Record<string, number>): Promise<Frontier> {
    const frontier = new Frontier(draft, keys, await Delayed.load(store, draft, keys), steps);
    for await (const [, stored] of scanJson<StoredSubqueue>(store, keys.subqueues.all)) {
      const subqueue = new Subqueue(stored);
      frontier.#insert(subqueue);
      frontier.#count(subqueue, subqueue.count);
    }
    return frontier;
  }

  /** Waiting and open requests, by step. */
  get steps(): Readonly<Record<string, number>> {
    return this.#steps;
  }

  /** Waiting, delayed and taken requests. */
  get size(): number {
    return this.#inSubqueues + this.#delayed.count;
  }

  nextRetryIn(now: number): number {
    return this.#delayed.dueIn(now);
  }

  /** Those of them that have the priority `LAST`. */
  get putOff(): number {
    return this.#putOff;
  }

  queues(): Iterable<string> {
    return this.#queues.keys();
  }

  sizeOf(queue: string): number {
    return this.#queues.get(queue)?.reduce((sum, { count }) => sum + count, 0) ?? 0;
  }

  has(queue: string): boolean {
    return this.#queues.has(queue);
  }

  /** Some request has been tried and must go on, or a hook has yet to run. */
  hasBegun(): boolean {
    return this.#delayed.count + this.#urgent > 0 || this.topSubqueue(HOOK_QUEUE) !== undefined;
  }

  /** The subqueue that the queue's next request comes from. */
  topSubqueue(queue: string): Subqueue | undefined {
    return this.#queues.get(queue)?.findLast((subqueue) => subqueue.hasWaiting);
  }

  push(request: CrawlRequest, wanted = request.options.priority ?? 0): QueueLocation {
    const queue = queueOf(request);
    const subqueue =
      this.#subqueue(queue, wanted) ??
      this.#standIn(queue, wanted) ??
      this.#insert(new Subqueue({ queue, priority: wanted, firstRun: 0, end: 0, untaken: 0, begun: [], count: 0 }));
    const hadWork = subqueue.hasWaiting || this.topSubqueue(queue) !== undefined;
    const number = subqueue.end++;
    subqueue.count++;
    this.#count(subqueue, 1);
    this.#changed.add(subqueue);
    this.#countStep(request, 1);
    if (subqueue.unread === number && this.#hasRoomInHead(subqueue)) {
      subqueue.append(request);
      this.#inHeads++;
    }
    if ((subqueue.tail ??= []).push(request) === SEGMENT_LENGTH) this.#seal(subqueue);
    if (!hadWork) this.onWork(queue);
    return { priority: subqueue.priority, number };
  }

  /** Takes the first request of the subqueue's head. */
  take(subqueue: Subqueue): Queued {
    this.#inHeads--;
    return subqueue.take();
  }

  /** The queue has had its turn, and may have to wait long for the next. Its heads make room for those of others. */
  rest(queue: string): void {
    for (const subqueue of this.#queues.get(queue) ?? []) {
      subqueue.isServed = false;
      if (this.#inHeads > RESTING_BUDGET) this.#inHeads -= subqueue.dropHead();
    }
  }

  finish({ subqueue, number, request }: Omit<Queued, 'prior'>): void {
    subqueue.drop(number);
    this.#count(subqueue, -1);
    this.#changed.add(subqueue);
    this.#countStep(request, -1);
  }

  /** Goes on with a taken request, in its new form, now or at `dueAt`. */
  again(waiting: Queued, request: CrawlRequest, dueAt?: number): void {
    this.finish(waiting);
    if (dueAt === undefined) return void this.push(request, URGENT);
    this.#countStep(request, 1);
    this.#delayed.add(request, dueAt);
  }

  /** Goes on with a taken request, in its new form, after all the others. */
  againLast(waiting: Queued, request: CrawlRequest): void {
    this.finish(waiting);
    this.push(request, LAST);
  }

  async releaseDue(now: number): Promise<void> {
    for (const request of await this.#delayed.takeDue(now)) {
      this.#countStep(request, -1);
      this.push(request, URGENT);
    }
  }

  /** Drops those of the listed requests that are still waiting, and gives them. */
  async remove(listed: readonly Listed[]): Promise<CrawlRequest[]> {
    for (const subqueue of this.#changed) this.#seal(subqueue);
    const keys = [...new Set(listed.map(({ key }) => key))];
    const stored = new Map((await this.#draft.getMany(keys)).map((value, i) => [keys[i]!, value]));
    const segments = new Map<string, Segment>();
    const removed = listed.filter(({ key, place, request }) => {
      const value = stored.get(key);
      if (value === undefined) return false;
      if (!place) {
        this.#delayed.remove(key);
        this.#countStep(request, -1);
        return true;
      }
      const { number } = place;
      const subqueue = this.#subqueue(place.queue, place.priority);
      const segment = segments.get(key) ?? decodeSegment(value);
      segments.set(key, segment);
      if (
        !subqueue ||
        !isUnfinished(subqueue, number) ||
        subqueue.open.includes(number) ||
        segment[number % SEGMENT_LENGTH]?.id !== request.id
      )
        return false;
      segment[number % SEGMENT_LENGTH] = null;
      if (subqueue.removeFromHead(number)) this.#inHeads--;
      this.finish({ subqueue, number, request });
      return true;
    });
    for (const [key, segment] of segments) this.#draft.put(key, encodeSegment(segment));
    return removed.map(({ request }) => request);
  }

  /** Reads the next requests of those of the subqueues whose heads are empty. */
  async fillHeads(subqueues: readonly Subqueue[]): Promise<void> {
    const size = this.#inHeads < HEAD_BUDGET ? this.#share : 1;
    for (
      let empty = subqueues;
      (empty = empty.filter((subqueue) => subqueue.head.length === 0 && subqueue.hasWaiting)).length > 0;
    ) {
      const wanted = empty.flatMap((subqueue) =>
        this.#segmentsToRead(subqueue, size).map((segment) => ({ subqueue, segment })),
      );
      const stored = await this.#draft.getMany(
        wanted.map(({ subqueue, segment }) => this.#segmentKey(subqueue, segment)),
      );
      wanted.forEach(({ subqueue }, i) => {
        const inHead = subqueue.head.length;
        const most = this.#inHeads < HEAD_BUDGET ? size : 1;
        if (inHead < most) subqueue.read(stored[i] === undefined ? [] : decodeSegment(stored[i]), most);
        this.#inHeads += subqueue.head.length - inHead;
      });
    }
  }

  /** Reads the page records of the subqueues' heads, a whole head at a time. */
  async loadPriors(subqueues: readonly Subqueue[]): Promise<void> {
    const unknown = subqueues.flatMap(({ head }) =>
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
    this.#inSubqueues = this.#inHeads = this.#putOff = this.#urgent = 0;
    for (const step of Object.keys(this.#steps)) delete this.#steps[step];
  }

  /** Writes the subqueues that this turn has changed. */
  save(): void {
    for (const subqueue of this.#changed) {
      this.#seal(subqueue);
      for (const live = subqueue.firstLiveSegment; subqueue.firstRun < live;)
        this.#draft.delete(this.#segmentKey(subqueue, subqueue.firstRun++));
      const key = this.#keys.subqueues.key(subqueue.queue, subqueue.priority);
      if (subqueue.count > 0) {
        this.#draft.putJson(key, subqueue);
        continue;
      }
      this.#draft.delete(key);
      const subqueues = this.#queues.get(subqueue.queue)!;
      subqueues.splice(subqueues.lastIndexOf(subqueue), 1);
      if (subqueues.length === 0) this.#queues.delete(subqueue.queue);
    }
    this.#changed.clear();
  }

  /** How long each head may be. */
  get #share(): number {
    return Math.max(SHORTEST_HEAD, Math.min(LONGEST_HEAD, Math.floor(HEAD_BUDGET / 2 / this.#queues.size)));
  }

  #hasRoomInHead({ head, isServed }: Subqueue): boolean {
    return head.length < this.#share && this.#inHeads < (isServed ? HEAD_BUDGET : RESTING_BUDGET);
  }

  #segmentKey({ queue, priority }: Subqueue, segment: number): string {
    return this.#keys.queued.key(queue, priority, segment);
  }

  #seal(subqueue: Subqueue): void {
    const segment = subqueue.seal();
    if (segment) this.#draft.put(this.#segmentKey(subqueue, segmentOf(subqueue.end) - 1), encodeSegment(segment));
  }

  /** As many as should hold `size` requests, going by how full the subqueue's segments are. */
  #segmentsToRead(subqueue: Subqueue, size: number): number[] {
    this.#seal(subqueue);
    const first = segmentOf(subqueue.unread);
    const left = segmentOf(subqueue.end) - first;
    if (left <= 0) throw new Error(`The queue of ${subqueue.queue} has lost requests: the state is damaged.`);
    const count = Math.min(left, LONGEST_HEAD, Math.ceil((size * left) / subqueue.count));
    return Array.from({ length: count }, (_, i) => first + i);
  }

  #count({ priority }: Subqueue, by: number): void {
    this.#inSubqueues += by;
    if (priority === LAST) this.#putOff += by;
    if (priority === URGENT) this.#urgent += by;
  }

  #countStep(request: CrawlRequest, by: number): void {
    if (request.options.role === 'download' || !isPageRequest(request)) return;
    const { step } = request.options;
    this.#steps[step] = (Object.hasOwn(this.#steps, step) ? this.#steps[step]! : 0) + by;
  }

  #subqueue(queue: string, priority: number): Subqueue | undefined {
    const subqueues = this.#queues.get(queue);
    const subqueue = subqueues?.[firstAtLeast(subqueues, priority)];
    return subqueue?.priority === priority ? subqueue : undefined;
  }

  /** Each subqueue takes memory, so in a queue that has too many, a new priority joins the nearest one. */
  #standIn(queue: string, priority: number): Subqueue | undefined {
    const subqueues = this.#queues.get(queue);
    if (!subqueues || subqueues.length < LIMITS.priorities.value || priority === URGENT || priority === LAST)
      return undefined;
    const above = firstAtLeast(subqueues, priority);
    const distance = (subqueue: Subqueue): number => Math.abs(subqueue.priority - priority);
    return subqueues.slice(Math.max(0, above - 1), above + 1).reduce((a, b) => (distance(b) < distance(a) ? b : a));
  }

  #insert(subqueue: Subqueue): Subqueue {
    const subqueues = this.#queues.get(subqueue.queue);
    if (subqueues) subqueues.splice(firstAtLeast(subqueues, subqueue.priority), 0, subqueue);
    else this.#queues.set(subqueue.queue, [subqueue]);
    return subqueue;
  }
}

function firstAtLeast(subqueues: readonly Subqueue[], priority: number): number {
  let [low, high] = [0, subqueues.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (subqueues[middle]!.priority < priority) low = middle + 1;
    else high = middle;
  }
  return low;
}
