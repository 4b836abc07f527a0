// Hands items to code in this process, as the library's `crawl()` needs. Each item arrives at least once.
import { randomUUID } from 'node:crypto';
import { OperationError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import { itemsIn } from './formats.js';
import { SinkDown, type Sink, type SinkContext } from './sink.js';

/** The next batch waits for the promise, and in time so does the crawl. */
export type Receive = (items: JsonObject[]) => Promise<void>;

const receivers = new Map<string, Receive>();

export const isReceiver = (spec: string): boolean => /^receiver:[0-9a-f-]{36}$/.test(spec);

/**
 * Gives a sink to list in a crawl's definition. All of a crawl's receivers share one cursor, so a later one resumes.
 * `unregister` gives up the batch that is being received, which then comes again on resume.
 */
export function registerReceiver(receive: Receive): { spec: string; unregister: () => void } {
  const spec = `receiver:${randomUUID()}`;
  let giveUp = (): void => {};
  receivers.set(
    spec,
    (items) =>
      new Promise((resolve, reject) => {
        giveUp = () => reject(readerGone());
        receive(items).then(resolve, reject);
      }),
  );
  function unregister(): void {
    receivers.delete(spec);
    giveUp();
  }
  return { spec, unregister };
}

/** The reader left of its own will, so this is no news to it. */
export class ReaderGone extends SinkDown {}

const readerGone = (): ReaderGone => new ReaderGone('The program has stopped reading the items.');

export function receiverSink(spec: string, { crawl, cursor }: SinkContext): Sink {
  if (!receivers.has(spec)) {
    throw new OperationError(
      `Crawl "${crawl}" gives its items to a program that calls crawl(). Run that, or name another sink with -o.`,
    );
  }
  return {
    open: async () => (await cursor.load())?.next ?? 0,
    async write({ events, to }) {
      const items = itemsIn(events);
      if (items.length > 0) await (receivers.get(spec)?.(items) ?? Promise.reject(readerGone()));
      await cursor.save({ next: to });
      return to;
    },
    close: () => Promise.resolve(),
  };
}
