// Keeps a spider's code from harming the other jobs of its thread, or the items on stdout.
import { Console } from 'node:console';
import fs from 'node:fs';
import { Writable } from 'node:stream';
import { bundleFolder, ignoredErrors } from '../../thread.js';
import { errorText } from '../error-text.js';
import { maskKnownSecrets } from '../known-secrets.js';
import type { LoadedSpider } from '../runtime.js';

const STDERR = 2;
/** Enough to reach the spider's own frame from deep inside a selector's parser. */
const STACK_FRAMES = 40;

const sources: Pick<LoadedSpider, 'placeOf'>[] = [];
const writeThroughMainThread = process.stderr.write.bind(process.stderr);

/** At once where possible: a thread's own stream drops what it still holds when the thread ends. */
function writeToStderr(chunk: string | Uint8Array): void {
  const bytes = Buffer.from(maskKnownSecrets(Buffer.from(chunk).toString()));
  let written = 0;
  try {
    written = fs.writeSync(STDERR, bytes);
  } catch {
    // The pipe is full, or closed.
  }
  if (written < bytes.length) writeThroughMainThread(bytes.subarray(written));
}

function redirectOutput(): void {
  const stream = new Writable({
    write(chunk: Buffer, _encoding, done) {
      writeToStderr(chunk);
      done();
    },
  });
  Object.assign(console, new Console(stream));
  process.stdout.write = process.stderr.write = stream.write.bind(stream);
}

function reportIgnored(error: unknown): void {
  const places = sources.map((source) => source.placeOf(error));
  const place = places.find((found) => found !== undefined && /:\d+$/.test(found));
  writeToStderr(
    `An error outside any step was ignored. Is an await missing? ${errorText(error, { placeOf: () => place })}\n`,
  );
}

export function confineSpiders(source: Pick<LoadedSpider, 'placeOf'>): void {
  // Only the pool's threads have a folder. Any other, such as a test runner's, is left as it is.
  if (bundleFolder === '' || sources.push(source) > 1) return;
  Error.stackTraceLimit = STACK_FRAMES;
  redirectOutput();
  ignoredErrors.report = reportIgnored;
  process.on('unhandledRejection', reportIgnored);
  process.exit = () => {
    throw new Error("a spider can't call process.exit. Use `crawlctl stop`, or the setting maxPages");
  };
}
