// The crawl's one login, shared by all threads and machines. Each new login is a generation; what a job of an older
// generation says of cookies or of expiry is out of date.
import type { Jar } from '../../cookies/jar.js';
import type { Frontier } from '../../frontier/frontier.js';
import { HOOK_QUEUE, isLoginQueue } from '../../frontier/queues.js';
import { OperationError } from '../../model/errors.js';
import { digest } from '../../model/identity.js';
import { LIMITS } from '../../model/limits.js';
import { LinkReader } from '../../model/links.js';
import type { Log } from '../../model/observer.js';
import { referrersBelow } from '../../model/referrer.js';
import { type CrawlRequest, currentUrl, LOGIN_REPLY_STEP, LOGIN_STEP, LOGIN_TEST_STEP } from '../../model/request.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import type { Check, QueueFilter } from '../dispatch/check.js';
import { type Answer, type Disposition, failed, type Listener, type Rule } from '../outcomes/rule.js';
import type { PageResult, ReadResult } from '../result.js';
import type { Round } from '../state.js';

export interface Session {
  generation: number;
  /** The digest of the login's URL and the params that it was made with. Empty when a login is needed. */
  credentials: string;
  /** Requests of the login that haven't ended. */
  pending: number;
  /** Why the login under way has failed. */
  refusal: string | null;
  /** Logins in a row that were refused or brought no page. */
  strikes: number;
  /** The last generation in which a page was read. */
  provenIn: number;
  /** Why this login may not have worked, though it wasn't refused. */
  doubt?: string;
  /** The site's reply to it has given a new cookie. */
  gotCookie?: boolean;
  /** It was made while the last one may still have been good. */
  renewal?: boolean;
  /** A page to ask for once the login's own requests have ended. */
  test?: CrawlRequest;
  /** That page was read. */
  tested?: boolean;
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Pick<Round, 'replay'>;
  readonly log: Log;
  readonly frontier: Pick<Frontier, 'push' | 'size'>;
  readonly jar: Pick<Jar, 'accept' | 'header'>;
  /** The round has read a page. */
  readonly hasRead: () => boolean;
  /** The requests that waited for a login may go on. */
  readonly onEnd: () => void;
  /** Logins in a row that may be refused or bring no page. */
  readonly tries: number;
  /** It has failed so often that the account is at risk. */
  readonly onFailure: (why: string) => void;
}

/** A refusal is the surer sign of a wrong password, so fewer of them stop the crawl. */
const REFUSAL_STRIKES = 2;

export const fromTheStart = (request: CrawlRequest): CrawlRequest => ({
  ...request,
  hop: undefined,
  generation: undefined,
});

function reasonOf(result: PageResult): string {
  if (result.kind === 'failed') return result.error;
  if (result.kind === 'skipped') return result.skip.reason;
  return result.kind === 'gone' ? `status ${result.status}` : result.kind;
}

const FORM_AGAIN = 'the site showed the login form again, as it does for a wrong user name or password';

const withoutQuery = (url: string): string => url.split('?', 1)[0]!;

/** Other pages of a site may have a login form too, so this counts only where the form was, or was sent to. */
function showsFormAgain({ request, output }: ReadResult, loginUrl: string): boolean {
  if (!output.reports?.includes('login form')) return false;
  return [request.url, loginUrl].map(withoutQuery).includes(withoutQuery(currentUrl(request)));
}

export class Login {
  readonly #deps: Dependencies;
  readonly #session: Session;
  #saved: string;

  constructor(stored: Session | undefined, deps: Dependencies) {
    this.#session = stored ?? { generation: 0, credentials: '', pending: 0, refusal: null, strikes: 0, provenIn: -1 };
    this.#deps = deps;
    this.#saved = JSON.stringify(this.#session);
  }

  get generation(): number {
    return this.#session.generation;
  }

  get underWay(): boolean {
    return this.#session.pending > 0;
  }

  get doubt(): string | undefined {
    return this.#session.doubt;
  }

  get tested(): boolean {
    return this.#session.tested === true;
  }

