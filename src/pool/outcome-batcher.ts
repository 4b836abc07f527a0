// Hands outcomes on in groups, as one commit for twenty costs little more than a commit for one.
// They wait here and not in their thread, so that none is held up by a slow step or lost with that thread.
import type { Outcome } from '../model/outcome.js';

type Settle = (outcome: Outcome) => void;

const LONGEST_WAIT_MS = 12;
/** Outcomes wait only while their thread has this many open jobs for each of them, so that it doesn't run out of work. */
const OPEN_FOR_EACH = 2;

export class OutcomeBatcher {
  readonly #held: (readonly [Settle, Outcome])[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** `stillOpen` counts the other jobs of the outcome's thread. */
  add(settle: Settle, outcome: Outcome, stillOpen: number): void {
    this.#held.push([settle, outcome]);
    if (stillOpen <= this.#held.length * OPEN_FOR_EACH) this.release();
    else this.#timer ??= setTimeout(() => this.release(), LONGEST_WAIT_MS);
  }

  release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [settle, outcome] of this.#held.splice(0)) settle(outcome);
  }
}
