// A crawl's state, and the buttons that the state allows.
import type { JSX } from 'preact';
import { ask } from '../api.js';
import { refresh, type Status } from '../live.js';
import { Button } from '../parts/button.js';
import { Confirmed } from '../parts/dialog.js';
import type { IconName } from '../parts/icon.js';
import { Badge, type Tone } from '../parts/states.js';
import { may } from '../session.js';

type Look = readonly [text: string, tone: Tone];
type Verb = readonly [route: 'start' | 'pause' | 'resume' | 'stop', text: string, icon: IconName];

export const RESULTS: Record<NonNullable<Status['result']>, Look> = {
  complete: ['Complete', 'good'],
  partial: ['Ended with failures', 'warn'],
  cancelled: ['Cancelled', 'plain'],
};

const STATES: Record<Status['state'], Look> = {
  running: ['Running', 'busy'],
  paused: ['Paused', 'warn'],
  held: ['Held', 'bad'],
  stopped: ['Stopped', 'plain'],
  idle: ['Idle', 'plain'],
};

const STOP: Verb = ['stop', 'Stop', 'stop'];
const HALTS: readonly Verb[] = [['pause', 'Pause', 'pause'], STOP];
const VERBS: Record<Status['state'], readonly Verb[]> = {
  running: HALTS,
  paused: [['resume', 'Resume', 'play'], STOP],
  stopped: [['start', 'Start', 'play']],
  idle: [['start', 'Run again', 'play']],
  held: [],
};

/** A crawl that its schedule is going to start can be halted before it does. */
const verbsOf = ({ state, nextRunAt }: Status): readonly Verb[] =>
  nextRunAt !== null && (state === 'idle' || state === 'stopped') ? [...VERBS[state], ...HALTS] : VERBS[state];

function lookOf({ state, result, crash, blocked }: Status): Look {
  if (crash !== null) return ['Crashed', 'bad'];
  if (blocked) return ['Blocked', 'bad'];
  return state === 'idle' && result ? RESULTS[result] : STATES[state];
}

export function StateBadge({ status }: { status: Status }): JSX.Element {
  const [text, tone] = lookOf(status);
  return <Badge tone={tone}>{text}</Badge>;
}

export function Controls({ status, brief }: { status: Status; brief?: boolean }): JSX.Element {
  const { name: crawl, state, endedAt } = status;
  // A schedule that was halted between two rounds has none to give up.
  const mayCancel =
    may('cancel') && (state === 'held' || (state !== 'running' && state !== 'idle' && endedAt === null));
  return (
    <>
      {verbsOf(status)
        .filter(([route]) => may(route))
        .map(([route, text, icon]) => (
          <Button
            icon={icon}
            look={brief ? 'quiet' : undefined}
            label={brief ? `${text}: ${crawl}` : undefined}
            act={() => ask(route, { crawl }).then(refresh)}
          >
            {!brief && text}
          </Button>
        ))}
      {!brief && mayCancel && (
        <Confirmed
          action="Cancel the round"
          question="Give this round up?"
          act={() => ask('cancel', { crawl }).then(refresh)}
        >
          What waits in the queue is dropped. The items so far stay, and the next start begins a new round.
        </Confirmed>
      )}
    </>
  );
}