  /** It is the latest login, and is not known to have ended. */
  isCurrent(generation: number): boolean {
    return generation === this.generation && this.#session.credentials !== '';
  }

  /** While it is under way, all other pages wait. */
  readonly lets: QueueFilter = ({ queue, head }) =>
    !this.underWay || queue === HOOK_QUEUE || isLoginQueue(queue) || head[0]?.request.probe === true;

  /** A request that was redirected under an earlier login, perhaps to the login page, starts over. */
  readonly check: Check = ({ request }) =>
    (request.generation ?? Infinity) < this.generation
      ? { kind: 'requeue', request: fromTheStart(request) }
      : undefined;

  /** Cookies from an earlier login would undo this one's. */
  readonly listener: Listener = ({ generation }, { outcome: { cookies } }, request) => {
    if (!cookies || generation !== this.generation || request?.options.cookies === false) return;
    const { jar } = this.#deps;
    if (request?.options.step !== LOGIN_REPLY_STEP) return jar.accept(cookies);
    const held = (): string[] => cookies.flatMap(({ url }) => jar.header(url)?.split('; ') ?? []);
    const before = held();
    jar.accept(cookies);
    this.#session.gotCookie ||= held().some((cookie) => !before.includes(cookie));
  };

  readonly rule: Rule = (answer) => {
    const { job, outcome, request } = answer;
    const generation = request.generation ?? job.slot?.generation;
    if (outcome.kind === 'expired' && request.options.step === LOGIN_TEST_STEP) {
      this.#session.refusal ??= `after logging in, login.expired is true of ${request.url}`;
      return failed(answer, this.#session.refusal);
    }
    if (outcome.kind === 'expired') return this.#expired(answer, generation);
    const isRead =
      outcome.kind === 'unchanged' || (outcome.kind === 'page' && this.#deps.config().step(request.options.step));
    if (isRead && generation === this.generation) Object.assign(this.#session, { provenIn: generation, strikes: 0 });
    return undefined;
  };

  /** Call this before any page is sent. */
  beginIfNeeded(): void {
    const { config, round, frontier } = this.#deps;
    if (config().definition.outline.loginUrl === undefined || round().replay || this.underWay || frontier.size === 0)
      return;
    if (this.#session.credentials !== this.#credentials) this.#begin(false);
  }

  /** Logs in again, though the session may still be good. `page` was read before, and must be readable afterwards. */
  renew(page: CrawlRequest | undefined): void {
    this.#begin(true);
    if (!page) return;
    const options = { ...page.options, step: LOGIN_TEST_STEP, role: undefined, data: undefined };
    this.#session.test = {
      id: digest(`login test ${this.generation}`),
      url: page.url,
      options,
      depth: 0,
      referrer: page.referrer,
    };
  }

  /** No login has brought a page, and this one is no better. */
  giveUp(request: CrawlRequest): Disposition {
    this.#countFailure(this.#deps.tries, `after logging in, login.expired is still true of ${request.url}`);
    return { kind: 'lost', request: fromTheStart(request) };
  }

  /** One of the login's own requests has ended. */
  ended(result: PageResult): void {
    const { config, onEnd } = this.#deps;
    const session = this.#session;
    const { url, options } = result.request;
    // No password has been sent, so trying again endangers no account. As a crash, `serve` does that with growing pauses.
    if (result.kind === 'failed' && result.outage && options.step === LOGIN_STEP && !config().renders(options))
      throw new OperationError(`The login page ${url} can't be fetched: ${result.error}.`);
    if (result.kind === 'read') this.#read(result);
    // No password has been sent. Some sites show the form only with their cookies, and others only without.
    else if (options.step === LOGIN_STEP && this.#maySwitchCookies(result.request))
      this.#send({ id: result.request.id, url, options, depth: 0, anonymous: session.renewal ? undefined : true });
    else if (session.renewal && options.step !== LOGIN_REPLY_STEP) session.doubt ??= `${url}: ${reasonOf(result)}`;
    else session.refusal ??= `${url}: ${reasonOf(result)}`;
    if (--session.pending > 0) return;
    const { test } = session;
    session.test = undefined;
    if (test && session.refusal === null && session.doubt === undefined) return this.#send(test);
    if (session.refusal !== null) this.#countFailure(REFUSAL_STRIKES, session.refusal);
    onEnd();
  }

  resetFailures(): void {
    this.#session.strikes = 0;
  }

  /** The round was given up, and a login's requests with it. */
  abandon(): void {
    if (this.underWay) Object.assign(this.#session, { pending: 0, credentials: '' });
  }

  save(): void {
    if (this.generation === 0) return;
    const json = JSON.stringify(this.#session);
    if (json !== this.#saved) this.#deps.draft.put(this.#deps.keys.login, (this.#saved = json));
  }

  get #credentials(): string {
    const { outline, params } = this.#deps.config().definition;
    return digest(JSON.stringify([outline.loginUrl, params]));
  }

  #begin(renewal: boolean): void {
    const { config, log } = this.#deps;
    const url = config().definition.outline.loginUrl!;
    const generation = this.generation + 1;
    const unknown = { refusal: null, doubt: undefined, gotCookie: false, test: undefined, tested: false };
    Object.assign(this.#session, { generation, credentials: this.#credentials, renewal, ...unknown });
    this.#send({
      id: digest(`login ${generation}`),
      url,
      options: { step: LOGIN_STEP },
      depth: 0,
      anonymous: renewal || undefined,
    });
    log.info({ url }, renewal ? 'logging in again, to see whether pages are really gone' : 'logging in');
  }

  #send(request: CrawlRequest): void {
    this.#session.pending++;
    this.#deps.frontier.push(request);
  }

  #maySwitchCookies({ url, options, anonymous }: CrawlRequest): boolean {
    const isFirstWay = Boolean(anonymous) === Boolean(this.#session.renewal);
    // A browser may have sent the password before it failed.
    return isFirstWay && !this.#deps.config().renders(options) && Boolean(this.#deps.jar.header(url));
  }

  #read(result: ReadResult): void {
    const { config, log } = this.#deps;
    const session = this.#session;
    const { url, options } = result.request;
    if (options.step === LOGIN_TEST_STEP) session.tested = true;
    const referrerAt = referrersBelow(result.request, result.content);
    for (const [position, link] of [...new LinkReader(result.output.links)].entries()) {
      const reply = { ...link.options, step: LOGIN_REPLY_STEP };
      this.#send({ id: link.id, url: link.url, options: reply, depth: 0, referrer: referrerAt(position) });
    }
    const isReply = options.step === LOGIN_STEP || options.method !== undefined;
    if (!isReply || !showsFormAgain(result, config().definition.outline.loginUrl ?? url)) return;
    // With a new cookie it may have worked all the same. The pages will tell.
    if (options.step === LOGIN_REPLY_STEP && !session.gotCookie) session.refusal ??= FORM_AGAIN;
    else {
      session.doubt = FORM_AGAIN;
      log.warn({ url }, `The login may have failed: ${FORM_AGAIN}.`);
    }
  }

  /** `login.expired` was true of the request's page. */
  #expired(answer: Answer, generation: number | undefined): Disposition {
    if (generation === undefined) return failed(answer, 'login.expired is true of the archived page');
    const session = this.#session;
    const request = fromTheStart(answer.request);
    if (!this.isCurrent(generation)) return { kind: 'lost', request };
    // While other pages can be read, the fault may be this page's: a logout link, or one that is closed to this user.
    const expiries = (request.expiries ?? 0) + (this.#deps.hasRead() ? 1 : 0);
    if (expiries >= LIMITS.loginTries.value)
      return failed(answer, `login.expired is true of this page under ${expiries} logins in a row`);
    const why = `after logging in, login.expired is still true of ${request.url}`;
    this.#countFailure(session.provenIn === generation ? 0 : 1, why);
    return { kind: 'lost', request: { ...request, expiries } };
  }

  #countFailure(strikes: number, why: string): void {
    this.#session.credentials = '';
    this.#session.strikes += strikes;
    if (this.#session.strikes >= this.#deps.tries) this.#deps.onFailure(this.#session.doubt ?? why);
  }
}
