// Asks the rules about each outcome, and carries out the first disposition.
import type { Frontier } from '../../frontier/frontier.js';
import type { Queued } from '../../frontier/subqueue.js';
import { OperationError } from '../../model/errors.js';
import type { CrawlObserver } from '../../model/observer.js';
import type { Outcome } from '../../model/outcome.js';
import type { CrawlRequest } from '../../model/request.js';
import type { HostMonitor } from '../hosts/monitor.js';
import type { Robots } from '../hosts/robots.js';
import type { Arrival, OpenPage, OpenRequest } from '../in-flight.js';
import type { PageResult } from '../result.js';
import { withAttempt } from './attempts.js';
import { type Disposition, done, type Listener, type Rule } from './rule.js';
import type { StandIns } from './stand-ins.js';

interface Dependencies {
  readonly listeners: readonly Listener[];
  readonly standIns: StandIns;
  readonly rules: readonly Rule[];
  /** The page is to be rendered. Before their scripts have run, the pages of an app all look the same. */
  readonly isSetAside: (job: OpenPage, outcome: Outcome) => boolean;
  readonly now: () => number;
  readonly observer: Pick<CrawlObserver, 'request' | 'response'>;
  readonly frontier: Pick<Frontier, 'again' | 'againLast' | 'finish'>;
  readonly robots: Pick<Robots, 'receive'>;
  readonly monitor: Pick<HostMonitor, 'probed'>;
}

function disposeOfHook(request: CrawlRequest, outcome: Outcome): Disposition {
  if (outcome.kind === 'hook') return done({ kind: 'hook', request, output: outcome.output });
  return outcome.kind === 'error' ? done({ kind: 'hook', request, error: outcome.message }) : { kind: 'lost', request };
}

export class Receiver {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Gives the request's result, unless it goes on. */
  receive(job: OpenRequest, arrival: Arrival): PageResult | undefined {
    const { listeners, observer, robots, monitor, standIns } = this.#deps;
    const { outcome: given } = arrival;
    const outcome = job.kind === 'page' && !this.#deps.isSetAside(job, given) ? standIns.screen(job, given) : given;
    if (job.slot) {
      const heard = outcome && outcome !== given ? { outcome, at: arrival.at } : arrival;
      for (const listener of listeners) listener(job.slot, heard, job.queued?.request);
      if (given.timing) observer.response(given.timing.tookMs / 1000, given.kind === 'page' ? given.response.bytes : 0);
    }
    if (!outcome) return undefined;
    if (outcome.kind === 'error' && outcome.error === 'setup') throw new OperationError(outcome.message);
    if (job.kind === 'robots')
      return void (job.queued ? monitor.probed(job.slot.queue, job.queued) : robots.receive(job.slot, outcome));
    return this.#carryOut(
      job.queued,
      job.kind === 'hook' ? disposeOfHook(job.queued.request, outcome) : this.#dispose(job, outcome),
    );
  }

  /** Deals with the outcomes that had to wait and no longer do: with `all`, every one. */
  receiveDeferred(all: boolean): PageResult[] {
    return this.#deps.standIns
      .take(all)
      .flatMap(({ job, outcome }) => this.#carryOut(job.queued, this.#dispose(job, outcome)) ?? []);
  }

  #carryOut(queued: Queued, disposition: Disposition): PageResult | undefined {
    const { observer, frontier } = this.#deps;
    if (disposition.kind === 'done') {
      frontier.finish(queued);
      return disposition.result;
    }
    const { kind, request } = disposition;
    if (kind !== 'lost') observer.request(request.options.step, kind === 'retry' ? 'retried' : 'redirected');
    if (kind === 'lost' && disposition.last) frontier.againLast(queued, request);
    else frontier.again(queued, request, kind === 'retry' ? disposition.dueAt : undefined);
    return undefined;
  }

  #dispose(job: OpenPage, outcome: Outcome): Disposition {
    const request = withAttempt(job.request, job.url, outcome, this.#deps.now());
    const answer = { job, outcome, request, prior: job.queued.prior };
    for (const rule of this.#deps.rules) {
      const disposition = rule(answer);
      if (disposition) return disposition;
    }
    throw new Error(`A page job ended as "${outcome.kind}".`);
  }
}
