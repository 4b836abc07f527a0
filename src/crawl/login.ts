// The crawl's one login, shared by all threads and machines. Each new login is a generation; what a job of an older
// generation says of cookies or of expiry is out of date.
import { OperationError } from '../model/errors.js';
import { digest } from '../model/identity.js';
import { LIMITS } from '../model/limits.js';
import { LinkReader } from '../model/links.js';
import { type CrawlRequest, LOGIN_REPLY_STEP, LOGIN_STEP } from '../model/request.js';
import type { PageResult } from '../rounds/result.js';
import type { Workspace } from '../rounds/workspace.js';

interface Session {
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

/** A refusal is the surer sign of a wrong password, so fewer of them stop the crawl. */
const REFUSAL_STRIKES = 2;

export class Login {
  /** Called when the requests that waited for a login may go on. */
  onEnd: () => void = () => undefined;
  readonly #workspace: Workspace;
  readonly #session: Session;
  #saved: string;

  private constructor(workspace: Workspace, session: Session) {
    this.#workspace = workspace;
    this.#session = session;
    this.#saved = JSON.stringify(session);
  }

  static async load(workspace: Workspace): Promise<Login> {
    const none = { generation: 0, credentials: '', pending: 0, refusal: null, strikes: 0, provenIn: -1 };
    return new Login(workspace, (await workspace.draft.getJson<Session>(workspace.keys.login)) ?? none);
  }

  get generation(): number {
    return this.#session.generation;
  }

  /** All other requests wait. */
  get underWay(): boolean {
    return this.#session.pending > 0;
  }

  /** Call this before any page is sent. */
  beginIfNeeded(): void {
    const { plan, frontier, progress, log } = this.#workspace;
    const { loginUrl: url } = plan.definition.outline;
    if (url === undefined || progress.replay || this.underWay || frontier.size === 0) return;
    const credentials = digest(JSON.stringify([url, plan.definition.params]));
    if (this.#session.credentials === credentials) return;
    const generation = this.generation + 1;
    Object.assign(this.#session, { generation, credentials, pending: 1, refusal: null });
    frontier.push({ id: digest(`login ${generation}`), url, options: { step: LOGIN_STEP }, depth: 0 });
    log.info({ url }, 'logging in');
  }

  /** One of the login's own requests has ended. */
  ended(result: PageResult): void {
    const session = this.#session;
    const { url, options } = result.request;
    // No password has been sent, so trying again endangers no account. As a crash, `serve` does that with growing pauses.
    if (
      result.kind === 'failed' &&
      result.outage &&
      options.step === LOGIN_STEP &&
      !this.#workspace.plan.renders(options)
    ) {
      throw new OperationError(`The login page ${url} can't be fetched: ${result.error}.`);
    }
    if (result.kind === 'read') {
      for (const link of new LinkReader(result.output.links)) {
        session.pending++;
        const reply = { ...link.options, step: LOGIN_REPLY_STEP };
        this.#workspace.frontier.push({ id: link.id, url: link.url, options: reply, depth: 0 });
      }
    } else session.refusal ??= `${url}: ${reasonOf(result)}`;
    if (--session.pending > 0) return;
    if (session.refusal !== null) this.#strike(REFUSAL_STRIKES, session.refusal);
    this.onEnd();
  }

  pageRead(generation: number): void {
    if (generation === this.generation) Object.assign(this.#session, { provenIn: generation, strikes: 0 });
  }

  /** `login.expired` was true of the request's page. Gives the request to repeat, or why it fails. */
  expired(request: CrawlRequest, generation: number): CrawlRequest | string {
    const session = this.#session;
    const repeat = { ...request, hop: undefined, generation: undefined };
    if (generation < this.generation || session.credentials === '') return repeat;
    const { counts } = this.#workspace.progress;
    // While other pages can be read, the fault may be this page's: a logout link, or one that is closed to this user.
    const expiries = (request.expiries ?? 0) + (counts.fetched + counts.unchanged > 0 ? 1 : 0);
    if (expiries >= LIMITS.loginTries.value)
      return `login.expired is true of this page under ${expiries} logins in a row`;
    this.#strike(
      session.provenIn === generation ? 0 : 1,
      `after logging in, login.expired is still true of ${request.url}`,
    );
    return { ...repeat, expiries };
  }

  /** A person has started the crawl, and may have mended the cause. */
  forgive(): void {
    this.#session.strikes = 0;
  }

  /** The round was given up, and a login's requests with it. */
  abandon(): void {
    if (this.underWay) Object.assign(this.#session, { pending: 0, credentials: '' });
  }

  save(): void {
    if (this.generation === 0) return;
    const json = JSON.stringify(this.#session);
    if (json !== this.#saved) this.#workspace.draft.put(this.#workspace.keys.login, (this.#saved = json));
  }

  #strike(strikes: number, why: string): void {
    const session = this.#session;
    session.credentials = '';
    session.strikes += strikes;
    const { progress } = this.#workspace;
    // A round that is held or being given up has come to rest for a reason of its own.
    if (session.strikes < LIMITS.loginTries.value || progress.hold || progress.cancelling) return;
    const stopReason =
      `The login keeps failing (${why}), so the crawl has stopped before the account is locked. ` +
      "Check the user name, the password and the spider's login, then start it again.";
    Object.assign(progress, { state: 'stopped', blocked: true, stopReason });
  }
}

function reasonOf(result: PageResult): string {
  if (result.kind === 'failed') return result.error;
  if (result.kind === 'skipped') return result.skip.reason;
  return result.kind === 'gone' ? `status ${result.status}` : result.kind;
}
