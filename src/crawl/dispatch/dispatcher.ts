// Takes requests from the frontier, asks the checks about each, and carries out the first decision.
import type { Archive } from '../../archive/archive.js';
import type { Frontier } from '../../frontier/frontier.js';
import type { Queued, Subqueue } from '../../frontier/subqueue.js';
import { type CrawlRequest, currentUrl } from '../../model/request.js';
import type { CrawlConfig } from '../config.js';
import type { Robots } from '../hosts/robots.js';
import type { HostQueue, HostScheduler } from '../hosts/scheduler.js';
import type { Slots } from '../hosts/slots.js';
import type { InFlight } from '../in-flight.js';
import type { Admission } from '../pipeline/admission.js';
import type { PageResult } from '../result.js';
import type { Round } from '../state.js';
import type { PageBudget } from './budget.js';
import type { Candidate, Check, Decision, QueueFilter } from './check.js';
import type { Jobs } from './jobs.js';

/** A turn stays short, so that commands and outcomes don't wait long. */
const MOST_QUEUES_A_TURN = 2048;
const MOST_RESULTS_A_TURN = 512;
const LEAST_QUEUES_AT_ONCE = 8;

interface Dependencies {
  readonly filters: readonly QueueFilter[];
  readonly checks: readonly Check[];
  readonly config: () => CrawlConfig;
  readonly round: () => Pick<Round, 'number'>;
  /** Of the login. */
  readonly generation: () => number;
  readonly frontier: Frontier;
  readonly inFlight: InFlight;
  readonly scheduler: HostScheduler;
  readonly slots: Slots;
  readonly robots: Pick<Robots, 'load' | 'fetching' | 'pace'>;
  readonly jobs: Jobs;
  readonly budget: Pick<PageBudget, 'spend'>;
  readonly archive: Pick<Archive, 'read'>;
  readonly admission: Pick<Admission, 'leastDepth'>;
}

export class Dispatcher {
  readonly #deps: Dependencies;
  readonly #results: PageResult[] = [];

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Gives the requests that ended without a job. */
  async dispatch(): Promise<PageResult[]> {
    const { frontier, inFlight, scheduler, robots, round } = this.#deps;
    for (let looked = 0; looked < MOST_QUEUES_A_TURN && this.#hasRoom();) {
      const due = scheduler.takeDue(Math.max(LEAST_QUEUES_AT_ONCE, inFlight.room()));
      if (due.length === 0) break;
      looked += due.length;
      const ready = due.flatMap(({ queue }) => this.#nextSubqueue(queue) ?? []);
      await frontier.fillHeads(ready);
      if (round().number > 1) await frontier.loadPriors(ready);
      await robots.load(due.map(({ queue }) => queue));
      for (const { queue, at } of due) await this.#serve(queue, at);
    }
    return this.#results.splice(0);
  }

  #hasRoom(): boolean {
    return this.#results.length < MOST_RESULTS_A_TURN && this.#deps.inFlight.room() > 0;
  }

  #nextSubqueue({ name }: HostQueue): Subqueue | undefined {
    const subqueue = this.#deps.frontier.topSubqueue(name);
    return subqueue && this.#deps.filters.every((lets) => lets(subqueue)) ? subqueue : undefined;
  }

  async #serve(queue: HostQueue, dueAt: number): Promise<void> {
    const { scheduler, round, checks } = this.#deps;
    for (let from = this.#nextSubqueue(queue), served = false; from; from = this.#nextSubqueue(queue), served = true) {
      const queued = from.head[0];
      const unread = !queued || (queued.prior === undefined && round().number > 1);
      // A queue that has had its turn goes to the back.
      if (unread || !this.#hasRoom()) return scheduler.schedule(queue, served ? scheduler.now : dueAt);
      const candidate = { queue, request: this.#atLeastDepth(queued.request), prior: queued.prior };
      let decision: Decision | undefined;
      for (let i = 0; !decision; i++) {
        const answer = checks[i]!(candidate);
        decision = answer instanceof Promise ? await answer : answer;
      }
      const goesOn = this.#carryOut(decision, candidate, queued);
      if (!(goesOn instanceof Promise ? await goesOn : goesOn)) return;
    }
  }

  /** A shorter way to it may have been found since it was queued. */
  #atLeastDepth(request: CrawlRequest): CrawlRequest {
    const depth = request.hook ? request.depth : this.#deps.admission.leastDepth(request);
    return depth < request.depth ? { ...request, depth } : request;
  }

  /** Tells whether the queue may go on to its next request. */
  #carryOut(decision: Decision, candidate: Candidate, queued: Queued): boolean | Promise<boolean> {
    const { frontier, inFlight, jobs, config } = this.#deps;
    const { request } = candidate;
    switch (decision.kind) {
      case 'end':
        frontier.finish(decision.result.kind === 'skipped' ? frontier.take(queued.subqueue) : this.#take(queued));
        this.#results.push(decision.result);
        return true;
      case 'requeue':
        frontier.again(frontier.take(queued.subqueue), decision.request);
        return true;
      case 'hook':
        inFlight.add(jobs.hook(request, decision.summary), { kind: 'hook', queued: this.#take(queued) });
        return true;
      case 'rerun': {
        const { url, ref: archived, record } = decision;
        const input = config().inputOf(request.options);
        const job = jobs.page(request, url, undefined, record, queued.prior);
        inFlight.add(job, {
          kind: 'page',
          queued: this.#take(queued),
          request,
          url,
          input,
          config: config(),
          archived,
          slot: undefined,
        });
        return true;
      }
      case 'robots':
      case 'probe':
        return this.#fetchRobots(candidate, decision.kind === 'probe' ? queued : undefined);
      case 'fetch':
        return this.#fetch(candidate, queued, decision);
    }
  }

  async #fetch(
    { queue, request }: Candidate,
    queued: Queued,
    { known, archived, auto, onSent }: Decision & { kind: 'fetch' },
  ): Promise<boolean> {
    const { slots, generation, archive, jobs, inFlight, config } = this.#deps;
    const slot = slots.acquire(queue, generation());
    if (!slot) return false;
    const record = archived && (await archive.read(archived));
    const url = currentUrl(request);
    // Without its copy, a 304 would leave the step with no page.
    const job = jobs.page(request, url, archived && !record ? undefined : known, record, queued.prior, auto);
    const input = config().inputOf(request.options);
    inFlight.add(job, {
      kind: 'page',
      queued: this.#take(queued),
      request,
      url,
      input,
      config: config(),
      archived: record && archived,
      auto,
      slot,
    });
    onSent?.();
    return true;
  }

  #fetchRobots({ queue, request }: Candidate, probe: Queued | undefined): boolean {
    const { slots, generation, robots, jobs, inFlight } = this.#deps;
    const slot = slots.acquire(queue, generation());
    if (!slot) return false;
    if (!probe) robots.fetching(queue);
    const job = jobs.robots(queue.origin, request, robots.pace(queue).spacingMs);
    inFlight.add(job, { kind: 'robots', slot, queued: probe && this.#take(probe) });
    return probe !== undefined;
  }

  #take({ subqueue, request }: Queued): Queued {
    this.#deps.budget.spend(request);
    return this.#deps.frontier.take(subqueue);
  }
}
