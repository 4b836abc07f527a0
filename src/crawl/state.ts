// A crawl's life as a state machine. `transition` is pure, and nothing else makes a new state.
import type { Progress } from '../model/progress.js';
import type { Hold, RoundResult } from '../model/status.js';

/** The latest round. Before the first, its number is 0. */
export interface Round {
  readonly number: number;
  /** `cancelling`: it has been given up, and its queue is being cleared. `rewinding`: it was held, and is set back to its start. */
  readonly phase: 'open' | 'cancelling' | 'rewinding' | 'ended';
  /** It reads the archive, not the network. Once the next round has been asked for, this speaks of that one. */
  readonly replay: boolean;
  /** Requests were dropped unseen, so it removes nothing and moves no watermark. */
  readonly incomplete: boolean;
  readonly startedAt: number | null;
  readonly endedAt: number | null;
  /** Of the last round that ended. */
  readonly result: RoundResult | null;
  readonly lastSuccessAt: number | null;
  /** The last round that ended could read most of the site, and no hold has come since. */
  readonly healthy: boolean;
}

/** `maxPages` stands for `maxTime` too. `login`: it keeps failing, so the crawl can't go on until a person acts. */
export type StopCause = 'user' | 'maxPages' | 'login';

/** A crawl that is `running` or `paused` while its round is not open has been asked for the next one. */
export type State = { readonly round: Round } & (
  | { readonly kind: 'idle' | 'running' | 'paused' }
  | { readonly kind: 'stopped'; readonly cause: StopCause; readonly reason: string | null }
  /** `input` is the spider and params under which it was held. */
  | { readonly kind: 'held'; readonly hold: Hold; readonly input: string }
);

export type Event =
  | { readonly type: 'start'; readonly replay: boolean }
  | { readonly type: 'pause' | 'resume' | 'stop' | 'cancel' | 'accept' }
  /** A held round is to look at the site again, and is ready to. */
  | { readonly type: 'rewind' | 'rewound' }
  /** Requests are added by hand. */
  | { readonly type: 'reopen' }
  /** Start URLs are dropped unread. */
  | { readonly type: 'truncate' }
  /** The crawl stops by itself. */
  | { readonly type: 'halt'; readonly cause: Exclude<StopCause, 'user'>; readonly reason: string }
  | { readonly type: 'hold'; readonly hold: Hold; readonly input: string }
  | { readonly type: 'begin'; readonly at: number }
  | {
      readonly type: 'end';
      readonly at: number;
      readonly result: RoundResult;
      readonly success: boolean;
      readonly healthy: boolean;
    };

/** Why the event makes no sense now. With `advice`, the state is the reason, and the message is to name it. */
export type Refused = { readonly kind: 'refused' } & ({ readonly advice: string } | { readonly message: string });

const advise = (advice: string): Refused => ({ kind: 'refused', advice });
const refuse = (message: string): Refused => ({ kind: 'refused', message });

export const isActive = ({ kind }: State): boolean => kind === 'running' || kind === 'paused';

/** Its queue is being cleared, whatever the crawl's state. */
export const isClearing = ({ phase }: Round): boolean => phase === 'cancelling' || phase === 'rewinding';

/** Requests may go out. */
export const isCrawling = ({ kind, round }: State): boolean => kind === 'running' && round.phase === 'open';

