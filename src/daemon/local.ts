// A daemon on one machine: LevelDB in the state folder, and a pool of threads.
import fs from 'node:fs';
import { fitConcurrency } from '../model/descriptors.js';
import { OperationError } from '../model/errors.js';
import { resolveSettings } from '../model/settings.js';
import { Capacity } from '../politeness/capacity.js';
import { HostGate } from '../politeness/gate.js';
import { localBackend } from '../pool/backend.js';
import type { Pool } from '../pool/pool.js';
import { openLevelStore, type StoreEvents } from '../store/level.js';
import { Logs, type LogWriter } from '../telemetry/logs.js';
import { removePartialBackups } from './admin/partial-backups.js';
import { Daemon, type DaemonOptions } from './daemon.js';
import { poolFor } from './pool-for.js';
import { clusterMark, makeStateFolder, storeFolder } from './state-folder.js';

interface LocalDaemon {
  readonly daemon: Daemon;
  /** Closes the daemon, if that has not been done, then the pool and the store. */
  close(): Promise<void>;
}

/** Crawls that crashed with the store go on with it, however long their pauses have grown. */
function storeEvents(daemon: Daemon): StoreEvents {
  async function recoverCrashed(): Promise<void> {
    const crashed = (await daemon.statuses()).filter(({ crash }) => crash !== null);
    if (crashed.length > 0) await daemon.recover(crashed.map(({ name }) => name));
  }
  return {
    onFailure: ({ message }) => daemon.log.error({}, `The store takes no writes. ${message}`),
    onRecovery() {
      daemon.log.info({}, 'The store was opened anew, and takes writes again.');
      // If this fails, each crawl's own pause still ends.
      recoverCrashed().catch(() => undefined);
    },
  };
}

/** It takes the pool over, and closes it even if it fails to open. */
export async function openLocal(
  options: Pick<DaemonOptions, 'mode' | 'stateFolder' | 'defaults' | 'logs' | 'meters'>,
  pool: Pool,
): Promise<LocalDaemon> {
  let store;
  try {
    await makeStateFolder(options.stateFolder);
    const opened = (store = await openLevelStore(storeFolder(options.stateFolder)));
    if (options.mode !== 'offline') fs.rmSync(clusterMark(options.stateFolder), { force: true });
    await removePartialBackups(options.stateFolder, options.logs.process);
    const daemon = await Daemon.open({
      ...options,
      backend: localBackend(opened, pool.run, pool.interrupt),
      run: pool.run,
      gate: new HostGate(),
      capacity: new Capacity(fitConcurrency(resolveSettings(options.defaults).concurrency, options.logs.process)),
      snapshot: () => opened.snapshot(),
    });
    if (options.mode === 'serve') opened.events = storeEvents(daemon);
    return { daemon, close: () => daemon.close().finally(() => Promise.all([pool.close(), opened.close()])) };
  } catch (error) {
    await Promise.all([pool.close(), store?.close()]);
    throw error;
  }
}

/** For crawlctl when no process holds the state. It starts no crawl, and no thread until a job needs one. */
export async function openOffline(stateFolder: string, write: LogWriter = () => undefined): Promise<LocalDaemon> {
  if (!fs.existsSync(storeFolder(stateFolder))) {
    throw new OperationError(
      `There is no crawld state in ${stateFolder}. Name its folder with --state or $CRAWLD_STATE.`,
    );
  }
  const logs = new Logs(write);
  return openLocal({ mode: 'offline', stateFolder, defaults: {}, logs }, poolFor(stateFolder, {}, logs));
}
