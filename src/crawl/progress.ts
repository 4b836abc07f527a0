import { randomUUID } from 'node:crypto';
import type { Store } from '../model/backend.js';
import type { Progress } from '../model/progress.js';
import type { CrawlStatus, RoundCounts, RoundFindings } from '../model/status.js';
import { keysOfCrawl } from '../store/keys.js';
import { getJson } from '../store/reading.js';

// prettier-ignore
export const noCounts = (): RoundCounts => ({
  fetched: 0, unchanged: 0, gone: 0, failed: 0, skipped: 0, queued: 0, inFlight: 0,
  items: 0, added: 0, changed: 0, removed: 0, conflicts: 0,
});

// prettier-ignore
export const noFindings = (): RoundFindings => ({
  skipped: {}, firstSkips: {}, failures: {}, steps: {}, rules: {}, notes: {}, scriptOnly: 0,
});

function noProgress(): Progress {
  return {
    state: 'idle',
    round: 0,
    open: false,
    replay: false,
    startedAt: null,
    endedAt: null,
    result: null,
    lastSuccessAt: null,
    stopReason: null,
    blocked: false,
    outOfPages: false,
    hold: null,
    heldInput: null,
    cancelling: false,
    incomplete: false,
    cutShort: false,
    scope: { digest: '', changed: false },
    spent: 0,
    queuedSteps: {},
    ledgerSize: 0,
    counts: noCounts(),
    findings: noFindings(),
    outbox: { lineage: randomUUID(), first: 0, end: 0, size: 0 },
    outboxTrimmed: 0,
    start: { source: '', offset: 0, done: true },
  };
}

export async function readProgress(store: Store, crawl: string): Promise<Progress> {
  return (await getJson<Progress>(store, keysOfCrawl(crawl).progress)) ?? noProgress();
}

const isoTime = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

/** The status as stored. A running crawl adds what only it knows. */
export function statusOf(name: string, progress: Progress): CrawlStatus {
  const { round, state, result, counts, findings, hold, blocked } = progress;
  const kept = state === 'idle' && result !== 'cancelled' ? progress.ledgerSize - counts.items : 0;
  return {
    name,
    round,
    state,
    result,
    counts: { ...counts },
    ...(kept > 0 && { kept }),
    findings: structuredClone(findings),
    startedAt: isoTime(progress.startedAt),
    endedAt: isoTime(progress.endedAt),
    lastSuccessAt: isoTime(progress.lastSuccessAt),
    reason: hold?.message ?? progress.stopReason,
    blocked,
    outOfPages: state === 'stopped' && progress.outOfPages,
    hold,
    sinks: [],
  };
}
