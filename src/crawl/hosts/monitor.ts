// Tells `HostHealth` how each request went, and applies what that concludes: waits, probes, and hosts that are given up.
import type { Frontier } from '../../frontier/frontier.js';
import { URGENT } from '../../frontier/queues.js';
import type { Queued } from '../../frontier/subqueue.js';
import { digest } from '../../model/identity.js';
import { LIMITS } from '../../model/limits.js';
import type { Log } from '../../model/observer.js';
import { formatDuration } from '../../model/units.js';
import { hostOf } from '../../model/url-parts.js';
import type { CrawlConfig } from '../config.js';
import { type Check, end, skipped } from '../dispatch/check.js';
import type { Slot } from '../in-flight.js';
import { neverConnected, triesOf } from '../outcomes/attempts.js';
import type { Listener } from '../outcomes/rule.js';
import { type Closure, HostHealth } from './health.js';
import type { HostQueue } from './scheduler.js';

interface Dependencies {
  readonly config: () => CrawlConfig;
  /** The gate's. */
  readonly clock: () => number;
  readonly log: Log;
  readonly frontier: Pick<Frontier, 'push' | 'finish' | 'topSubqueue' | 'has'>;
}

export class HostMonitor {
  readonly #deps: Dependencies;
  readonly #health = new HostHealth(
    (origin) => this.probe(origin),
    (origin) => this.#deps.frontier.has(origin),
  );
  readonly #probing = new Set<string>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  get networkDown(): boolean {
    return this.#health.outage !== undefined;
  }

  get givenUp(): number {
    return this.#health.closed(this.#deps.clock());
  }

  /** A probe only learns whether the network or a host is up, so no other check applies to it. */
  readonly probeCheck: Check = ({ request }) => request.probe && { kind: 'probe' };

  /** The requests of a host that was given up end without being sent. */
  readonly check: Check = (candidate) => {
    const { queue, request, prior } = candidate;
    const closure = this.#health.closure(queue.origin, this.#deps.clock());
    if (!closure) return undefined;
    const { verdict, reason } = closure;
    if (verdict === 'failed')
      return end({ kind: 'failed', request, prior, error: reason, tries: triesOf(request), outage: true });
    const allowedSince = this.#deps.config().scope.mayBePrivate(hostOf(`${queue.origin}/`));
    return allowedSince ? undefined : skipped(candidate, { verdict, reason });
  };

  /** A host that doesn't answer gets one request at a time, with growing pauses. */
  readonly notBefore = ({ origin, open }: HostQueue): number | undefined => {
    const notBefore = this.#health.notBefore(origin);
    return notBefore !== undefined && open > 0 ? Infinity : notBefore;
  };

  readonly listener: Listener = ({ queue, takenAt }, { outcome, at }, request) => {
    const wasDown = this.networkDown;
    const error = outcome.kind === 'error' ? outcome : undefined;
    if (error?.atProxy && error.error !== 'offline') return;
    if (error && (neverConnected(error) || error.error === 'timeout')) {
      // Further tries of a page that hangs say nothing new of its host, and robots.txt has its own count.
      if (error.error === 'timeout' && (!request || request.failures)) return;
      const { settings } = this.#deps.config();
      const retries = request?.probe ? Infinity : (request?.options.retries ?? settings.retries);
      const { message, resolverFails } = error;
      const failure = {
        error: error.error,
        message,
        resolverFails,
        startedAt: takenAt,
        retries,
        hasAnswered: queue.answered,
      };
      this.#health.unanswered(queue.origin, failure, settings, this.#deps.clock());
      if (!wasDown) this.#logOutage();
    } else if (outcome.timing && error?.error !== 'private') {
      queue.answered = true;
      this.#health.answered(queue.origin, at);
      if (wasDown) this.#deps.log.info({}, 'The network is back, so the crawl goes on.');
    }
  };

  giveUp({ origin }: HostQueue, closure: Closure): void {
    this.#health.close(origin, closure, this.#deps.clock());
  }

  probed({ origin }: HostQueue, probe: Queued): void {
    this.#probing.delete(origin);
    this.#deps.frontier.finish(probe);
  }

  /** How long a request that has timed out stands back, so that others that wait can show whether the whole host hangs. */
  timeToJudge({ queue, takenAt }: Slot): number {
    const { frontier, config, clock } = this.#deps;
    const tries = config().settings.retries + LIMITS.hostPatience.value;
    const subqueue = frontier.topSubqueue(queue.name);
    return subqueue && subqueue.count - subqueue.open.length > tries ? tries * (clock() - takenAt) : 0;
  }

  /** Gives every host a new chance. */
  reset(): void {
    this.#health.reset();
    this.#probing.clear();
  }

  #logOutage(): void {
    const { outage } = this.#health;
    if (!outage) return;
    const message = `The network seems to be down. The crawl waits for it for up to ${formatDuration(outage.waitMs)}.`;
    this.#deps.log.warn({ error: outage.cause }, message);
  }

  /** The listeners hear how it went. */
  probe(origin: string, url = `${origin}/robots.txt`): void {
    if (this.#probing.has(origin)) return;
    this.#probing.add(origin);
    this.#deps.frontier.push(
      { id: digest(`probe ${origin}`), url, options: { step: '' }, depth: 0, probe: true },
      URGENT,
    );
  }
}
