// Fetches a trial's page with a crawl's own fetcher, so the same checks and rules apply. Nothing is stored or retried.
import { setTimeout as sleep } from 'node:timers/promises';
import { runAlone, type RunJob, TRIES_WHEN_LOST } from '../bundle/describe.js';
import { Jar } from '../cookies/jar.js';
import type { CrawlConfig } from '../crawl/config.js';
import { Jobs } from '../crawl/dispatch/jobs.js';
import { Fetcher } from '../crawl/fetcher.js';
import { InFlight, type OpenLookup, type OpenRequest } from '../crawl/in-flight.js';
import type { Session } from '../crawl/login/session.js';
import { describeOutcome } from '../crawl/outcomes/attempts.js';
import { mayPass } from '../crawl/outcomes/retry.js';
import { Frontier } from '../frontier/frontier.js';
import type { Store } from '../model/backend.js';
import { OperationError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { Outcome } from '../model/outcome.js';
import { type CrawlRequest, currentUrl, isLoginStep } from '../model/request.js';
import { formatDuration } from '../model/units.js';
import { Capacity } from '../politeness/capacity.js';
import type { HostGate } from '../politeness/gate.js';
import { Draft } from '../store/draft.js';
import { type CrawlKeys, keysOfCrawl } from '../store/keys.js';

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

/** A trial tries nothing again, so it ends at its page's outcome or at the first failure on the way there. */
function endsTrial(job: OpenRequest, outcome: Outcome): boolean {
  if (outcome.kind === 'lost' || outcome.kind === 'redirect') return false;
  if (job.kind === 'robots') return outcome.kind === 'error' || (outcome.kind === 'status' && mayPass(outcome));
  return outcome.kind !== 'page' || !isLoginStep(job.queued.request.options.step);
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
    ).page(request, request.url, { archived: record });
  const outcome = await runAlone(run, jobFor);
  return { hops: [request.url], outcome, error: errorOf(outcome) };
}

/** What the pages of one visit share: robots.txt, cookies, the login and the pace. None of it is ever committed. */
export interface Visit {
  readonly store: Store;
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly jar: Jar;
  lastResponseAt: number;
}

/** With the store of the config's crawl, the visit starts from what that crawl knows. */
export async function beginVisit(config: CrawlConfig, store = NO_STORE): Promise<Visit> {
  const keys = keysOfCrawl(config.definition.name);
  const jar = await Jar.load(store, keys, config.settings.cookieFile);
  return { store, draft: new Draft(store), keys, jar, lastResponseAt: -Infinity };
}

/** Pages of one `visit` are fetched one after another. */
export async function fetchPage(
  config: CrawlConfig,
  page: CrawlRequest,
  run: RunJob,
  gate: HostGate,
  visit?: Visit,
): Promise<Fetched> {
  visit ??= await beginVisit(config);
  const { store, draft, keys, jar } = visit;
  const stored = await draft.getJson<Session>(keys.login);
  const session = stored?.pending === 0 ? { ...stored, strikes: 0 } : undefined;
  const frontier = await Frontier.load(NO_STORE, new Draft(NO_STORE), KEYS, {});
  const inFlight = new InFlight(new Capacity(1).join(ignore));
  let woken = new AbortController();
  const fetcher = new Fetcher(
    { session, spent: 0, lastResponseAgoMs: gate.clock() - visit.lastResponseAt },
    {
      ...{ draft, keys, jar, frontier, inFlight, gate },
      config: () => config,
      round: () => ({ number: 1, replay: false, healthy: false }),
      now: () => Date.now(),
      log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
      observer: { request: ignore, response: ignore },
      archive: {
        has: () => false,
        read: () => Promise.resolve(undefined),
        append: () => ({ file: '', offset: 0, length: 0 }),
      },
      admission: { offer: () => Promise.resolve(), leastDepth: ({ depth }) => depth, scopeMayHaveChanged: ignore },
      tally: { countOverBudget: ignore },
      autoRefresh: { spares: () => Promise.resolve(undefined) },
      hasRead: () => false,
      redesignAt: () => 0,
      startUrlsRead: () => true,
      nudge: () => woken.abort(),
      // One failed login is all that a trial may cost the account.
      loginTries: 1,
      onLoginFailure(why) {
        throw new OperationError(`the login failed: ${why}`);
      },
    },
  );

  let hops = [config.definition.outline.loginUrl ?? page.url];
  const reach = (request: CrawlRequest): void =>
    void (hops = [...hops.slice(0, request.hop?.count ?? 0), currentUrl(request)]);
  const failure = (error: string, outcome?: Outcome): Fetched => ({
    hops,
    outcome,
    error: fetcher.loggingIn ? `the login failed: ${error}` : error,
  });
  frontier.push(page);
  try {
    await fetcher.restoreHolds(store);
    for (let lost = 0; lost < TRIES_WHEN_LOST;) {
      woken = new AbortController();
      const [unsent] = await fetcher.dispatch();
      if (unsent) reach(unsent.request);
      if (unsent?.kind === 'failed') return failure(unsent.error);
      if (unsent?.kind === 'skipped') return failure(`it is refused: ${unsent.skip.reason}`);
      const [job] = inFlight.takeJobs();
      if (!job) {
        const waitMs = Math.min(fetcher.nextHostIn, fetcher.nextRetryIn);
        if (waitMs < Infinity && waitMs > config.settings.timeout)
          return failure(
            `its host may not be asked for another ${formatDuration(Math.ceil(waitMs / 1000) * 1000)}, by Retry-After, Crawl-delay or delay`,
          );
        await sleep(Math.max(1, Math.min(waitMs, LIMITS.hostHold.value)), undefined, { signal: woken.signal }).catch(
          ignore,
        );
        continue;
      }
      const outcome = await run(job);
      const open = inFlight.complete(job.attempt) as OpenRequest | OpenLookup;
      const arrival = { outcome, at: (visit.lastResponseAt = gate.clock()) };
      if (open.kind === 'page') reach(open.request);
      const ends = open.kind !== 'lookup' && endsTrial(open, outcome);
      if (ends && !fetcher.isSetAside(open, outcome) && !fetcher.triesAnotherProxy(open, outcome)) {
        fetcher.discard(open, arrival);
        if (outcome.cookies && page.options.cookies !== false) jar.accept(outcome.cookies);
        if (job.kind === 'robots') return failure(`${job.url} is unreachable: ${describeOutcome(outcome)}`);
        const error = errorOf(outcome);
        return error === null ? { hops, outcome, error } : failure(error, outcome);
      }
      lost = outcome.kind === 'lost' ? lost + 1 : 0;
      const result = fetcher.receive(open, arrival);
      if (result?.kind === 'failed') return failure(result.error);
    }
    return failure(`its thread or worker went away ${TRIES_WHEN_LOST} times in a row`);
  } catch (error) {
    if (!(error instanceof OperationError)) throw error;
    return { hops, error: error.message };
  } finally {
    fetcher.save();
    fetcher.withdraw();
  }
}
