// What `crawld serve` has been asked to do, and the shape of what does it: on one machine, or in a cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CleanupStack } from '../../daemon/cleanup-stack.js';
import type { Config } from '../../daemon/config/config.js';
import type { Daemon } from '../../daemon/daemon.js';
import { checkDeclared, type Reconciler } from '../../daemon/config/reconciler.js';
import { openLocal } from '../../daemon/local.js';
import { poolFor } from '../../daemon/pool-for.js';
import { LIMITS } from '../../model/limits.js';
import type { Mutex } from '../../model/mutex.js';
import { temporaryState } from '../../daemon/state-folder.js';
import type { ClusterReadings } from '../../model/cluster.js';
import type { Pool } from '../../pool/pool.js';
import type { Logs } from '../../telemetry/logs.js';
import type { Meters } from '../../telemetry/meters.js';

/** The config file with the command line laid over it. */
export type ServeConfig = Config & { readonly state: string; readonly hasFile: boolean };

export interface ServiceOptions {
  readonly pool: Pool;
  readonly logs: Logs;
  readonly meters?: Meters;
  readonly cleanup: CleanupStack;
  /** Held while a config is put in force. */
  readonly configLock: Mutex;
  /** Reads the config file again. Rejects unless all of it is in force. */
  readonly reload: () => Promise<void>;
  /** Resolves at the signal to stop. */
  readonly stopped: Promise<unknown>;
}

export interface Service {
  /** A standby has none. */
  daemon(): Daemon | undefined;
  /** Resolves while the service is healthy. */
  probe(): Promise<unknown>;
  /** Puts a config in force, or rejects and leaves the old one. Tells of the crawls that could not be opened. */
  reload(next: ServeConfig): Promise<string[]>;
  cluster?(): ClusterReadings;
  /** Rejects if the service can't go on. */
  readonly failure?: Promise<unknown>;
}

/** In a state of its own, so that it works beside the running service. */
export async function checkConfig({ settings: defaults, crawls }: ServeConfig, logs: Logs): Promise<void> {
  const { stateFolder, remove } = await temporaryState();
  try {
    const local = await openLocal(
      { mode: 'offline', stateFolder, defaults, logs },
      poolFor(stateFolder, defaults, logs),
    );
    await checkDeclared(local.daemon, crawls).finally(() => local.close());
  } finally {
    await remove();
  }
}

/** Calls wait for this, or a declared crawl would seem not to exist. One whose database hangs must not hold them up for ever. */
export function whenConfigured(applying: Promise<unknown>): Promise<unknown> {
  return Promise.race([applying, sleep(LIMITS.configWait.value, undefined, { ref: false })]);
}

export async function applyConfig(
  { settings, crawls }: ServeConfig,
  daemon: Daemon,
  reconciler: Reconciler,
): Promise<string[]> {
  const specs = await checkDeclared(daemon, crawls);
  if (JSON.stringify(settings) !== JSON.stringify(daemon.defaults)) await daemon.setDefaults(settings);
  return reconciler.apply(specs);
}
