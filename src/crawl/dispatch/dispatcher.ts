// Takes requests from the frontier, asks the checks about each, and carries out the first decision.
import type { Archive } from '../../archive/archive.js';
import type { Frontier } from '../../frontier/frontier.js';
import { PUT_BACK, URGENT } from '../../frontier/queues.js';
import type { Queued, Subqueue } from '../../frontier/subqueue.js';
import type { PageJob } from '../../model/job.js';
import { type CrawlRequest, currentUrl } from '../../model/request.js';
import type { CrawlConfig } from '../config.js';
import type { Lookups } from '../hosts/lookups.js';
import type { Robots } from '../hosts/robots.js';
import type { HostQueue, HostScheduler } from '../hosts/scheduler.js';
import type { Slots } from '../hosts/slots.js';
import type { InFlight, OpenPage, Slot } from '../in-flight.js';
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

type PageSource = Partial<Pick<OpenPage, 'archived' | 'auto' | 'slot'>>;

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
  readonly lookups: Pick<Lookups, 'begin'>;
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
      scheduler.visit(queue);
      const candidate = { queue, request: this.#atLeastDepth(queued.request), prior: queued.prior };
      let decision: Decision | undefined;
      for (let i = 0; !decision; i++) {
        const answer = checks[i]!(candidate);
        decision = answer instanceof Promise ? await answer : answer;
      }
      const goesOn = this.#carryOut(decision, candidate, queued);
      if (!(goesOn instanceof Promise ? await goesOn : goesOn) || !scheduler.countRequest(queue)) return;
    }
  }

  /** A shorter way to it may have been found since it was queued. */
  #atLeastDepth(request: CrawlRequest): CrawlRequest {
    const depth = request.hook ? request.depth : this.#deps.admission.leastDepth(request);
    return depth < request.depth ? { ...request, depth } : request;
  }

  /** Tells whether the queue may go on to its next request. */
  #carryOut(decision: Decision, candidate: Candidate, queued: Queued): boolean | Promise<boolean> {
    const { frontier, inFlight, jobs } = this.#deps;
    const { request } = candidate;
    switch (decision.kind) {
      case 'end':
        frontier.finish(decision.result.kind === 'skipped' ? frontier.take(queued.subqueue) : this.#take(queued));
        this.#results.push(decision.result);
        return true;
      case 'requeue':
        frontier.finish(frontier.take(queued.subqueue));
        frontier.push(decision.request, decision.putBack ? PUT_BACK : URGENT);
        return true;
      case 'hook':
        inFlight.add(jobs.hook(request, decision.summary), { kind: 'hook', queued: this.#take(queued) });
        return true;
      case 'rerun': {
        const { url, ref: archived, record } = decision;
        this.#openPage(jobs.page(request, url, { archived: record, prior: queued.prior }), request, queued, {
          archived,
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
    const { archive, jobs } = this.#deps;
    const slot = this.#slotFor(queue, request);
    if (!slot) return false;
    const record = archived && (await archive.read(archived));
    // Without its copy, a 304 would leave the step with no page.
    const extras = {
      known: archived && !record ? undefined : known,
      archived: record,
      prior: queued.prior,
      auto,
      slot,
    };
    const job = jobs.page(request, currentUrl(request), extras);
    this.#openPage(job, request, queued, { archived: record && archived, auto, slot });
    onSent?.();
    return true;
  }

  #openPage(job: PageJob, request: CrawlRequest, queued: Queued, { archived, auto, slot }: PageSource): void {
    const config = this.#deps.config();
    const [url, input] = [job.url, config.inputOf(request.options)];
    const open = {
      kind: 'page',
      queued: this.#take(queued),
      request,
      url,
      input,
      config,
      archived,
      auto,
      slot,
    } as const;
    this.#deps.inFlight.add(job, open);
  }

  #fetchRobots({ queue, request }: Candidate, probe: Queued | undefined): boolean {
    const { robots, jobs, inFlight } = this.#deps;
    const slot = this.#slotFor(queue, request);
    if (!slot) return false;
    if (!probe) robots.fetching(queue);
    const job = jobs.robots(slot, request, robots.pace(queue).spacingMs);
    inFlight.add(job, { kind: 'robots', slot, queued: probe && this.#take(probe) });
    return probe !== undefined;
  }

  /** The gate has to know the host's addresses first. */
  #slotFor(queue: HostQueue, request: CrawlRequest): Slot | undefined {
    const { lookups, slots, generation, jobs, inFlight } = this.#deps;
    const lookup = lookups.begin(queue, request);
    if (!lookup) return slots.acquire(queue, request, generation());
    inFlight.add(jobs.lookup(queue.origin, request), lookup);
    return undefined;
  }

  #take({ subqueue, request }: Queued): Queued {
    this.#deps.budget.spend(request);
    return this.#deps.frontier.take(subqueue);
  }
}
