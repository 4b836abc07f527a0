// `Retry-After` holds a whole host, in all crawls and over a restart.
import type { Store } from '../../model/backend.js';
import { pauseLeft } from '../../model/clock.js';
import { LIMITS } from '../../model/limits.js';
import type { HostGate } from '../../politeness/gate.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { scanJson } from '../../store/reading.js';
import type { Arrival, Slot } from '../in-flight.js';
import { hostnameOfQueue } from './scheduler.js';

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly now: () => number;
  readonly gate: Pick<HostGate, 'hold'>;
}

export class RetryAfter {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async restore(store: Store): Promise<void> {
    const { draft, keys, now, gate } = this.#deps;
    for await (const [key, until] of scanJson<number>(store, keys.holds.all)) {
      const left = pauseLeft(until, now());
      if (left > 0) gate.hold(keys.holds.rest(key), left);
      else draft.delete(key);
    }
  }

  readonly listener = ({ queue }: Slot, { outcome }: Arrival): void => {
    const isRefusal = outcome.kind === 'blocked' || (outcome.kind === 'status' && outcome.status >= 408);
    if (!isRefusal || !outcome.retryAfterMs) return;
    const { draft, keys, now, gate } = this.#deps;
    const hostname = hostnameOfQueue(queue);
    // The gate keeps the longest hold, and the store gets the gate's, so a short one never replaces a long one.
    const heldMs = gate.hold(hostname, Math.min(outcome.retryAfterMs, LIMITS.hostHold.value));
    draft.putJson(keys.holds.key(hostname), Math.ceil(now() + heldMs));
  };
}
