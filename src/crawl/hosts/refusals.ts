// A host that answers page after page with 403, 5xx or a blocked page. It is slowed, then doubted, and then given up.
//
// A members' area or a broken section gives such a run too, and must cost no other page. So a host is given up only
// when a page that it served before is refused as well, and so are samples from all over its queue.
import type { Frontier } from '../../frontier/frontier.js';
import { isPageRequest, URGENT } from '../../frontier/queues.js';
import { BoundedMap } from '../../model/bounded-map.js';
import { LIMITS } from '../../model/limits.js';
import type { Log } from '../../model/observer.js';
import type { Outcome } from '../../model/outcome.js';
import { type CrawlRequest, currentUrl } from '../../model/request.js';
import { formatDuration } from '../../model/units.js';
import { originOf, pathOf } from '../../model/url-parts.js';
import type { CrawlConfig } from '../config.js';
import type { Check } from '../dispatch/check.js';
import { describeOutcome } from '../outcomes/attempts.js';
import type { Listener } from '../outcomes/rule.js';
import type { HostMonitor } from './monitor.js';
import type { HostQueue } from './scheduler.js';

interface Doubt {
  /** How many requests are put back between two samples, and how many still are before the next. */
  readonly stride: number;
  toPutBack: number;
  samples: number;
  /** The request that is to be sent out of turn, as it is the first of its section. */
  extra?: string;
}

/** Refusals with no other answer between them. */
interface Run {
  pages: number;
  last: string;
  notBefore: number;
  /** At so many pages, the host is asked for one that it has served. */
  checkAt: number;
  /** The first folders of the paths that were refused. */
  readonly sections: Set<string>;
  doubt?: Doubt;
}

interface Dependencies {
  readonly config: () => CrawlConfig;
  /** The gate's. */
  readonly clock: () => number;
  readonly log: Log;
  readonly frontier: Pick<Frontier, 'topSubqueue' | 'sizeOf'>;
  readonly monitor: Pick<HostMonitor, 'giveUp' | 'probe'>;
}

const RUN = LIMITS.refusalRun.value;
const SAMPLES = LIMITS.refusalSamples.value;
const MOST_RUNS = 10_000;
const MOST_SECTIONS = 2 * RUN;
const LONGEST_STRIDE = 2000;
const MOST_PAGES_BETWEEN_CHECKS = 100;
/** In `retryPause`s. A host that has served a page is likelier to recover, so it is waited for longer. */
const LONGEST_PAUSE = { served: 32, never: 4 };

/** `undefined` for an outcome that says nothing either way. A host that names a time to come back is only held. */
function isRefusal(outcome: Outcome): boolean | undefined {
  if (outcome.kind === 'page' || outcome.kind === 'unchanged' || outcome.kind === 'robots') return false;
  if ((outcome.kind !== 'status' && outcome.kind !== 'blocked') || outcome.retryAfterMs) return undefined;
  if (outcome.kind === 'blocked' || outcome.status === 403 || outcome.status >= 500) return true;
  return outcome.status === 408 || outcome.status === 429 ? undefined : false;
}

const sectionOf = (request: CrawlRequest): string =>
  /^\/[^/?]*\//.exec(pathOf(currentUrl(request)))?.[0].replace(/\d+/g, '0') ?? '/';

/** A probe can ask for it again, and would get the same answer. */
function isPlain({ hop, options }: CrawlRequest): boolean {
  const { method, headers, cookies, role, action } = hop?.options ?? options;
  return (method ?? headers ?? cookies ?? action) === undefined && role !== 'download';
}

