// `crawld work`, from its options to a clean stop.
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { work, type WorkerIncarnation } from '../../cluster/worker/worker.js';
import { CleanupStack } from '../../daemon/cleanup-stack.js';
import { Systemd } from '../../daemon/systemd.js';
import { fitConcurrency } from '../../model/descriptors.js';
import { UsageError } from '../../model/errors.js';
import { markAsDaemon } from '../../model/service-sandbox.js';
import { resolveSettings, settingNamed, type WrittenSettings } from '../../model/settings.js';
import type { Readings } from '../../telemetry/metrics.js';
import { givenSettings, type ProcessOptions } from '../options.js';
import { onStopSignal } from '../signals.js';
import { openStderr } from '../stderr.js';

export interface WorkOptions extends ProcessOptions {
  readonly cluster: string;
  readonly threads?: string;
}

function ownSettings(options: WorkOptions): WrittenSettings {
  const written = { ...givenSettings(options), ...(options.threads !== undefined && { threads: options.threads }) };
  const foreign = Object.keys(written).find((name) => !settingNamed(name).process);
  if (foreign === undefined) return written;
  throw new UsageError(`"${foreign}" is no setting of a worker. Give it to \`crawld serve\` or \`crawlctl set\`.`);
}

/** A new one, so that any number of workers may share `parent`. */
async function makeBundleFolder(parent = os.tmpdir()): Promise<string> {
  await fs.mkdir(parent, { recursive: true, mode: 0o700 });
  return fs.mkdtemp(path.resolve(parent, 'crawld-worker-'));
}

function readingsOf(incarnation: WorkerIncarnation | undefined): Readings {
  const threads = incarnation?.pool.threads() ?? { busy: 0, idle: 0 };
  return { statuses: [], threads, cluster: { reachable: incarnation?.database.reachable ?? false } };
}

export async function workUntilStopped(options: WorkOptions): Promise<void> {
  const written = ownSettings(options);
  const { threads, threadIdle, threadMemory, concurrency, lease } = resolveSettings(written);
  const log = openStderr(options, true).logs.process;
  markAsDaemon();
  const systemd = new Systemd(log);
  const stop = new AbortController();
  onStopSignal(() => {
    stop.abort();
    void systemd.notify('STOPPING=1');
  }, 1);

  const cleanup = new CleanupStack();
  let incarnation: WorkerIncarnation | undefined;
  try {
    if (options.metrics !== undefined) {
      const { serveMetrics } = await import('../../telemetry/metrics-server.js');
      const server = await serveMetrics(options.metrics, () => Promise.resolve(readingsOf(incarnation)));
      cleanup.defer(() => server.close());
    }
    const bundleFolder = await makeBundleFolder(options.state);
    cleanup.defer(() => fs.rm(bundleFolder, { recursive: true, force: true }));
    // Waiting for the database is no reason for systemd to start it again.
    void systemd.notify('READY=1');
    systemd.feedWatchdog(() => Promise.resolve());
    cleanup.defer(() => systemd.close());

    const leaseMs = 'lease' in written ? lease : undefined;
    const onIncarnation = (next: WorkerIncarnation): void => void (incarnation = next);
    const pool = { threads, threadIdle, threadMemory, concurrency: fitConcurrency(concurrency, log), bundleFolder };
    await work({ ...pool, url: options.cluster, leaseMs, log, onIncarnation }, stop.signal);
  } finally {
    await cleanup.run();
  }
  log.info({}, 'crawld has stopped.');
}
