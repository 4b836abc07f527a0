// `crawld serve`, from its options to a clean stop.
import path from 'node:path';
import type { Config } from '../../daemon/config/config.js';
import { poolFor } from '../../daemon/pool-for.js';
import { Mutex } from '../../model/mutex.js';
import { Systemd } from '../../daemon/systemd.js';
import { messageOf, UsageError } from '../../model/errors.js';
import { VERSION } from '../../model/version.js';
import { logProgress } from '../../telemetry/progress.js';
import { CleanupStack } from '../../daemon/cleanup-stack.js';
import { counted } from '../../telemetry/counting.js';
import { serveAlone } from './local.js';
import { givenSettings, stateFolderOf } from '../options.js';
import { checkPlan, type Plan, type Service } from './service.js';
import type { ServeOptions } from './command.js';
import { onStopSignal } from '../signals.js';
import { openStderr } from '../stderr.js';

const FIXED_AT_START = ['threads', 'threadIdle', 'threadMemory', 'lease'];

async function planOf(options: ServeOptions): Promise<Plan> {
  const { tlsCert: cert, tlsKey: key } = options;
  if ((cert === undefined) !== (key === undefined)) throw new UsageError('--tls-cert and --tls-key go together.');
  const config: Config =
    options.config === undefined
      ? { settings: {}, crawls: [] }
      : (await import('../../daemon/config/config.js')).readConfig(options.config);
  const plan = {
    state: stateFolderOf(options.state ?? config.state),
    listen: options.listen ?? config.listen,
    tls: cert && key ? { cert: path.resolve(cert), key: path.resolve(key) } : config.tls,
    metrics: options.metrics ?? config.metrics,
    cluster: options.cluster ?? config.cluster,
    settings: { ...config.settings, ...givenSettings(options) },
    crawls: config.crawls,
    hasFile: options.config !== undefined,
  };
  if (plan.tls && plan.listen === undefined)
    throw new UsageError('A certificate is given, but no --listen address to use it on.');
  return plan;
}

/** What a reload can't change. */
function needRestart(before: Plan, now: Plan): string[] {
  const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
  return [
    ...(['state', 'listen', 'tls', 'metrics', 'cluster'] as const).filter((key) => differs(before[key], now[key])),
    ...FIXED_AT_START.filter((name) => differs(before.settings[name], now.settings[name])),
  ];
}

export async function serve(options: ServeOptions): Promise<void> {
  const { logs } = openStderr(options, true);
  const log = logs.process;
  if (options.check && options.config === undefined) throw new UsageError('--check needs --config FILE.');
  if (options.check) {
    const plan = await planOf(options);
    await checkPlan(plan, logs);
    return void process.stdout.write(`The config is sound. It declares ${counted(plan.crawls.length, 'crawl')}.\n`);
  }

  const systemd = new Systemd(log);
  const stopped = new Promise<string>((resolve) => onStopSignal(resolve, 1));
  // A SIGHUP that comes during the start waits its turn, instead of ending the process.
  const turns = new Mutex();
  let reload = (): Promise<void> => Promise.resolve();
  process.on('SIGHUP', () => void turns.run(() => reload()));
  const cleanup = new CleanupStack();

  async function start(): Promise<Service> {
    const plan = await planOf(options);
    const pool = poolFor(plan.state, plan.settings, logs);
    cleanup.defer(() => pool.close());
    let started: Service | undefined = undefined;
    const statuses = async () => (await started?.daemon()?.statuses()) ?? [];
    const read = async () => ({ statuses: await statuses(), threads: pool.threads(), cluster: started?.cluster?.() });
    const metrics =
      plan.metrics === undefined
        ? undefined
        : await (await import('../../telemetry/metrics-server.js')).serveMetrics(plan.metrics, read);
    cleanup.defer(() => metrics?.close());

    const parts = { pool, logs, meters: metrics?.metrics, cleanup, turns, stopped };
    const open = plan.cluster === undefined ? serveAlone : (await import('./cluster.js')).serveInCluster;
    const service = (started = await open(plan, parts));
    cleanup.defer(logProgress(statuses, (name) => logs.of(name)));

    log.info({ version: VERSION, state: plan.state, crawls: service.daemon()?.names().length }, 'crawld is serving.');
    void systemd.notify('READY=1');
    systemd.feedWatchdog(() => service.probe());

    reload = async () => {
      if (options.config === undefined) return log.warn({}, 'SIGHUP: there is no config file to read again.');
      void systemd.notify('RELOADING=1');
      try {
        const next = await planOf(options);
        await service.adopt(next);
        for (const key of needRestart(plan, next)) log.warn({}, `The new "${key}" takes effect at the next start.`);
        log.info({ crawls: next.crawls.length }, `${options.config} was read again.`);
        void systemd.notify('READY=1', 'STATUS=');
      } catch (error) {
        log.error({}, `The config file was not reloaded, and the old one stays in force. ${messageOf(error)}`);
        void systemd.notify('READY=1', 'STATUS=The last reload failed. The log says why.');
      }
    };
    return service;
  }

  try {
    const { failure } = await turns.run(start);
    const signal = await Promise.race([stopped, failure ?? stopped]);
    log.info({ signal }, 'Stopping once the open requests have ended. A second signal exits at once.');
    reload = () => Promise.resolve();
    await systemd.notify('STOPPING=1');
  } finally {
    await cleanup.run().finally(() => systemd.close());
  }
  log.info({}, 'crawld has stopped.');
}
