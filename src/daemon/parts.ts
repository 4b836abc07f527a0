// What a daemon is given. One machine and a cluster's leader differ only in these.
import type { Backend, Entry } from '../model/backend.js';
import type { Job } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';
import type { WrittenSettings } from '../model/settings.js';
import type { Capacity } from '../politeness/capacity.js';
import type { HostGate } from '../politeness/gate.js';
import type { Logs } from '../telemetry/logs.js';
import type { Meters } from '../telemetry/meters.js';

export interface DaemonParts {
  /**
   * `serve`: every crawl goes on as stored, is reopened after a crash and follows its schedule.
   * `run`: only the crawl given to `define` is opened. `offline`: a crawl is opened only when asked for.
   */
  readonly mode: 'serve' | 'run' | 'offline';
  readonly backend: Backend;
  readonly gate: HostGate;
  readonly capacity: Capacity;
  /** Runs a job that belongs to no crawl, on threads that read `bundleFolder(stateFolder)`. */
  readonly run: (job: Job) => Promise<Outcome>;
  readonly stateFolder: string;
  readonly defaults: WrittenSettings;
  readonly logs: Logs;
  readonly meters?: Meters;
  /** The whole store as it is at the call. Without it there is no backup. */
  readonly snapshot?: () => AsyncIterable<readonly Entry[]>;
}
