// Many sites answer 404 to a visitor whose session has ended. So a 404 or 410 of a page that was read before, or one
// that `login.expired` is true of, is put off until the round has nothing else to do. One new login then serves to ask
// for all of them again, and only that answer is believed.
import type { Frontier } from '../../frontier/frontier.js';
import { LAST } from '../../frontier/queues.js';
import { LIMITS } from '../../model/limits.js';
import type { OutcomeBody } from '../../model/outcome.js';
import { type CrawlRequest, isLoginStep } from '../../model/request.js';
import type { CrawlConfig } from '../config.js';
import type { Check, QueueFilter } from '../dispatch/check.js';
import { type Answer, type Disposition, done, failed, type Rule } from '../outcomes/rule.js';
import type { Round } from '../state.js';
import { fromTheStart, type Login } from './session.js';

interface Dependencies {
  readonly config: () => CrawlConfig;
  readonly round: () => Pick<Round, 'number'>;
  readonly clock: () => number;
  readonly frontier: Pick<Frontier, 'size' | 'putOff'>;
  readonly login: Login;
  /** The round has read a page. */
  readonly hasRead: () => boolean;
  /** The requests that were put off may go on. */
  readonly onOpen: () => void;
}

/** The login that was made to ask again. None is stored, as after a restart it is no longer new. */
interface Renewal {
  readonly generation: number;
  readonly at: number;
  answers: number;
  /** A page came back under it. So the site does hide pages, and a later 404 may mean that this session has ended too. */
  revealed: boolean;
  /** 404s since a page last came back. */
  misses: number;
}

/** After so many 404s in a row, a session that had brought pages back is taken to have ended. */
const MOST_MISSES = 10;

const isNotFound = (status: number | undefined): status is number => status === 404 || status === 410;

function statusOf(outcome: OutcomeBody): number | undefined {
  if (outcome.kind === 'page') return outcome.response.status;
  return outcome.kind === 'status' || outcome.kind === 'expired' ? outcome.status : undefined;
}

const wasRead = ({ prior }: Answer): boolean => prior?.content !== undefined && !isNotFound(prior.content.status);

export class Recheck {
  readonly #deps: Dependencies;
  #open = false;
  #renewal: Renewal | undefined;
  /** A page of this round by which a new login can be tested: one that came back, or the last before the first 404. */
  #testPage: { readonly round: number; readonly request: CrawlRequest } | undefined;
  /** The round in which `expired` of a 404 brought a login that has not brought the page back. */
  #loggedInAtOnceIn = 0;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Call this before any page is sent. */
  openIfDue(): void {
    const { frontier, onOpen } = this.#deps;
    if (frontier.putOff === 0) this.#open = false;
    else if (!this.#open && frontier.putOff === frontier.size) {
      this.#open = true;
      this.#renewal = undefined;
      onOpen();
    }
  }

  readonly lets: QueueFilter = ({ priority }) => priority !== LAST || this.#open;

  readonly check: Check = ({ request }) => {
    const { config, login, clock } = this.#deps;
    if (request.putOffIn === undefined || config().definition.outline.loginUrl === undefined) return undefined;
    const renewal = this.#renewal;
    const isNew = renewal?.generation === login.generation && request.putOffIn < renewal.generation;
    if (isNew && (renewal.answers === 0 || clock() - renewal.at < LIMITS.loginAge.value)) return undefined;
    login.renew(this.#pageToTest);
    this.#renewal = { generation: login.generation, at: clock(), answers: 0, revealed: false, misses: 0 };
    return { kind: 'requeue', request };
  };

  readonly rule: Rule = (answer) => {
    const { config, login, round } = this.#deps;
    const { job, outcome, request } = answer;
    if (config().definition.outline.loginUrl === undefined || !job.slot) return undefined;
    if (isLoginStep(request.options.step) || request.options.cookies === false) return undefined;
    const generation = request.generation ?? job.slot.generation;
    const renewal = this.#renewal?.generation === generation ? this.#renewal : undefined;
    if (renewal) renewal.answers++;
    const status = statusOf(outcome);
    if (!isNotFound(status)) {
      if (outcome.kind === 'page' || outcome.kind === 'unchanged') this.#noteRead(request, renewal);
      return undefined;
    }
    if (outcome.kind !== 'expired' && !wasRead(answer)) return undefined;

    if (!login.isCurrent(generation)) return { kind: 'lost', request: fromTheStart(request) };
    if (request.putOffIn !== undefined && renewal?.revealed === false) return this.#judge(answer, status);
    const isFirstSign = request.putOffIn === undefined && this.#loggedInAtOnceIn !== round().number;
    if (outcome.kind === 'expired' && isFirstSign) {
      // The login's own rule takes it from here.
      this.#loggedInAtOnceIn = round().number;
      return undefined;
    }
    if (renewal?.revealed && ++renewal.misses === MOST_MISSES) this.#renewal = undefined;
    return { kind: 'lost', request: { ...fromTheStart(request), putOffIn: generation }, last: true };
  };

  get #pageToTest(): CrawlRequest | undefined {
    return this.#testPage?.round === this.#deps.round().number ? this.#testPage.request : undefined;
  }

  #noteRead(request: CrawlRequest, renewal: Renewal | undefined): void {
    const { config, frontier, round } = this.#deps;
    const cameBack = (request.putOffIn ?? request.expiries) !== undefined;
    if (cameBack) this.#loggedInAtOnceIn = 0;
    if (cameBack && renewal) Object.assign(renewal, { revealed: true, misses: 0 });
    const { options } = request;
    const isPlain = options.method === undefined && options.role !== 'download' && !config().renders(options);
    if (isPlain && (cameBack || frontier.putOff === 0 || !this.#pageToTest))
      this.#testPage = { round: round().number, request };
  }

  /** It has answered 404 again, under a new login. */
  #judge(answer: Answer, status: number): Disposition | undefined {
    const { login, hasRead } = this.#deps;
    const { outcome, request, prior } = answer;
    let { doubt } = login;
    if (outcome.kind === 'expired' && !login.tested) {
      if (!hasRead()) return login.giveUp(request);
      doubt ??= 'login.expired is still true of it';
    }
    if (doubt !== undefined && wasRead(answer))
      return failed(answer, `status ${status}, but the login may not have worked: ${doubt}`);
    return outcome.kind === 'expired' ? done({ kind: 'gone', request, prior, status }) : undefined;
  }
}
