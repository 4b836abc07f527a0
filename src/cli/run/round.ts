// One round of one crawl, from opening the state to the exit code.
import { builtinBundle, bundleFile } from '../../bundle/bundle.js';
import { serveControl } from '../../control/server.js';
import type { Crawl } from '../../crawl/crawl.js';
import { CleanupStack } from '../../daemon/cleanup-stack.js';
import type { Daemon } from '../../daemon/daemon.js';
import { openLocal } from '../../daemon/local.js';
import type { CrawlOrder } from '../../daemon/definitions/crawl-spec.js';
import { exitCodeFor, type CrawlStatus } from '../../model/status.js';
import type { Pool } from '../../pool/pool.js';
import { ClosedPipeError } from '../../sinks/sink.js';
import type { Meters } from '../../telemetry/meters.js';
import { logProgress, showProgress } from '../../telemetry/progress.js';
import { logRest } from '../../telemetry/remarks.js';
import type { RunPlan } from './startup.js';
import { STOPPED } from '../signals.js';
import { prepareSummaryFile, writeSummaryFile } from './summary-file.js';
import { closingSummary } from './summary.js';

async function* listed(urls: readonly string[], file: string): AsyncGenerator<readonly string[]> {
  const { readUrlList } = await import('../../bundle/url-list.js');
  yield urls;
  yield* readUrlList(file);
}

/** The command line is the whole truth: nothing of an earlier run's order is kept. */
async function orderOf({ spider, urls, options, params, secrets, settings }: RunPlan): Promise<CrawlOrder> {
  return {
    bundle: 'file' in spider ? await bundleFile(spider.file) : builtinBundle(spider.builtin),
    startUrls: options.urls === undefined ? (urls.length > 0 ? [urls] : undefined) : listed(urls, options.urls),
    name: options.name,
    params,
    secrets,
    settings,
    sinks: options.out ?? ['-'],
    changes: options.changes,
    folder: process.cwd(),
    trusted: true,
  };
}

/** Runs the crawl until it rests, and shows how it is getting on. Gives the error that ended it, if one did. */
async function attend(crawl: Crawl, plan: RunPlan): Promise<{ error: unknown } | undefined> {
  const { terminal, logs } = plan;
  const log = logs.of(crawl.definition.name);
  const started = crawl.start();
  plan.onStop(() => {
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

async function runCrawl(daemon: Daemon, name: string, plan: RunPlan): Promise<number> {
  const { terminal, logs, options } = plan;
  const began = performance.now();
  const crawl = await daemon.crawl(name);
  function summarise(status: CrawlStatus): void {
    if (options.summary !== undefined) writeSummaryFile(options.summary, status, (text) => logs.mask(text));
  }
  // A second signal exits at once, and an earlier run's summary must not pass for this one's.
  const onHastyExit = (): void => summarise({ ...crawl.status(), state: 'stopped' });
  process.once('exit', onHastyExit);
  const crash = await attend(crawl, plan);
  const tookMs = performance.now() - began;
  // Closing drains the sinks, so the summary comes after the last item.
  await daemon.close().catch((error: unknown) => crash ?? Promise.reject(error as Error));
  try {
    const status = await daemon.status(name);
    process.off('exit', onHastyExit);
    summarise(status);
    if (!crash) {
      if (terminal) terminal.print(logs.mask(closingSummary(status, daemon.definition(name), tookMs, terminal)));
      else logRest(logs.of(name), status, daemon.definition(name));
      return exitCodeFor(status);
    }
  } catch (error) {
    if (!crash) throw error;
  }
  // The reader has all that it wanted, as after `| head`.
  if (crash.error instanceof ClosedPipeError) return STOPPED;
  throw crash.error;
}

export async function runRound(plan: RunPlan, pool: Pool): Promise<number> {
  const { options, stateFolder, defaults, logs } = plan;
  const cleanup = new CleanupStack();
  cleanup.defer(() => pool.close());
  let daemon: Daemon | undefined;
  try {
    if (options.summary !== undefined) await prepareSummaryFile(options.summary);
    const order = await orderOf(plan);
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
    const { name } = await daemon.define(order, { fresh: options.fresh });
    const control = await serveControl(daemon, { stateFolder });
    cleanup.defer(() => control.close());
    const code = await runCrawl(daemon, name, plan);
    await cleanup.run();
    return code;
  } catch (error) {
    await cleanup.run().catch(() => undefined);
    if (error instanceof Error) error.message = logs.mask(error.message);
    throw error;
  }
}
