// Apart from the rest of the wiring, so that a thread can start while that is still being loaded.
import { resolveSettings, type WrittenSettings } from '../model/settings.js';
import { Pool } from '../pool/pool.js';
import type { Logs } from '../telemetry/logs.js';
import { bundleFolder } from './state-folder.js';

export function poolFor(stateFolder: string, defaults: WrittenSettings, logs: Logs): Pool {
  const { threads, threadIdle, threadMemory } = resolveSettings(defaults);
  return new Pool({
    threads,
    threadIdle,
    threadMemory,
    bundleFolder: bundleFolder(stateFolder),
    log: logs.process,
  });
}
