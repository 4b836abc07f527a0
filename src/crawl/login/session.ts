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
import { type CrawlRequest, LOGIN_REPLY_STEP, LOGIN_STEP } from '../../model/request.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import type { Check, QueueFilter } from '../dispatch/check.js';
import { type Answer, type Disposition, failed, type Listener, type Rule } from '../outcomes/rule.js';
import type { PageResult } from '../result.js';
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
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Pick<Round, 'replay'>;
  readonly log: Log;
  readonly frontier: Pick<Frontier, 'push' | 'size'>;
  readonly jar: Pick<Jar, 'accept'>;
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

const fromTheStart = (request: CrawlRequest): CrawlRequest => ({ ...request, hop: undefined, generation: undefined });

function reasonOf(result: PageResult): string {
  if (result.kind === 'failed') return result.error;
  if (result.kind === 'skipped') return result.skip.reason;
  return result.kind === 'gone' ? `status ${result.status}` : result.kind;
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
    if (cookies && generation === this.generation && request?.options.cookies !== false) this.#deps.jar.accept(cookies);
  };

  readonly rule: Rule = (answer) => {
    const { job, outcome, request } = answer;
    const generation = request.generation ?? job.slot?.generation;
    if (outcome.kind === 'expired') return this.#expired(answer, generation);
    const isRead =
      outcome.kind === 'unchanged' || (outcome.kind === 'page' && this.#deps.config().step(request.options.step));
    if (isRead && generation === this.generation) Object.assign(this.#session, { provenIn: generation, strikes: 0 });
    return undefined;
  };

  /** Call this before any page is sent. */
  beginIfNeeded(): void {
    const { config, round, frontier, log } = this.#deps;
    const { outline, params } = config().definition;
    const url = outline.loginUrl;
    if (url === undefined || round().replay || this.underWay || frontier.size === 0) return;
    const credentials = digest(JSON.stringify([url, params]));
    if (this.#session.credentials === credentials) return;
    const generation = this.generation + 1;
    Object.assign(this.#session, { generation, credentials, pending: 1, refusal: null });
    frontier.push({ id: digest(`login ${generation}`), url, options: { step: LOGIN_STEP }, depth: 0 });
    log.info({ url }, 'logging in');
  }

  /** One of the login's own requests has ended. */
  ended(result: PageResult): void {
    const { config, frontier, onEnd } = this.#deps;
    const session = this.#session;
    const { url, options } = result.request;
    // No password has been sent, so trying again endangers no account. As a crash, `serve` does that with growing pauses.
    if (result.kind === 'failed' && result.outage && options.step === LOGIN_STEP && !config().renders(options))
      throw new OperationError(`The login page ${url} can't be fetched: ${result.error}.`);
    if (result.kind === 'read') {
      const referrerAt = referrersBelow(result.request, result.content);
      for (const [position, link] of [...new LinkReader(result.output.links)].entries()) {
        session.pending++;
        const reply = { ...link.options, step: LOGIN_REPLY_STEP };
        frontier.push({ id: link.id, url: link.url, options: reply, depth: 0, referrer: referrerAt(position) });
      }
    } else session.refusal ??= `${url}: ${reasonOf(result)}`;
    if (--session.pending > 0) return;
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

  /** `login.expired` was true of the request's page. */
  #expired(answer: Answer, generation: number | undefined): Disposition {
    if (generation === undefined) return failed(answer, 'login.expired is true of the archived page');
    const session = this.#session;
    const request = fromTheStart(answer.request);
    if (generation < this.generation || session.credentials === '') return { kind: 'lost', request };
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
    if (this.#session.strikes >= this.#deps.tries) this.#deps.onFailure(why);
  }
}
