// Gets a control request to whoever leads, and waits for one through a takeover.
import type { Call, Reply } from '../../protocol/call.js';
import { Problem } from '../../protocol/problem.js';
import { routeNamed, type RouteName } from '../../protocol/routes.js';
import { LeaderChanged } from './client.js';
import { sharedAbort, unlessAborted } from '../waiting.js';

/** Doing these twice comes to the same as doing them once. */
const REPEATABLE: readonly RouteName[] = ['pause', 'resume', 'stop', 'set', 'update'];

function isRepeatable({ route }: Call): boolean {
  const { method, readOnly } = routeNamed(route);
  return method === 'GET' || readOnly === true || REPEATABLE.includes(route);
}

/** Reaches one leader. It rejects with `LeaderChanged` once `deposed` is aborted. */
export type Transport = (call: Call, signal: AbortSignal, deposed: AbortSignal) => Promise<Reply>;

export class Router {
  #current: { readonly epoch: number; readonly transport: Transport; readonly deposed: AbortController } | undefined;
  readonly #waiting = new Set<() => void>();

  /** `leaderWaitMs`: how long a request waits for there to be a leader. */
  constructor(private readonly leaderWaitMs: number) {}

  /** Does nothing if it is connected to that term already. */
  connect(epoch: number, transport: Transport): void {
    if (this.#current?.epoch === epoch) return;
    this.disconnect();
    this.#current = { epoch, transport, deposed: sharedAbort() };
    for (const wake of this.#waiting) wake();
  }

  disconnect(): void {
    this.#current?.deposed.abort(new LeaderChanged(false));
    this.#current = undefined;
  }

  async pass(call: Call, signal: AbortSignal): Promise<Reply> {
    for (;;) {
      while (!this.#current) await this.#connected(signal);
      const tried = this.#current;
      try {
        return await tried.transport(call, signal, tried.deposed.signal);
      } catch (error) {
        if (!(error instanceof LeaderChanged && (error.notStarted || isRepeatable(call)))) throw error;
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
        this.leaderWaitMs,
      );
      this.#waiting.add((wake = resolve));
    });
    await unlessAborted(connected, signal).finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(wake);
    });
  }
}
