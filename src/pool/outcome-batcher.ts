// Hands outcomes on in groups, as one commit for twenty costs little more than a commit for one.
// They wait here and not in their thread, so that none is held up by a slow step or lost with that thread.
import type { Outcome } from '../model/outcome.js';

type Settle = (outcome: Outcome) => void;

const LONGEST_WAIT_MS = 12;
/** A thread that has no time to spare would only let further jobs wait, so its outcomes may wait longer. */
const SATURATED = { load: 0.9, longestWaitMs: 80 };
/** Outcomes wait only while their thread has this many open jobs for each of them, so that it doesn't run out of work. */
const OPEN_FOR_EACH = 2;

export class OutcomeBatcher {
  readonly #held: (readonly [Settle, Outcome])[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** `stillOpen` counts the other jobs of the outcome's thread, and `load` is that thread's. */
  add(settle: Settle, outcome: Outcome, stillOpen: number, load: number): void {
    this.#held.push([settle, outcome]);
    const waitMs = load < SATURATED.load ? LONGEST_WAIT_MS : SATURATED.longestWaitMs;
    if (stillOpen <= this.#held.length * OPEN_FOR_EACH) this.release();
    else this.#timer ??= setTimeout(() => this.release(), waitMs);
  }

  release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [settle, outcome] of this.#held.splice(0)) settle(outcome);
  }
}