export class Refusals {
  readonly #deps: Dependencies;
  readonly #runs = new BoundedMap<string, Run>(MOST_RUNS);

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** The hosts that are slowed and still have requests, each with its last answer. */
  get slowed(): { readonly origin: string; readonly last: string }[] {
    const slowed = [];
    for (const [origin, { pages, last }] of this.#runs)
      if (pages >= RUN && this.#deps.frontier.topSubqueue(origin)) slowed.push({ origin, last });
    return slowed;
  }

  /** A slowed host gets one request at a time. */
  readonly notBefore = ({ origin, open }: HostQueue): number | undefined => {
    const run = this.#runs.get(origin);
    if (!run || run.pages < RUN) return undefined;
    return open > 0 ? Infinity : run.notBefore;
  };

  /** While a host is doubted, the requests between two samples go to the back of its queue. So do retries, which would be wasted now. */
  readonly check: Check = ({ queue, request }) => {
    const run = this.#runs.get(queue.origin);
    const doubt = run?.doubt;
    if (!doubt || !isPageRequest(request) || request.id === doubt.extra) return undefined;
    const isRetry = request.failures && this.#deps.frontier.topSubqueue(queue.name)?.priority === URGENT;
    if (!isRetry) {
      if (doubt.toPutBack === 0 || request.hop) return undefined;
      if (run.sections.size < MOST_SECTIONS && !run.sections.has(sectionOf(request))) {
        doubt.extra = request.id;
        return undefined;
      }
      doubt.toPutBack--;
    }
    return { kind: 'requeue', request, putBack: true };
  };

  readonly listener: Listener = ({ queue, takenAt }, { outcome }, request) => {
    const refused = isRefusal(outcome);
    if (refused === undefined || !request) return;
    if (request.probe) return this.#probed(queue, refused);
    if (!isPageRequest(request)) return;
    if (refused) return this.#refused(queue, request, describeOutcome(outcome), takenAt);
    const isServed = outcome.kind === 'unchanged' || (outcome.kind === 'page' && outcome.response.status < 300);
    if (isServed && isPlain(request)) queue.served = currentUrl(request);
    if (this.#runs.size === 0) return;
    if (this.#runs.get(queue.origin)?.doubt) this.#deps.log.info({ host: queue.origin }, 'The host answers again.');
    this.#runs.delete(queue.origin);
  };

  reset(): void {
    this.#runs.clear();
  }

  #refused(queue: HostQueue, request: CrawlRequest, answer: string, takenAt: number): void {
    const { config, clock, log, monitor } = this.#deps;
    const { origin } = queue;
    const run = this.#runs.get(origin) ?? { pages: 0, last: '', notBefore: 0, checkAt: RUN, sections: new Set() };
    this.#runs.set(origin, run);
    // It was open already when the host was slowed, so it is no sample.
    const isEarly = takenAt < run.notBefore;
    run.last = answer;
    if (run.sections.size < MOST_SECTIONS) run.sections.add(sectionOf(request));
    // One broken page is one, however often it is tried.
    if (!request.failures && ++run.pages === RUN)
      log.warn({ host: origin, error: answer }, `The host has refused ${RUN} pages in a row, so it is slowed.`);
    if (run.pages < RUN) return;

    const { retryPause, retries } = config().settings;
    const served = this.#servedPage(queue, request);
    const { doubt } = run;
    run.notBefore = Math.max(run.notBefore, clock() + retryPause / 4);
    if (!doubt) {
      if (run.pages < run.checkAt) return;
      run.checkAt = run.pages + Math.min(run.pages, MOST_PAGES_BETWEEN_CHECKS);
      return served === undefined ? this.#doubt(queue, run) : monitor.probe(origin, served);
    }
    if (isEarly || request.id === doubt.extra) return void (doubt.extra = undefined);
    // Whoever sets many retries wants a long outage sat out.
    if (++doubt.samples >= Math.max(SAMPLES, retries + 1)) return this.#giveUp(queue, run);
    doubt.toPutBack = doubt.stride;
    const longest = Math.max(served === undefined ? LONGEST_PAUSE.never : LONGEST_PAUSE.served, 2 ** retries);
    run.notBefore = clock() + Math.min(retryPause * Math.min(2 ** doubt.samples, longest), LIMITS.hostHold.value);
    // It shows a recovery even if the samples are of pages that stay refused.
    if (served !== undefined) monitor.probe(origin, served);
  }

  #probed(queue: HostQueue, refused: boolean): void {
    const run = this.#runs.get(queue.origin);
    if (!run || run.pages < RUN) return;
    if (!refused) run.doubt = undefined;
    else if (!run.doubt) this.#doubt(queue, run);
  }

  #doubt({ name }: HostQueue, run: Run): void {
    const waiting = this.#deps.frontier.sizeOf(name);
    const stride = Math.min(Math.max(Math.floor(waiting / SAMPLES) - 1, 0), LONGEST_STRIDE);
    run.doubt = { stride, toPutBack: stride, samples: 0 };
  }

  #giveUp(queue: HostQueue, { last }: Run): void {
    const { log, monitor } = this.#deps;
    this.#runs.delete(queue.origin);
    monitor.giveUp(queue, { verdict: 'failed', reason: `${last} (the host refused every page, and was given up)` });
    const time = formatDuration(LIMITS.hostGivenUp.value);
    const message = `The host refuses every page, so it is given up for ${time}. Its requests fail, and their rows are kept.`;
    log.warn({ host: queue.origin, error: last }, message);
  }

  /** After a restart none is remembered, but the page that linked the request was served too. */
  #servedPage({ origin, served }: HostQueue, { referrer }: CrawlRequest): string | undefined {
    const { scope } = this.#deps.config();
    const isSafe = (url: string | undefined): boolean =>
      url !== undefined && originOf(url) === origin && !scope.judgeAction(url, { step: '' });
    return [served, referrer?.url].find(isSafe);
  }
}
