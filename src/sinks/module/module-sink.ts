// A sink that a user wrote. Its cursor moves after it has answered, so each item arrives at least once.
import { existsSync } from 'node:fs';
import { messageOf, UsageError } from '../../model/errors.js';
import { digest } from '../../model/identity.js';
import { LIMITS } from '../../model/limits.js';
import { mask } from '../../model/secrets.js';
import type { SinkCall } from '../../model/sink-call.js';
import type { SinkSetup } from '../module-types.js';
import { SinkDown, type Batch, type Sink, type SinkContext } from '../sink.js';
import { bundleSink } from './bundle.js';
import { SinkThread } from './thread.js';

/** The cursor's note that holds the bundle. */
const CODE_NOTE = 0;

/** The calls that hand a batch over, in the order of its events. Items are JSON already, and are not parsed here. */
function* callsFor({ round, events }: Batch, lineage: string): Generator<SinkCall> {
  let method: 'write' | 'remove' = 'write';
  let records: string[] = [];
  for (const event of events) {
    if (event.type === 'round') continue;
    const wanted = event.type === 'item' ? 'write' : 'remove';
    if (records.length === LIMITS.sinkBatch.value || (records.length > 0 && wanted !== method)) {
      yield { method, argument: `[${records.join()}]` };
      records = [];
    }
    method = wanted;
    const key = JSON.stringify(event.key);
    const shared = `"id":"${digest(`${lineage} ${round} ${method} ${key}`)}","key":${key},"round":${round}`;
    records.push(
      event.type === 'item'
        ? `{${shared},"url":${JSON.stringify(event.url)},"item":${event.json},"change":"${event.change ?? 'unchanged'}"}`
        : `{${shared},"before":${event.before}}`,
    );
  }
  if (records.length > 0) yield { method, argument: `[${records.join()}]` };
}

/** The bundle is stored, so the crawl goes on where the file is gone, as on another machine of a cluster. */
async function codeOf(file: string, { cursor }: SinkContext): Promise<string> {
  const stored = (await cursor.loadNote<{ code: string }>(CODE_NOTE))?.code;
  if (!existsSync(file)) {
    if (stored !== undefined) return stored;
    throw new UsageError(`There is no sink module ${file}. Check the path.`);
  }
  const code = await bundleSink(file);
  if (code !== stored) await cursor.save((await cursor.load()) ?? { next: 0 }, [CODE_NOTE, { code }]);
  return code;
}

export async function moduleSink(file: string, context: SinkContext): Promise<Sink> {
  const { name, crawl, params, secrets, span, cursor } = context;
  const code = await codeOf(file, context);
  const reasonOf = (error: unknown): string => mask(messageOf(error), secrets).replace(/\.$/, '');
  const down = (error: unknown): never => {
    throw new SinkDown(`The sink ${name} failed: ${reasonOf(error)}.`);
  };
  let thread: SinkThread | undefined;
  let hasLoaded = false;
  let isOpen = false;

  return {
    async open() {
      const started = (thread = new SinkThread(context));
      // Starting a thread on a busy machine can take longer than a short `sinkTimeout`.
      await started
        .call({ method: 'load', code }, Math.max(context.settings.sinkTimeout, LIMITS.sinkPause.value))
        .catch((error: unknown) => {
          if (!hasLoaded) throw new UsageError(`${name} is no sink module: ${reasonOf(error)}.`);
          down(error);
        });
      hasLoaded = true;
      await started
        .call({ method: 'open', argument: JSON.stringify({ crawl, params } satisfies SinkSetup) })
        .catch(down);
      isOpen = true;
      return (await cursor.load())?.next ?? 0;
    },

    async write(batch) {
      const running = thread!;
      for (const call of callsFor(batch, span.lineage)) await running.call(call).catch(down);
      await cursor.save({ next: batch.to });
      return batch.to;
    },

    async close() {
      const running = thread;
      const mayClose = isOpen && running?.isReady;
      [thread, isOpen] = [undefined, false];
      try {
        if (mayClose)
          await running
            .call({ method: 'close' }, Math.min(context.settings.sinkTimeout, LIMITS.sinkClosing.value))
            .catch(down);
      } finally {
        running?.end();
      }
    },
  };
}
