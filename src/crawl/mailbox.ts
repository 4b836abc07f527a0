// Runs an actor's turns, one at a time. Whatever comes in during a turn waits for the next, so commits group by themselves.
import { LONGEST_TIMER_MS } from '../model/units.js';
import type { Arrival } from './flight.js';

export interface Command {
  /** Runs inside a turn. */
  readonly run: () => Promise<void>;
  /** Called once that turn is committed, or has failed. */
  readonly settle: (failure?: { readonly error: unknown }) => void;
}

export interface Turns {
  take(arrivals: readonly Arrival[], commands: readonly Command[]): Promise<void>;
  /** How many arrivals the next turn takes at most. */
  mostArrivals(): number;
  /** In how many milliseconds a turn is due though nothing has come in. */
  nextIn(): number;
  failed(error: unknown): void;
}

export class Mailbox {
  readonly #turns: Turns;
  #arrivals: Arrival[] = [];
  #commands: Command[] = [];
  #busy: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #failure: { readonly error: unknown } | undefined;

  constructor(turns: Turns) {
    this.#turns = turns;
  }

  deliver(arrival: Arrival): void {
    this.#arrivals.push(arrival);
    this.#wake();
  }

  send(command: Command): void {
    if (this.#failure) return command.settle(this.#failure);
    this.#commands.push(command);
    this.#wake();
  }

  /** Something that a turn may be waiting for has changed. */
  nudge(): void {
    if (this.#busy || this.#failure) return;
    clearTimeout(this.#timer);
    const waitMs = this.#arrivals.length + this.#commands.length > 0 ? 0 : this.#turns.nextIn();
    if (waitMs <= 0) this.#wake();
    else if (waitMs < Infinity)
      this.#timer = setTimeout(() => this.nudge(), Math.min(Math.ceil(waitMs), LONGEST_TIMER_MS));
  }

  /** No turn starts from now on. Resolves when the one under way has ended, with the arrivals that no turn finished. */
  async shut(error: unknown): Promise<Arrival[]> {
    this.#refuse(error);
    await this.#busy;
    return this.#arrivals.splice(0);
  }

  #refuse(error: unknown): void {
    this.#failure ??= { error };
    clearTimeout(this.#timer);
    for (const command of this.#commands.splice(0)) command.settle(this.#failure);
  }

  #wake(): void {
    if (!this.#failure) this.#busy ??= this.#turn();
  }

  async #turn(): Promise<void> {
    // Outcomes that came in the same tick of the event loop share a turn, and a busy crawl lets others have theirs.
    await new Promise((resolve) => setImmediate(resolve));
    const commands = this.#commands.splice(0);
    const arrivals = this.#failure ? [] : this.#arrivals.splice(0, this.#turns.mostArrivals());
    try {
      if (!this.#failure) await this.#turns.take(arrivals, commands);
      for (const command of commands) command.settle();
    } catch (error) {
      // The turn may not have come to all of them, and each holds a slot at its host.
      this.#arrivals.unshift(...arrivals);
      this.#refuse(error);
      for (const command of commands) command.settle({ error });
      this.#turns.failed(error);
    }
    this.#busy = undefined;
    this.nudge();
  }
}
