// Each host's robots.txt: when it has to be fetched, and what holds while that fails.
import { HOOK_QUEUE } from '../../frontier/queues.js';
import type { Log } from '../../model/observer.js';
import type { Outcome } from '../../model/outcome.js';
import { hostOf } from '../../model/url-parts.js';
import { type Pace, paceOf } from '../../politeness/gate.js';
import type { RobotsRules } from '../../politeness/robots.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import type { Slot } from '../in-flight.js';
import { neverConnected } from '../outcomes/attempts.js';
import { decideRetry, mayPass } from '../outcomes/retry.js';
import type { HostMonitor } from './monitor.js';
import { RobotsCache } from './robots-cache.js';
import type { HostQueue, HostScheduler } from './scheduler.js';

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly now: () => number;
  readonly log: Log;
  readonly scheduler: HostScheduler;
  readonly monitor: Pick<HostMonitor, 'giveUp'>;
}

export class Robots {
  readonly #deps: Dependencies;
  readonly #cache: RobotsCache;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#cache = new RobotsCache(deps.draft, deps.keys);
  }

  get #obeyed(): boolean {
    return this.#deps.config().settings.robots;
  }

  /** Call this before asking about these queues. */
  async load(queues: readonly HostQueue[]): Promise<void> {
    if (this.#obeyed) await this.#cache.load(queues.map(({ origin }) => origin));
  }

  /** The queue has run empty. In a broad crawl its host seldom comes back, and would only push others out of the cache. */
  release({ name, origin }: HostQueue): void {
    if (this.#deps.scheduler.isBroad && name !== HOOK_QUEUE) this.#cache.drop(origin);
  }

  /** The rules that hold, however old. */
  rules({ origin }: HostQueue): RobotsRules | undefined {
    return this.#obeyed ? this.#cache.rules(origin) : undefined;
  }

  /** The crawl's own pace, slowed by `Crawl-delay`. */
  pace(queue: HostQueue): Pace {
    return paceOf(this.#deps.config().settings, this.rules(queue)?.crawlDelayMs);
  }

  needsFetch({ origin, robots }: HostQueue): boolean {
    return this.#obeyed && !robots?.stale && !this.#cache.isCurrent(origin, this.#deps.now());
  }

  readonly notBefore = ({ robots }: HostQueue): number | undefined => (robots?.fetching ? Infinity : robots?.notBefore);

  fetching(queue: HostQueue): void {
    const { failures = 0, notBefore = 0 } = queue.robots ?? {};
    // By the time of the outcome, the cache may have dropped them.
    const hasRules = this.#cache.rules(queue.origin) !== undefined;
    queue.robots = { fetching: true, failures, notBefore, hasRules, stale: false };
  }

  receive({ queue, takenAt }: Slot, outcome: Outcome): void {
    const { config, now, log, scheduler, monitor } = this.#deps;
    const { origin } = queue;
    const robots = queue.robots!;
    robots.fetching = false;
    if (outcome.kind === 'robots' || (outcome.kind === 'status' && !mayPass(outcome))) {
      this.#cache.save(origin, outcome.kind === 'robots' ? outcome.text : '', now());
      queue.robots = undefined;
      // It keeps its place in line, or the first page would wait for the robots.txt of every other host.
      return scheduler.schedule(queue, Math.min(takenAt, scheduler.nextDueAt));
    }
    if ((outcome.kind !== 'status' && outcome.kind !== 'error') || neverConnected(outcome)) return;

    const decision = decideRetry(outcome, ++robots.failures, {}, config().settings);
    const isPrivate = outcome.kind === 'error' && outcome.error === 'private';
    if (decision.retry) robots.notBefore = scheduler.now + decision.pauseMs;
    else if (isPrivate && !config().scope.mayBePrivate(hostOf(`${origin}/`)))
      monitor.giveUp(queue, { verdict: 'scope', reason: decision.reason });
    else if (robots.hasRules) {
      robots.stale = true;
      const fields = { url: `${origin}/robots.txt`, error: decision.reason };
      log.warn(fields, 'robots.txt is unreachable, so its earlier rules hold');
    } else {
      queue.robots = undefined;
      monitor.giveUp(queue, { verdict: 'failed', reason: `robots.txt is unreachable: ${decision.reason}` });
    }
  }
}
