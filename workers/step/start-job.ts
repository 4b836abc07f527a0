// Turns start URLs into links, a batch at a time.
import type { StartJob } from '../../src/model/job.js';
import type { OutcomeBody } from '../../src/model/outcome.js';
import { Effects } from './effects.js';
import { NO_OPTIONS, Requests } from './requests.js';
import type { Runtime } from './runtime.js';
import { StartCursor } from './start-cursor.js';
import { readStartEntry } from './start-entry.js';

const BATCH = 5000;
/** A slow `start` hands over what it has, so the crawl begins; and it hands over nothing now and then, so a stop is heard. */
const PATIENCE = { someMs: 200, noneMs: 1000 };

/** Where this thread stopped reading. Without it, each batch would read all the earlier ones again. */
const places = new WeakMap<Runtime, { readonly round: number; readonly cursor: StartCursor }>();

function takeCursor({ round, offset }: StartJob, runtime: Runtime): StartCursor {
  const kept = places.get(runtime);
  places.delete(runtime);
  if (kept?.round === round && kept.cursor.position <= offset) return kept.cursor;
  kept?.cursor.close();
  return new StartCursor(runtime.spider.start, runtime.params);
}

export async function runStartJob(job: StartJob, runtime: Runtime): Promise<OutcomeBody> {
  const { attempt, urls, offset, round, routed } = job;
  const [step = ''] = routed ? [] : runtime.spider.steps.keys();
  const base = { baseUrl: 'http://start.invalid/', charset: 'utf-8' };
  const requests = new Requests(new Effects(runtime), { id: '', url: base.baseUrl, options: { step }, base });
  const firstStep = { options: { step } };
  function take(entry: unknown, index: number): void {
    const { url, plan = firstStep } = readStartEntry(entry, index, runtime.spider.steps);
    requests.add(url, routed ? NO_OPTIONS : plan);
  }

  const cursor = urls ? undefined : takeCursor(job, runtime);
  const patience = { ...PATIENCE, silenceMs: runtime.context.settings.stepTimeout };
  try {
    const read = (): unknown => (cursor ? cursor.read(offset, BATCH, patience, take) : urls?.forEach(take));
    await runtime.watch(attempt, read, 2 * PATIENCE.noneMs);
    if (routed) return { kind: 'start', links: requests.pack(), matching: runtime.matching.map(([name]) => name) };
    if (!cursor || cursor.finished) return { kind: 'start', links: requests.pack() };
    places.set(runtime, { round, cursor });
    return { kind: 'start', links: requests.pack(), nextOffset: Math.max(offset, cursor.position) };
  } catch (error) {
    cursor?.close();
    return runtime.failure('setup', error);
  }
}
