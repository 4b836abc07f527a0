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
import { SinkProcess } from './process.js';

/** The cursor's note that holds the bundle. */
const CODE_NOTE = 0;

interface Position {
  readonly next: number;
  /**
   * From this round on, an id also stands for the record's content, since a round's number comes again after a restore.
   * A position of format 1 lacks it, and the records of its round keep the ids that they may have been given.
   */
  readonly contentIdsFrom?: number;
}

/** The calls that hand a batch over, in the order of its events. Items are JSON already, and are not parsed here. */
function* callsFor({ round, events }: Batch, lineage: string, contentIdsFrom: number): Generator<SinkCall> {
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
    const content =
      event.type === 'item'
        ? `"url":${JSON.stringify(event.url)},"item":${event.json},"change":"${event.change ?? 'unchanged'}"`
        : `"before":${event.before}`;
    const id = digest(`${lineage} ${round} ${method} ${key}${round < contentIdsFrom ? '' : ` ${content}`}`);
    records.push(`{"id":"${id}","key":${key},"round":${round},${content}}`);
  }
  if (records.length > 0) yield { method, argument: `[${records.join()}]` };
}

/** The bundle is stored, so the crawl goes on where the file is gone, as on another machine of a cluster. */
async function codeOf(file: string, stored: string | undefined): Promise<string> {
  if (existsSync(file)) return bundleSink(file);
  if (stored !== undefined) return stored;
  throw new UsageError(`There is no sink module ${file}. Check the path.`);
}

export async function moduleSink(file: string, context: SinkContext): Promise<Sink> {
  const { name, crawl, params, secrets, span, cursor } = context;
  let stored = (await cursor.loadNote<{ code: string }>(CODE_NOTE))?.code;
  const code = await codeOf(file, stored);
  const reasonOf = (error: unknown): string => mask(messageOf(error), secrets).replace(/\.$/, '');
  const down = (error: unknown): never => {
    throw new SinkDown(`The sink ${name} failed: ${reasonOf(error)}.`);
  };
  let child: SinkProcess | undefined;
  let hasLoaded = false;
  let isOpen = false;
  let contentIdsFrom = 0;

  async function start(): Promise<void> {
    const started = (child = new SinkProcess(context));
    // Starting a process on a busy machine can take longer than a short `sinkTimeout`.
    await started
      .call({ method: 'load', code }, Math.max(context.settings.sinkTimeout, LIMITS.sinkPause.value))
      .catch((error: unknown) => {
        if (!hasLoaded) throw new UsageError(`${name} is no sink module: ${reasonOf(error)}.`);
        down(error);
      });
    hasLoaded = true;
    await started.call({ method: 'open', argument: JSON.stringify({ crawl, params } satisfies SinkSetup) }).catch(down);
    isOpen = true;
  }

  return {
    // Only the module's own `open` can tell whether it refuses.
    check: start,

    async open() {
      if (!isOpen) await start();
      const position = (await cursor.load<Position>()) ?? { next: 0, contentIdsFrom: 0 };
      contentIdsFrom = position.contentIdsFrom ?? context.round + 1;
      if (code !== stored || position.contentIdsFrom === undefined)
        await cursor.save({ ...position, contentIdsFrom }, [CODE_NOTE, { code }]);
      stored = code;
      return position.next;
    },

    async write(batch) {
      const running = child!;
      for (const call of callsFor(batch, span.lineage, contentIdsFrom)) await running.call(call).catch(down);
      await cursor.save({ next: batch.to, contentIdsFrom });
      return batch.to;
    },

    async close() {
      const running = child;
      const mayClose = isOpen && running?.isReady;
      [child, isOpen] = [undefined, false];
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
