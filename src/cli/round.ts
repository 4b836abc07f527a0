// One round of one crawl, from opening the state to the exit code.
import { builtinBundle, bundleFile } from '../bundle/bundle.js';
import { serveControl } from '../control/server.js';
import type { Daemon } from '../daemon/daemon.js';
import { openLocal } from '../daemon/local.js';
import type { CrawlOrder } from '../daemon/order.js';
import type { CrawlDefinition } from '../model/definition.js';
import { exitCodeFor } from '../model/status.js';
import type { Pool } from '../pool/pool.js';
import { logProgress, showProgress } from '../telemetry/progress.js';
import { logRemarks } from '../telemetry/remarks.js';
import { Closers } from '../daemon/closers.js';
import type { RunPlan } from './once.js';
import { checkSummaryFile, closingSummary, writeSummaryFile } from './summary.js';

async function* listed(urls: readonly string[], file: string): AsyncGenerator<readonly string[]> {
  const { readUrlList } = await import('../bundle/url-list.js');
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

/** Runs the crawl until it rests, and shows how it is getting on. */
async function attend(daemon: Daemon, name: string, { terminal, logs, onStop }: RunPlan): Promise<void> {
  const crawl = await daemon.crawl(name);
  const started = crawl.start();
  onStop(() => {
    logs.of(name).info({}, 'Stopping once the open requests have ended. A second signal exits at once.');
    // It is refused if the crawl has come to rest or crashed meanwhile, and then the run ends anyway.
    started.then(() => crawl.stop()).catch(() => undefined);
  });
  const endProgress = terminal?.live
    ? showProgress(terminal, () => crawl.status())
    : logProgress(
        () => Promise.resolve([crawl.status()]),
        (name) => logs.of(name),
      );
  try {
    await started;
    await crawl.settled();
  } finally {
    endProgress();
  }
}

async function conclude(daemon: Daemon, definition: CrawlDefinition, plan: RunPlan, tookMs: number): Promise<number> {
  const { terminal, logs, options } = plan;
  const status = await daemon.status(definition.name);
  if (options.summary !== undefined) writeSummaryFile(options.summary, logs.mask(JSON.stringify(status, null, 2)));
  if (terminal) terminal.print(logs.mask(closingSummary(status, definition, tookMs, terminal)));
  else logRemarks(logs.of(definition.name), status, definition);
  return exitCodeFor(status);
}

export async function runRound(plan: RunPlan, pool: Pool): Promise<number> {
  const { options, stateFolder, defaults, logs } = plan;
  const closers = new Closers();
  closers.add(() => pool.close());
  let daemon: Daemon | undefined;
  try {
    if (options.summary !== undefined) checkSummaryFile(options.summary);
    const order = await orderOf(plan);
    const read = async () => ({ statuses: (await daemon?.statuses()) ?? [], threads: pool.threads() });
    const metrics =
      options.metrics === undefined
        ? undefined
        : await (await import('../telemetry/metrics-server.js')).serveMetrics(options.metrics, read);
    closers.add(() => metrics?.close());

    const local = await openLocal({ mode: 'run', stateFolder, defaults, logs, meters: metrics?.metrics }, pool);
    closers.add(() => local.close());
    daemon = local.daemon;
    const definition = await daemon.define(order, { fresh: options.fresh });
    const control = await serveControl(daemon, { stateFolder });
    closers.add(() => control.close());
    closers.add(() => local.daemon.close());

    const began = performance.now();
    try {
      await attend(daemon, definition.name, plan);
    } catch (error) {
      const status = await daemon.status(definition.name).catch(() => undefined);
      if (status && options.summary !== undefined)
        closers.add(() => writeSummaryFile(options.summary!, logs.mask(JSON.stringify(status, null, 2))));
      throw error;
    }
    const code = await conclude(daemon, daemon.definition(definition.name), plan, performance.now() - began);
    await closers.close();
    return code;
  } catch (error) {
    await closers.close().catch(() => undefined);
    if (error instanceof Error) error.message = logs.mask(error.message);
    throw error;
  }
}
