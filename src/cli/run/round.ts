// One round of one crawl, from opening the state to the exit code.
import { builtinBundle, bundleFile } from '../../bundle/bundle.js';
import { subjectOf } from '../../control/handler.js';
import { serveControl } from '../../control/server.js';
import type { Crawl } from '../../crawl/crawl.js';
import { CleanupStack } from '../../daemon/cleanup-stack.js';
import type { Daemon } from '../../daemon/daemon.js';
import { openLocal } from '../../daemon/local.js';
import type { CrawlSpec } from '../../daemon/definitions/crawl-spec.js';
import type { WrittenSettings } from '../../model/settings.js';
import { exitCodeFor, type CrawlStatus } from '../../model/status.js';
import type { Pool } from '../../pool/pool.js';
import { ClosedPipeError } from '../../sinks/sink.js';
import type { Meters } from '../../telemetry/meters.js';
import { logProgress, showProgress } from '../../telemetry/progress.js';
import { logRest, type Remark, remarksOnQueue } from '../../telemetry/remarks.js';
import type { CrawlOptions } from '../options.js';
import { STOPPED } from '../signals.js';
import type { Stderr } from '../stderr.js';
import { closingSummary, prepareSummaryFile, writeSummaryFile } from './summary.js';

export interface Target {
  readonly spider: { readonly file: string } | { readonly builtin: 'site' | 'images' };
  readonly urls: readonly string[];
}

export interface RunSetup extends Target, Stderr {
  readonly options: CrawlOptions;
  readonly stateFolder: string;
  readonly defaults: WrittenSettings;
  readonly settings: WrittenSettings;
  readonly params: Readonly<Record<string, string>>;
  readonly secrets: readonly string[];
  /** Says what a stop signal does from now on. */
  onStop(stop: () => void): void;
}

async function startUrlsOf(urls: readonly string[], file: string | undefined): Promise<CrawlSpec['startUrls']> {
  if (file === undefined) return urls.length > 0 ? [urls] : undefined;
  const { UrlFile } = await import('../../bundle/url-file.js');
  return new UrlFile(urls, file);
}

/** The command line is the whole truth: nothing of an earlier run's spec is kept. */
async function specOf({ spider, urls, options, params, secrets, settings }: RunSetup): Promise<CrawlSpec> {
  return {
    bundle: 'file' in spider ? await bundleFile(spider.file) : builtinBundle(spider.builtin),
    startUrls: await startUrlsOf(urls, options.urls),
    name: options.name,
    params,
    secrets,
    settings,
    sinks: options.out ?? (options.snapshot ? [] : ['-']),
    snapshots: options.snapshot,
    changes: options.changes,
    notify: options.notify,
    pages: options.pages,
    folder: process.cwd(),
    trusted: true,
  };
}

/** Runs the crawl until it rests, and shows how it is getting on. Gives the error that ended it, if one did. */
async function runWithProgress(
  crawl: Crawl,
  setup: Pick<RunSetup, 'terminal' | 'logs' | 'onStop'>,
): Promise<{ error: unknown } | undefined> {
  const { terminal, logs } = setup;
  const log = logs.of(crawl.definition.name);
  const started = crawl.start();
  setup.onStop(() => {
    log.info({}, 'Stopping once the open requests have ended. A second signal exits at once.');
    // It is refused if the crawl has come to rest or crashed meanwhile, and then the run ends anyway.
    started.then(() => crawl.stop()).catch(() => undefined);
  });
  const endProgress = terminal?.live
    ? showProgress(terminal, () => crawl.status())
    : logProgress(
        () => Promise.resolve([crawl.status()]),
        () => log,
      );
  try {
    await started;
    await crawl.settled();
    return undefined;
  } catch (error) {
    return { error };
  } finally {
    endProgress();
  }
}

async function describeQueue(daemon: Daemon, name: string): Promise<Remark[]> {
  const { patternsInQueue } = await import('../../inspect/patterns.js');
  const subject = subjectOf(daemon, name);
  return remarksOnQueue(await patternsInQueue(subject), subject.settings);
}

const wasStopped = ({ state, blocked, outOfPages }: CrawlStatus): boolean =>
  state === 'stopped' && !blocked && !outOfPages;

/** A stop signal ends the wait: what is left stays for the next run. */
async function flushNotifications(daemon: Daemon, name: string, setup: RunSetup): Promise<void> {
  await Promise.race([daemon.flushNotifications(name), new Promise<void>((stop) => setup.onStop(stop))]);
}

async function runCrawl(daemon: Daemon, name: string, setup: RunSetup): Promise<number> {
  const { terminal, logs, options } = setup;
  const began = performance.now();
  const crawl = await daemon.crawl(name);
  function summarise(status: CrawlStatus): void {
    if (options.summary !== undefined) writeSummaryFile(options.summary, status, (text) => logs.mask(text));
  }
  // A second signal exits at once, and an earlier run's summary must not pass for this one's.
  const onForcedExit = (): void => summarise({ ...crawl.status(), state: 'stopped' });
  process.once('exit', onForcedExit);
  const crash = await runWithProgress(crawl, setup);
  const tookMs = performance.now() - began;
  const onQueue = crash || crawl.status().state !== 'stopped' ? [] : await describeQueue(daemon, name);
  if (!wasStopped(crawl.status())) await flushNotifications(daemon, name, setup);
  // Closing drains the sinks, so the summary comes after the last item.
  await daemon.close().catch((error: unknown) => crash ?? Promise.reject(error as Error));
  try {
    const status = await daemon.status(name);
    process.off('exit', onForcedExit);
    summarise(status);
    if (!crash) {
      const definition = daemon.definition(name);
      if (terminal) terminal.print(logs.mask(closingSummary(status, definition, tookMs, terminal, onQueue)));
      else logRest(logs.of(name), status, definition, onQueue);
      return exitCodeFor(status);
    }
  } catch (error) {
    if (!crash) throw error;
  }
  // The reader has all that it wanted, as after `| head`.
  if (crash.error instanceof ClosedPipeError) return STOPPED;
  throw crash.error;
}

export async function runRound(setup: RunSetup, pool: Pool): Promise<number> {
  const { options, stateFolder, defaults, logs } = setup;
  const cleanup = new CleanupStack();
  cleanup.defer(() => pool.close());
  let daemon: Daemon | undefined;
  try {
    if (options.summary !== undefined) await prepareSummaryFile(options.summary);
    const spec = await specOf(setup);
    let meters: Meters | undefined;
    if (options.metrics !== undefined) {
      const { serveMetrics } = await import('../../telemetry/metrics-server.js');
      const server = await serveMetrics(options.metrics, async () => ({
        statuses: (await daemon?.statuses()) ?? [],
        threads: pool.threads(),
      }));
      cleanup.defer(() => server.close());
      meters = server.metrics;
    }

    const local = await openLocal({ mode: 'run', stateFolder, defaults, logs, meters }, pool);
    cleanup.defer(() => local.close());
    daemon = local.daemon;
    const { name } = await daemon.define(spec, { fresh: options.fresh });
    const control = await serveControl(daemon, { stateFolder });
    cleanup.defer(() => control.close());
    const code = await runCrawl(daemon, name, setup);
    await cleanup.run();
    return code;
  } catch (error) {
    await cleanup.run().catch(() => undefined);
    if (error instanceof Error) error.message = logs.mask(error.message);
    throw error;
  }
}
