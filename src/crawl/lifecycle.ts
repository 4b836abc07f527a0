// Feeds the state machine its events, and does what each transition calls for.
// A round ends by counting: when nothing is queued, delayed or in flight, and the sinks have drained.
import type { Archive } from '../archive/archive.js';
import type { Frontier } from '../frontier/frontier.js';
import { OperationError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { Log } from '../model/observer.js';
import type { RoundRecord } from '../model/progress.js';
import type { RoundResult } from '../model/status.js';
import type { Draft } from '../store/draft.js';
import type { CrawlKeys } from '../store/keys.js';
import type { Alarm } from './alarm/alarm.js';
import type { Removal } from './alarm/shrink.js';
import type { CrawlConfig } from './config.js';
import type { Fetcher } from './fetcher.js';
import type { Finalizer } from './finalize/finalizer.js';
import type { InFlight } from './in-flight.js';
import type { Announcer } from './notify/announcer.js';
import type { Admission } from './pipeline/admission.js';
import type { Ledger } from './pipeline/ledger.js';
import type { Tally } from './pipeline/tally.js';
import type { StartUrls } from './start-urls.js';
import { type Event, isActive, isClearing, isCrawling, type State, transition } from './state.js';

const FINALIZED_A_TURN = 1000;
/** The share of its requests that may fail in a round that still shows a healthy site. */
const MOST_FAILED = 1 / 3;

/**
 * A command that is turned down before it has changed anything, so the crawl goes on. Any other error in a turn is a
 * crash, whatever its class: a store that fails in the middle of a command must not have half of it committed.
 */
export class Refusal extends Error {
  constructor(readonly error: Error) {
    super(error.message);
  }
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly now: () => number;
  readonly log: Log;
  readonly archive: Pick<Archive, 'prune'>;
  readonly frontier: Pick<Frontier, 'size' | 'reset'>;
  readonly inFlight: Pick<InFlight, 'size'>;
  readonly startUrls: StartUrls;
  readonly fetcher: Fetcher;
  readonly admission: Admission;
  readonly ledger: Pick<Ledger, 'beginRound' | 'endRound'>;
  readonly tally: Pick<Tally, 'beginRound' | 'rewind' | 'counts' | 'adopt'>;
  readonly alarm: Alarm;
  readonly finalizer: Finalizer;
  readonly announcer: Pick<Announcer, 'transition'>;
  /** The sinks have all that has been decided. */
  readonly drained: () => boolean;
}

export class Lifecycle {
  readonly #deps: Dependencies;
  #state: State;

  constructor(state: State, deps: Dependencies) {
    this.#state = state;
    this.#deps = deps;
  }

  get state(): State {
    return this.#state;
  }

  /** It is idle, stopped or held, with no request open. */
  get atRest(): boolean {
    return !isActive(this.#state) && !isClearing(this.#state.round) && this.#deps.inFlight.size === 0;
  }

  /** Whether `advance` would do something. */
  get due(): boolean {
    const { inFlight, startUrls, frontier, finalizer, drained } = this.#deps;
    const { kind, round } = this.#state;
    if (isClearing(round)) return inFlight.size === 0;
    if (kind !== 'running') return false;
    if (round.phase === 'ended') return drained();
    return startUrls.done && frontier.size + inFlight.size === 0 && (!finalizer.done || drained());
  }

  /** Resumes the open round, or asks for the next one. A round that is still held looks at the site again. */
  start(replay = false): void {
    const { fetcher, finalizer } = this.#deps;
    this.#endHold(replay || this.#state.round.replay);
    if (this.#state.kind === 'held') {
      this.#apply({ type: 'rewind' });
      finalizer.restart();
    } else this.#apply({ type: 'start', replay });
    fetcher.restart();
  }

  /** Goes on if an update has turned the alarm off, or has brought another spider. */
  reconsiderHold(): void {
    if (this.#endHold(false)) this.start();
  }

  pause(): void {
    this.#apply({ type: 'pause' });
  }

  resume(): void {
    const wasStopped = this.#state.kind === 'stopped';
    this.#apply({ type: 'resume' });
    if (wasStopped) this.#deps.fetcher.restart();
  }

  stop(): void {
    this.#apply({ type: 'stop' });
  }

  cancel(): void {
    this.#apply({ type: 'cancel' });
    this.#deps.finalizer.restart();
  }

  /** Gives up the round, if one is open or held. */
  giveUpRound(): void {
    const { phase } = this.#state.round;
    if (this.#state.kind === 'held' && this.#state.input !== this.#deps.config().input)
      this.#deps.alarm.noteRedesign(this.#state.hold);
    if (phase === 'open' || phase === 'rewinding') this.cancel();
  }

  accept(): void {
    const held = this.#state;
    this.#apply({ type: 'accept' });
    if (held.kind === 'held') this.#deps.alarm.accept(held.hold);
    this.#deps.fetcher.wake();
  }

  loginFailed(why: string): void {
    const reason =
      `The login keeps failing (${why}), so the crawl has stopped before the account is locked. ` +
      "Check the user name, the password and the spider's login, then start it again.";
    this.#apply({ type: 'halt', cause: 'login', reason });
  }

  dropStartUrls(): void {
    const { startUrls } = this.#deps;
    if (startUrls.done) return;
    this.#apply({ type: 'truncate' });
    startUrls.drop();
  }

  /** Call this before adding requests by hand. They belong to a round that has been asked for, not to the last one. */
  prepareForRequests(): void {
    if (this.#state.round.phase !== 'ended' || !isActive(this.#state)) return;
    if (!this.#deps.drained())
      throw new Refusal(new OperationError('The next round waits for a sink. Try again once it has begun.'));
    this.#begin();
  }

  /** Takes up the ended round again, for requests added by hand. */
  reopen(): void {
    const { finalizer, admission, fetcher } = this.#deps;
    const hadEnded = this.#state.round.phase === 'ended';
    this.#apply({ type: 'reopen' });
    finalizer.restart();
    admission.loadSeen();
    if (hadEnded) fetcher.renewBudget();
    fetcher.retryHosts();
  }

  /** Brings the crawl in line with the definition in force. */
  async adopt(): Promise<void> {
    const { config, tally, startUrls, admission, finalizer, fetcher } = this.#deps;
    if (this.#state.round.phase === 'open') {
      tally.adopt(config().spiderDigest);
      startUrls.adopt();
      admission.adopt();
      finalizer.restart();
      fetcher.wake();
    }
    await this.#pruneArchive();
  }

  /** Begins a round that is due, or does some of the work at its end. */
  async advance(): Promise<void> {
    const { frontier, finalizer } = this.#deps;
    for (let entries = 0; entries < FINALIZED_A_TURN && this.due;) {
      const { round } = this.#state;
      if (round.phase === 'ended') return this.#begin();
      if (isClearing(round)) frontier.reset();
      else if (finalizer.done) return this.#end(this.#result());
      else if (finalizer.awaitsVerdict && this.#holdIfAlarmed(finalizer.removals)) return;
      entries += await finalizer.advance();
      if (round.phase === 'cancelling' && finalizer.done) await this.#end('cancelled');
      if (round.phase === 'rewinding' && finalizer.done) return this.#beginAgain();
    }
  }

  /** Holds or stops the round if this turn's results call for that. */
  review(): void {
    const { fetcher } = this.#deps;
    if (!isCrawling(this.#state) || this.#holdIfAlarmed() || !fetcher.outOfPages) return;
    const reason = `It has had its ${fetcher.spentLimit}. Starting it again goes on from here.`;
    this.#apply({ type: 'halt', cause: 'maxPages', reason });
  }

  /** Tells whether it has ended one. A held round is given up for another spider, and if `anyway` is set. */
  #endHold(anyway: boolean): boolean {
    const state = this.#state;
    const { settings, input } = this.#deps.config();
    if (state.kind !== 'held' || (settings.alarm && !anyway && state.input === input)) return false;
    if (settings.alarm) {
      if (state.input !== input) this.#deps.alarm.noteRedesign(state.hold);
      this.cancel();
    } else this.accept();
    return true;
  }

  #apply(event: Event): void {
    const next = transition(this.#state, event);
    if (next.kind !== 'refused') return this.#deps.announcer.transition(event, (this.#state = next));
    const { name } = this.#deps.config().definition;
    const message = 'advice' in next ? `The crawl "${name}" is ${this.#state.kind}: ${next.advice}.` : next.message;
    throw new Refusal(new OperationError(message));
  }

  #holdIfAlarmed(removals?: readonly Removal[]): boolean {
    const hold = this.#deps.alarm.verdict(removals);
    if (hold) this.#apply({ type: 'hold', hold, input: this.#deps.config().input });
    return hold !== undefined;
  }

  #begin(): void {
    const { now, tally, startUrls, admission, fetcher, ledger, alarm, finalizer, log } = this.#deps;
    this.#apply({ type: 'begin', at: now() });
    for (const owner of [tally, startUrls, admission, fetcher, ledger, alarm]) owner.beginRound();
    tally.adopt(this.#deps.config().spiderDigest);
    finalizer.restart();
    const { number, replay } = this.#state.round;
    log.info({ round: number }, replay ? 'replay began' : 'round began');
  }

  #beginAgain(): void {
    const { tally, startUrls, admission, fetcher, alarm, finalizer, log } = this.#deps;
    this.#apply({ type: 'rewound' });
    fetcher.cancelRound();
    for (const owner of [tally, alarm]) owner.rewind();
    for (const owner of [startUrls, admission, fetcher]) owner.beginRound();
    tally.adopt(this.#deps.config().spiderDigest);
    finalizer.restart();
    log.info({ round: this.#state.round.number }, 'looking at the site again');
  }

  #result(): RoundResult {
    const { failed, fetched, unchanged } = this.#deps.tally.counts;
    return failed > 0 || fetched + unchanged === 0 ? 'partial' : 'complete';
  }

  async #end(result: RoundResult): Promise<void> {
    const { config, now, draft, keys, tally, startUrls, fetcher, alarm, finalizer, admission, ledger } = this.#deps;
    const { number: round, startedAt, replay } = this.#state.round;
    const { counts } = tally;
    const cancelled = result === 'cancelled';
    const read = counts.fetched + counts.unchanged;
    const fewFailed = counts.failed <= config().settings.failTolerance * (read + counts.gone + counts.failed);
    const healthy = !cancelled && read > 0 && counts.failed <= MOST_FAILED * (read + counts.failed);
    const endedAt = now();
    this.#apply({ type: 'end', at: endedAt, result, success: !cancelled && !replay && read > 0 && fewFailed, healthy });
    if (cancelled) {
      startUrls.drop();
      fetcher.cancelRound();
    } else alarm.settle();
    draft.putJson<RoundRecord>(keys.rounds.key(round), {
      round,
      startedAt: startedAt ?? endedAt,
      endedAt,
      result,
      counts: { ...counts, queued: 0 },
    });
    if (round > LIMITS.roundHistory.value) draft.delete(keys.rounds.key(round - LIMITS.roundHistory.value));
    finalizer.restart();
    admission.endRound();
    ledger.endRound();
    await this.#pruneArchive();
  }

  async #pruneArchive(): Promise<void> {
    const { archiveMaxAge: maxAgeMs, archiveMaxSize: maxBytes } = this.#deps.config().settings;
    await this.#deps.archive.prune({ maxAgeMs, maxBytes });
  }
}