export function transition(state: State, event: Event): State | Refused {
  const { kind, round } = state;
  const { phase } = round;
  switch (event.type) {
    case 'start': {
      if (kind === 'held') return state;
      const goesOn = phase === 'open' || phase === 'rewinding';
      if (goesOn && event.replay)
        return refuse(`Round ${round.number} is still open. Let it end, or give it up with "crawlctl cancel".`);
      const asksForRound = !goesOn && (event.replay || kind !== 'running');
      return { kind: 'running', round: asksForRound ? { ...round, replay: event.replay } : round };
    }
    case 'pause':
      return isActive(state) ? { kind: 'paused', round } : advise('there is nothing to pause');
    case 'resume':
      if (kind === 'idle') return advise('"crawlctl start" begins its next round');
      if (kind === 'held') return advise('fix its spider, or release it with "crawlctl accept"');
      return kind === 'stopped' ? transition(state, { type: 'start', replay: false }) : { kind: 'running', round };
    case 'stop':
      return isActive(state) ? { kind: 'stopped', cause: 'user', reason: null, round } : state;
    case 'cancel':
      if (kind === 'idle') return advise('it has no round to give up');
      if (phase === 'ended') return { kind: 'idle', round };
      return { kind: 'stopped', cause: 'user', reason: null, round: { ...round, phase: 'cancelling' } };
    case 'accept':
      return kind === 'held' ? { kind: 'running', round } : advise('only a held crawl can be accepted');
    case 'rewind':
      return kind === 'held' ? { kind: 'running', round: { ...round, phase: 'rewinding' } } : state;
    case 'rewound':
      return phase === 'rewinding' ? { ...state, round: { ...round, phase: 'open', incomplete: false } } : state;
    case 'reopen': {
      if (phase === 'rewinding') return refuse('The round is starting over after a hold. Try again in a moment.');
      if (round.number === 0 || phase === 'cancelling')
        return refuse('The crawl has no round to add to. Start one first.');
      if (phase === 'open') return state;
      const reopened: Round = { ...round, phase: 'open', endedAt: null, replay: false };
      return kind === 'idle' ? { kind: 'running', round: reopened } : { ...state, round: reopened };
    }
    case 'truncate':
      return { ...state, round: { ...round, incomplete: true } };
    case 'halt':
      // A round that is held or being given up has come to rest for a reason of its own.
      if (kind === 'held' || phase !== 'open') return state;
      return { kind: 'stopped', cause: event.cause, reason: event.reason, round };
    case 'hold':
      return isCrawling(state)
        ? { kind: 'held', hold: event.hold, input: event.input, round: { ...round, healthy: false } }
        : state;
    case 'begin': {
      const next = { number: round.number + 1, startedAt: event.at, endedAt: null };
      return { ...state, round: { ...round, ...next, phase: 'open', incomplete: false } };
    }
    case 'end': {
      const cancelled = phase === 'cancelling';
      const ended: Round = {
        ...round,
        phase: 'ended',
        endedAt: event.at,
        result: event.result,
        // A cancelled round may be reopened, but it can no longer tell what the site has lost.
        incomplete: round.incomplete || cancelled,
        lastSuccessAt: event.success ? event.at : round.lastSuccessAt,
        healthy: event.healthy,
      };
      // A start that came while it was being given up begins the next round.
      return cancelled && isActive(state) ? { ...state, round: ended } : { kind: 'idle', round: ended };
    }
  }
}

type RoundField = 'round' | 'open' | 'cancelling' | 'rewinding' | Exclude<keyof Round, 'number' | 'phase'>;
type StoredState = Pick<
  Progress,
  RoundField | 'state' | 'stopReason' | 'blocked' | 'outOfPages' | 'hold' | 'heldInput'
>;

export function encodeState(state: State): StoredState {
  const { number, phase, ...round } = state.round;
  const stopped = state.kind === 'stopped' ? state : undefined;
  const held = state.kind === 'held' ? state : undefined;
  return {
    state: state.kind,
    round: number,
    open: phase !== 'ended',
    cancelling: phase === 'cancelling',
    rewinding: phase === 'rewinding',
    ...round,
    stopReason: stopped?.reason ?? null,
    blocked: stopped?.cause === 'login',
    outOfPages: stopped?.cause === 'maxPages',
    hold: held?.hold ?? null,
    heldInput: held?.input ?? null,
  };
}

export function decodeState(stored: StoredState): State {
  const { state: kind, replay, incomplete, startedAt, endedAt, result, lastSuccessAt, healthy = false } = stored;
  const phase = stored.cancelling ? 'cancelling' : stored.rewinding ? 'rewinding' : stored.open ? 'open' : 'ended';
  const round: Round = {
    number: stored.round,
    phase,
    replay,
    incomplete,
    startedAt,
    endedAt,
    result,
    lastSuccessAt,
    healthy,
  };
  if (kind === 'held') return { kind, hold: stored.hold!, input: stored.heldInput!, round };
  if (kind !== 'stopped') return { kind, round };
  const cause = stored.blocked ? 'login' : stored.outOfPages ? 'maxPages' : 'user';
  return { kind, cause, reason: stored.stopReason, round };
}
