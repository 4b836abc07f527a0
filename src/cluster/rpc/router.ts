// Gets a control request to whoever leads, and waits for one through a takeover.
import type { Call, Reply } from '../../protocol/call.js';
import { Problem } from '../../protocol/problem.js';
import { routeNamed, type RouteName } from '../../protocol/routes.js';
import { Unanswered } from './client.js';
import { sharedAbort, unlessAborted } from '../waiting.js';

/** Doing these twice comes to the same as doing them once. */
const REPEATABLE: readonly RouteName[] = ['pause', 'resume', 'stop', 'set', 'update'];

function isRepeatable({ route }: Call): boolean {
  const { method, harmless } = routeNamed(route);
  return method === 'GET' || harmless === true || REPEATABLE.includes(route);
}

/** Reaches one leader. It rejects with `Unanswered` once `deposed` is aborted. */
export type Line = (call: Call, signal: AbortSignal, deposed: AbortSignal) => Promise<Reply>;

export class Router {
  #current: { readonly epoch: number; readonly line: Line; readonly deposed: AbortController } | undefined;
  readonly #waiting = new Set<() => void>();

  /** `patienceMs`: how long a request waits for there to be a leader. */
  constructor(private readonly patienceMs: number) {}

  /** Does nothing if it has a line to that term already. */
  connect(epoch: number, line: Line): void {
    if (this.#current?.epoch === epoch) return;
    this.disconnect();
    this.#current = { epoch, line, deposed: sharedAbort() };
    for (const wake of this.#waiting) wake();
  }

  disconnect(): void {
    this.#current?.deposed.abort(new Unanswered(false));
    this.#current = undefined;
  }

  async pass(call: Call, signal: AbortSignal): Promise<Reply> {
    for (;;) {
      while (!this.#current) await this.#connected(signal);
      const tried = this.#current;
      try {
        return await tried.line(call, signal, tried.deposed.signal);
      } catch (error) {
        if (!(error instanceof Unanswered && (error.untouched || isRepeatable(call)))) throw error;
        if (this.#current === tried) this.disconnect();
      }
    }
  }

  async #connected(signal: AbortSignal): Promise<void> {
    let wake!: () => void;
    let timer: NodeJS.Timeout | undefined;
    const connected = new Promise<void>((resolve, reject) => {
      const advice = 'Check that PostgreSQL is up and that this coordinator can reach it.';
      timer = setTimeout(
        () => reject(new Problem('unavailable', `The cluster has no leader. ${advice}`)),
        this.patienceMs,
      );
      this.#waiting.add((wake = resolve));
    });
    await unlessAborted(connected, signal).finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(wake);
    });
  }
}
