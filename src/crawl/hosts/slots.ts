// The last step before a request goes out: it waits for its host's turn, and takes a slot at the gate.
import type { Outcome } from '../../model/outcome.js';
import type { CrawlRequest } from '../../model/request.js';
import type { CrawlConfig } from '../config.js';
import type { Arrival, Slot } from '../in-flight.js';
import type { Proxies } from './proxies.js';
import type { Robots } from './robots.js';
import type { HostQueue, HostScheduler } from './scheduler.js';

/** Before when the queue may send nothing, on the gate's clock. `Infinity`: until one of its open requests ends. */
export type Wait = (queue: HostQueue, request: CrawlRequest) => number | undefined;

interface Dependencies {
  readonly waits: readonly Wait[];
  readonly config: () => CrawlConfig;
  readonly scheduler: HostScheduler;
  readonly robots: Pick<Robots, 'pace'>;
  readonly proxies: Pick<Proxies, 'choose'>;
}

/** A visit's next request follows its rest within this time. If none has, the visit is over, and an open connection only takes memory. */
const VISIT_SLACK_MS = 1000;

function isOverload(outcome: Outcome): boolean {
  if (outcome.kind === 'blocked') return true;
  return outcome.kind === 'status'
    ? outcome.status === 429 || outcome.status === 503
    : outcome.kind === 'error' && outcome.error === 'timeout';
}

export class Slots {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Takes a slot, or arranges for the queue to be looked at again. */
  acquire(queue: HostQueue, request: CrawlRequest, generation: number): Slot | undefined {
    const { waits, config, scheduler, robots, proxies } = this.#deps;
    const { now } = scheduler;
    let notBefore = now;
    for (const wait of waits) notBefore = Math.max(notBefore, wait(queue, request) ?? now);
    const claim = scheduler.claimOf(queue);
    const pace = robots.pace(queue);
    const freeAt = notBefore > now ? claim.standBack(notBefore) : claim.tryEnter(pace);
    if (freeAt !== undefined) return void scheduler.schedule(queue, freeAt);
    queue.open++;
    const hasOwnProxy = config().ownProxy(request) !== undefined;
    return {
      queue,
      takenAt: now,
      generation,
      places: claim.places,
      proxy: proxies.choose(queue, request),
      hasOwnProxy,
      keepAliveMs: queue.visitLeft > 0 ? pace.spacingMs + VISIT_SLACK_MS : undefined,
    };
  }

  readonly release = ({ queue, places }: Slot, { outcome, at }: Arrival): void => {
    const { config, scheduler } = this.#deps;
    const { tookMs = 0, sinceMs = 0 } = outcome.timing ?? {};
    const overloadPauseMs = isOverload(outcome) ? config().settings.retryPause : undefined;
    queue.open--;
    queue.claim?.leave({ endedAt: at - sinceMs, tookMs, overloadPauseMs }, places);
    scheduler.schedule(queue, at);
    scheduler.touch(queue);
  };
}
