// `crawld serve`, from its options to a clean stop.
import path from 'node:path';
import { serveControl } from '../control/server.js';
import type { Config } from '../daemon/config.js';
import type { Daemon } from '../daemon/daemon.js';
import { checkDeclared, Declarations } from '../daemon/declared.js';
import { openLocal } from '../daemon/local.js';
import { poolFor } from '../daemon/pool-for.js';
import { Serial } from '../daemon/serial.js';
import { Systemd } from '../daemon/systemd.js';
import { temporaryState } from '../daemon/state-folder.js';
import { messageOf, UsageError } from '../model/errors.js';
import { VERSION } from '../model/version.js';
import { globalKeys } from '../store/keys.js';
import type { Logs } from '../telemetry/logs.js';
import { logProgress } from '../telemetry/progress.js';
import { counted } from '../telemetry/remarks.js';
import { Closers } from '../daemon/closers.js';
import { givenSettings, stateFolderOf } from './options.js';
import type { ServeOptions } from './serve.js';
import { onStopSignal } from './signals.js';
import { openStderr } from './stderr.js';

/** The config file with the command line laid over it. */
type Plan = Config & { readonly state: string };

const FIXED_AT_START = ['threads', 'threadIdle', 'threadMemory', 'lease'];

async function planOf(options: ServeOptions): Promise<Plan> {
  const { tlsCert: cert, tlsKey: key } = options;
  if ((cert === undefined) !== (key === undefined)) throw new UsageError('--tls-cert and --tls-key go together.');
  const config: Config =
    options.config === undefined
      ? { settings: {}, crawls: [] }
      : (await import('../daemon/config.js')).readConfig(options.config);
  const plan = {
    state: stateFolderOf(options.state ?? config.state),
    listen: options.listen ?? config.listen,
    tls: cert && key ? { cert: path.resolve(cert), key: path.resolve(key) } : config.tls,
    metrics: options.metrics ?? config.metrics,
    cluster: options.cluster ?? config.cluster,
    settings: { ...config.settings, ...givenSettings(options) },
    crawls: config.crawls,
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

/** In a state of its own, so that it works beside the running service. */
async function check({ settings: defaults, crawls }: Plan, logs: Logs): Promise<void> {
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
  process.stdout.write(`The config is sound. It declares ${counted(crawls.length, 'crawl')}.\n`);
}

export async function serve(options: ServeOptions): Promise<void> {
  const { logs } = openStderr(options, true);
  const log = logs.process;
  if (options.check && options.config === undefined) throw new UsageError('--check needs --config FILE.');
  if (options.check) return check(await planOf(options), logs);

  const systemd = new Systemd(log);
  const stopped = new Promise<string>((resolve) => onStopSignal(resolve, 1));
  // A SIGHUP that comes during the start waits its turn, instead of ending the process.
  const turns = new Serial();
  let reload = (): Promise<void> => Promise.resolve();
  process.on('SIGHUP', () => void turns.run(() => reload()));
  const closers = new Closers();

  async function start(): Promise<void> {
    const plan = await planOf(options);
    const { state: stateFolder, settings: defaults, listen, tls } = plan;
    const pool = poolFor(stateFolder, defaults, logs);
    closers.add(() => pool.close());
    let current: Daemon | undefined = undefined;
    const statuses = async () => (await current?.statuses()) ?? [];
    const read = async () => ({ statuses: await statuses(), threads: pool.threads() });
    const metrics =
      plan.metrics === undefined
        ? undefined
        : await (await import('../telemetry/metrics-server.js')).serveMetrics(plan.metrics, read);
    closers.add(() => metrics?.close());

    const local = await openLocal({ mode: 'serve', stateFolder, defaults, logs, meters: metrics?.metrics }, pool);
    closers.add(() => local.close());
    const daemon = (current = local.daemon);
    const orders = await checkDeclared(daemon, plan.crawls);
    const control = await serveControl(daemon, { stateFolder, listen, tls });
    closers.add(() => control.close());
    closers.add(() => daemon.close());
    const declarations = new Declarations(daemon);
    closers.add(() => declarations.close());
    closers.add(logProgress(statuses, (name) => logs.of(name)));

    log.info({ version: VERSION, state: stateFolder, crawls: daemon.names().length }, 'crawld is serving.');
    void systemd.notify('READY=1');
    systemd.feedWatchdog(() => daemon.store.getMany([globalKeys.format]));
    void turns.run(() => declarations.apply(orders));

    reload = async () => {
      if (options.config === undefined) return log.warn({}, 'SIGHUP: there is no config file to read again.');
      void systemd.notify('RELOADING=1');
      try {
        const next = await planOf(options);
        const orders = await checkDeclared(daemon, next.crawls);
        if (JSON.stringify(next.settings) !== JSON.stringify(daemon.defaults)) await daemon.setDefaults(next.settings);
        await declarations.apply(orders);
        for (const key of needRestart(plan, next)) log.warn({}, `The new "${key}" takes effect at the next start.`);
        log.info({ crawls: orders.length }, `${options.config} was read again.`);
        void systemd.notify('READY=1', 'STATUS=');
      } catch (error) {
        log.error({}, `The config file was not reloaded, and the old one stays in force. ${messageOf(error)}`);
        void systemd.notify('READY=1', 'STATUS=The last reload failed. The log says why.');
      }
    };
  }

  try {
    await turns.run(start);
    log.info({ signal: await stopped }, 'Stopping once the open requests have ended. A second signal exits at once.');
    reload = () => Promise.resolve();
    await systemd.notify('STOPPING=1');
  } finally {
    await closers.close().finally(() => systemd.close());
  }
  log.info({}, 'crawld has stopped.');
}
