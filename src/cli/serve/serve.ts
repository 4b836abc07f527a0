// `crawld serve`, from its options to a clean stop.
import path from 'node:path';
import type { Config } from '../../daemon/config/config.js';
import { poolFor } from '../../daemon/pool-for.js';
import { Mutex } from '../../model/mutex.js';
import { Systemd } from '../../daemon/systemd.js';
import { messageOf, OperationError, UsageError } from '../../model/errors.js';
import { markAsDaemon, refusePrivateTmp } from '../../model/service-sandbox.js';
import { VERSION } from '../../model/version.js';
import { logProgress } from '../../telemetry/progress.js';
import { CleanupStack } from '../../daemon/cleanup-stack.js';
import { counted } from '../../telemetry/counting.js';
import { serveLocally } from './local.js';
import { givenSettings, stateFolderOf, type ProcessOptions } from '../options.js';
import { checkConfig, type ServeConfig, type Service } from './service.js';
import { onStopSignal } from '../signals.js';
import { openStderr } from '../stderr.js';

export interface ServeOptions extends ProcessOptions {
  readonly config?: string;
  readonly check?: true;
  readonly listen?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly cluster?: string;
}

const FIXED_AT_START = ['threads', 'threadIdle', 'threadMemory', 'lease'];

async function configOf(options: ServeOptions): Promise<ServeConfig> {
  const { tlsCert: cert, tlsKey: key } = options;
  if ((cert === undefined) !== (key === undefined)) throw new UsageError('--tls-cert and --tls-key go together.');
  const file: Config =
    options.config === undefined
      ? { settings: {}, crawls: [], credentials: [] }
      : (await import('../../daemon/config/config.js')).readConfig(options.config);
  const config = {
    state: stateFolderOf(options.state ?? file.state),
    listen: options.listen ?? file.listen,
    tls: cert && key ? { cert: path.resolve(cert), key: path.resolve(key) } : file.tls,
    metrics: options.metrics ?? file.metrics,
    cluster: options.cluster ?? file.cluster,
    settings: { ...file.settings, ...givenSettings(options) },
    crawls: file.crawls,
    credentials: file.credentials,
    hasFile: options.config !== undefined,
  };
  if (config.tls && config.listen === undefined)
    throw new UsageError('A certificate is given, but no --listen address to use it on.');
  return config;
}

/** What a reload can't change. */
function needRestart(before: ServeConfig, now: ServeConfig): string[] {
  const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
  return [
    ...(['state', 'listen', 'tls', 'metrics', 'cluster'] as const).filter((key) => differs(before[key], now[key])),
    ...FIXED_AT_START.filter((name) => differs(before.settings[name], now.settings[name])),
  ];
}

function credentialsNotice({ credentials }: ServeConfig): string {
  if (credentials.length === 0) return '';
  return `systemd loads credentials only at a start, so a change to ${credentials.join(', ')} needs a restart.`;
}

export async function serve(options: ServeOptions): Promise<void> {
  const { logs } = openStderr(options, true);
  const log = logs.process;
  markAsDaemon();
  if (options.check && options.config === undefined) throw new UsageError('--check needs --config FILE.');
  if (options.check) {
    const config = await configOf(options);
    await checkConfig(config, logs);
    return void process.stdout.write(`The config is sound. It declares ${counted(config.crawls.length, 'crawl')}.\n`);
  }

  const systemd = new Systemd(log);
  const stopped = new Promise<string>((resolve) => onStopSignal(resolve, 1));
  // A SIGHUP that comes during the start waits its turn, instead of ending the process.
  const configLock = new Mutex();
  const notServing = (): Promise<void> => Promise.reject(new OperationError('crawld is stopping.'));
  let readAgain = notServing;
  const reload = (): Promise<void> =>
    options.config === undefined
      ? Promise.reject(new UsageError('There is no config file to read again.'))
      : configLock.run(() => readAgain());
  process.on('SIGHUP', () => {
    if (options.config === undefined) log.warn({}, 'SIGHUP: there is no config file to read again.');
    // Whatever is wrong with the file has been logged.
    else reload().catch(() => undefined);
  });
  const cleanup = new CleanupStack();

  async function putInForce(service: Service): Promise<{ next: ServeConfig; problems: string[] }> {
    try {
      const next = await configOf(options);
      return { next, problems: await service.reload(next) };
    } catch (error) {
      const message = `The config file was not reloaded, and the old one stays in force. ${messageOf(error)}`;
      log.error({}, message);
      throw new UsageError(logs.mask(message));
    }
  }

  async function start(): Promise<Service> {
    const config = await configOf(options);
    await refusePrivateTmp(config.state).catch((error: unknown) => {
      throw new UsageError(`Can't keep the state in ${config.state}: ${messageOf(error)}.`);
    });
    const pool = poolFor(config.state, config.settings, logs);
    cleanup.defer(() => pool.close());
    let started: Service | undefined = undefined;
    const statuses = async () => (await started?.daemon()?.statuses()) ?? [];
    const read = async () => ({ statuses: await statuses(), threads: pool.threads(), cluster: started?.cluster?.() });
    const metrics =
      config.metrics === undefined
        ? undefined
        : await (await import('../../telemetry/metrics-server.js')).serveMetrics(config.metrics, read);
    cleanup.defer(() => metrics?.close());

    const shared = { pool, logs, meters: metrics?.metrics, cleanup, configLock, reload, stopped };
    const open = config.cluster === undefined ? serveLocally : (await import('./cluster.js')).serveInCluster;
    const service = (started = await open(config, shared));
    cleanup.defer(logProgress(statuses, (name) => logs.of(name)));

    const stored = service.daemon()?.names();
    const crawls = stored && new Set([...stored, ...config.crawls.map(({ name }) => name)]).size;
    log.info({ version: VERSION, state: config.state, crawls }, 'crawld is serving.');
    void systemd.notify('READY=1');
    systemd.feedWatchdog(() => service.probe());

    readAgain = async () => {
      void systemd.notify('RELOADING=1');
      let status = 'The last reload failed. The log says why.';
      try {
        const { next, problems } = await putInForce(service);
        for (const key of needRestart(config, next)) log.warn({}, `The new "${key}" takes effect at the next start.`);
        const notice = credentialsNotice(next);
        if (notice) log.warn({}, notice);
        log.info({ crawls: next.crawls.length }, `${options.config} was read again.`);
        if (problems.length > 0) throw new OperationError(problems.join('\n'));
        status = notice;
      } finally {
        void systemd.notify('READY=1', `STATUS=${status}`);
      }
    };
    return service;
  }

  try {
    const { failure } = await configLock.run(start);
    const signal = await Promise.race([stopped, failure ?? stopped]);
    log.info({ signal }, 'Stopping once the open requests have ended. A second signal exits at once.');
    readAgain = notServing;
    await systemd.notify('STOPPING=1');
  } finally {
    // A service that is stopping has no watchdog, and soon no store to probe.
    systemd.close();
    await cleanup.run();
  }
  log.info({}, 'crawld has stopped.');
}
