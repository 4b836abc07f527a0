// How a crawl is getting on: a live line for a terminal, and a log line now and then for everything else.
import type { Log } from '../model/observer.js';
import type { CrawlStatus } from '../model/status.js';
import { counted, grouped } from './counting.js';
import { pagesOf } from './remarks.js';
import type { Terminal } from './terminal.js';

const REDRAW_MS = 250;
const RATE_SAMPLES = 20;
const LOG_EVERY_MS = 60_000;

function progressLine({ round, state, reason, counts, sinks }: CrawlStatus, pagesASecond: number): string {
  const rate = pagesASecond < 10 ? pagesASecond.toFixed(1) : grouped(Math.round(pagesASecond));
  return [
    `round ${round}${state === 'running' ? '' : ` ${state}`}: ${counted(pagesOf(counts), 'page')}`,
    `${rate}/s`,
    `${grouped(counts.queued + counts.inFlight)} queued`,
    `${grouped(counts.failed)} failed`,
    counted(counts.items, 'item'),
    ...sinks.filter(({ state }) => state === 'retrying').map(({ name }) => `retrying ${name}`),
    ...(reason === null ? [] : [reason]),
  ].join(', ');
}

/** Returns the function that ends it. */
export function showProgress(terminal: Terminal, status: () => CrawlStatus): () => void {
  const samples: { at: number; pages: number }[] = [];
  const unshare = terminal.makeWayFor([process.stdout, process.stderr]);
  const timer = setInterval(() => {
    const now = status();
    const last = { at: performance.now(), pages: pagesOf(now.counts) };
    if (samples.push(last) > RATE_SAMPLES) samples.shift();
    const first = samples[0]!;
    terminal.progress(progressLine(now, Math.max(0, (1000 * (last.pages - first.pages)) / (last.at - first.at || 1))));
  }, REDRAW_MS).unref();
  return () => {
    clearInterval(timer);
    terminal.progress('');
    unshare();
  };
}

/** Logs each running crawl whose counts have changed since the last time. Returns the function that ends it. */
export function logProgress(statuses: () => Promise<CrawlStatus[]>, logOf: (crawl: string) => Log): () => void {
  let logged = new Map<string, string>();
  async function report(): Promise<void> {
    const running = (await statuses()).filter(({ state }) => state === 'running');
    const now = new Map(running.map(({ name, round, counts }) => [name, JSON.stringify([round, counts])]));
    for (const { name, round, counts, reason } of running) {
      if (now.get(name) !== logged.get(name))
        logOf(name).info({ round, ...counts, reason: reason ?? undefined }, 'progress');
    }
    logged = now;
  }
  // A store that can't be read is reported by the crawls themselves.
  const timer = setInterval(() => void report().catch(() => undefined), LOG_EVERY_MS).unref();
  return () => clearInterval(timer);
}
