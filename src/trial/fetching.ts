// Fetches a trial's page with a crawl's own fetcher, so the same checks and rules apply. Nothing is stored or retried.
import { setTimeout as sleep } from 'node:timers/promises';
import { runAlone, type RunJob } from '../bundle/describe.js';
import { Jar } from '../cookies/jar.js';
import type { CrawlConfig } from '../crawl/config.js';
import { Jobs } from '../crawl/dispatch/jobs.js';
import { Fetcher } from '../crawl/fetcher.js';
import { InFlight } from '../crawl/in-flight.js';
import { describeOutcome } from '../crawl/outcomes/attempts.js';
import { Frontier } from '../frontier/frontier.js';
import type { Store } from '../model/backend.js';
import { OperationError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { Outcome } from '../model/outcome.js';
import { type CrawlRequest, currentUrl, isLoginStep } from '../model/request.js';
import { Capacity } from '../politeness/capacity.js';
import type { HostGate } from '../politeness/gate.js';
import { Draft } from '../store/draft.js';
import { keysOfCrawl } from '../store/keys.js';

export interface Fetched {
  /** The first URL, and each that a redirect led to. */
  readonly hops: readonly string[];
  /** Of the last of them, unless a check kept it from being sent. */
  readonly outcome?: Outcome;
  readonly error: string | null;
}

const NO_STORE: Store = {
  batch: () => Promise.resolve(),
  getMany: (keys) => Promise.resolve(keys.map(() => undefined)),
  range: () => Promise.resolve([]),
};
const KEYS = keysOfCrawl('trial');
const ignore = (): undefined => undefined;

function errorOf(outcome: Outcome): string | null {
  if (outcome.kind === 'page') return null;
  return outcome.kind === 'expired'
    ? 'login.expired is true of the page, so the login did not work'
    : describeOutcome(outcome);
}

/** Runs the step on a page that is at hand, with no network. */
export async function readSaved(
  config: CrawlConfig,
  request: CrawlRequest,
  record: Uint8Array,
  run: RunJob,
): Promise<Fetched> {
  const jar = await Jar.load(NO_STORE, KEYS, config.settings.cookieFile);
  const jobFor = (attempt: string) =>
    new Jobs(
      () => config,
      jar,
      () => attempt,
    ).page(request, request.url, undefined, record);
  const outcome = await runAlone(run, jobFor);
  return { hops: [request.url], outcome, error: errorOf(outcome) };
}

export async function fetchPage(
  config: CrawlConfig,
  page: CrawlRequest,
  run: RunJob,
  gate: HostGate,
): Promise<Fetched> {
  const draft = new Draft(NO_STORE);
  const frontier = await Frontier.load(NO_STORE, draft, KEYS, {});
  const inFlight = new InFlight(new Capacity(1).join(ignore));
  let woken = new AbortController();
  const fetcher = new Fetcher(
    { spent: 0, lastResponseAgoMs: Infinity },
    {
      ...{ draft, frontier, inFlight, gate },
      keys: KEYS,
      config: () => config,
      round: () => ({ number: 1, replay: false }),
      now: () => Date.now(),
      log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
      observer: { request: ignore, response: ignore },
      jar: await Jar.load(NO_STORE, KEYS, config.settings.cookieFile),
      archive: {
        has: () => false,
        read: () => Promise.resolve(undefined),
        append: () => ({ file: '', offset: 0, length: 0 }),
      },
      admission: { offer: () => Promise.resolve(), leastDepth: ({ depth }) => depth, scopeMayHaveChanged: ignore },
      hasRead: () => false,
      startUrlsRead: () => true,
      nudge: () => woken.abort(),
      onLoginFailure(why) {
        throw new OperationError(`the login failed: ${why}`);
      },
    },
  );

  let hops: string[] = [];
  const reach = (request: CrawlRequest): string[] =>
    (hops = [...hops.slice(0, request.hop?.count ?? 0), currentUrl(request)]);
  frontier.push(page);
  try {
    for (;;) {
      woken = new AbortController();
      const [unsent] = await fetcher.dispatch();
      if (unsent?.kind === 'failed') return { hops: reach(unsent.request), error: unsent.error };
      if (unsent?.kind === 'skipped')
        return { hops: reach(unsent.request), error: `it is refused: ${unsent.skip.reason}` };
      if (fetcher.networkDown) throw new OperationError('the network seems to be down');
      const [job] = inFlight.takeJobs();
      if (!job) {
        const waitMs = Math.min(fetcher.nextHostIn, fetcher.nextRetryIn, LIMITS.hostHold.value);
        await sleep(Math.max(1, waitMs), undefined, { signal: woken.signal }).catch(ignore);
        continue;
      }
      const outcome = await run(job);
      const open = inFlight.complete(job.attempt)!;
      const arrival = { outcome, at: gate.clock() };
      if (open.kind === 'start') continue;
      if (open.kind === 'page') {
        reach(open.request);
        const isLogin = isLoginStep(open.request.options.step);
        const goesOn = outcome.kind === 'redirect' || outcome.kind === 'lost' || (isLogin && outcome.kind === 'page');
        // One failed login is all that a trial may cost the account.
        if (!goesOn) {
          fetcher.discard(open, arrival);
          return { hops, outcome, error: isLogin ? `the login failed: ${errorOf(outcome)}` : errorOf(outcome) };
        }
      }
      const result = fetcher.receive(open, arrival);
      if (result?.kind === 'failed') return { hops, error: result.error };
    }
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    return { hops: hops.length > 0 ? hops : [page.url], error: error.message };
  } finally {
    fetcher.withdraw();
  }
}
