// Runs an actor's turns, one at a time. Whatever comes in during a turn waits for the next, so commits group by themselves.
import { LONGEST_TIMER_MS } from '../model/units.js';
import type { Command } from './commands.js';
import type { Arrival } from './in-flight.js';

/** What a command gave, or why it was refused. */
export type Reply = { readonly count: number } | { readonly error: unknown };

export interface Turns {
  /** Resolves once the turn is committed, with a reply to each command. */
  take(arrivals: readonly Arrival[], commands: readonly Command[]): Promise<Reply[]>;
  /** How many arrivals the next turn takes at most. */
  mostArrivals(): number;
  /** In how many milliseconds a turn is due though nothing has come in. */
  nextIn(): number;
  failed(error: unknown): void;
}

interface Pending {
  readonly command: Command;
  readonly settle: (reply: Reply) => void;
}

export class Mailbox {
  readonly #turns: Turns;
  readonly #arrivals: Arrival[] = [];
  readonly #commands: Pending[] = [];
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

  /** Resolves once the command's effect is committed. */
  async send(command: Command): Promise<number> {
    const reply =
      this.#failure ??
      (await new Promise<Reply>((settle) => {
        this.#commands.push({ command, settle });
        this.#wake();
      }));
    if ('error' in reply) throw reply.error;
    return reply.count;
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
    for (const { settle } of this.#commands.splice(0)) settle(this.#failure);
  }

  #wake(): void {
    if (!this.#failure) this.#busy ??= this.#turn();
  }

  async #turn(): Promise<void> {
    // Outcomes that came in the same tick of the event loop share a turn, and a busy crawl lets others have theirs.
    await new Promise((resolve) => setImmediate(resolve));
    const pending = this.#commands.splice(0);
    const commands = pending.map(({ command }) => command);
    const arrivals = this.#failure ? [] : this.#arrivals.splice(0, this.#turns.mostArrivals());
    try {
      const replies = this.#failure ? [] : await this.#turns.take(arrivals, commands);
      pending.forEach(({ settle }, i) => settle(replies[i]!));
    } catch (error) {
      // The turn may not have come to all of them, and each holds a slot at its host.
      this.#arrivals.unshift(...arrivals);
      this.#refuse(error);
      for (const { settle } of pending) settle({ error });
      this.#turns.failed(error);
    }
    this.#busy = undefined;
    this.nudge();
  }
}
