// A list of start URLs is stored under its hash, which is known only at its end. So a long one waits in a file first.
import { createHash, randomUUID } from 'node:crypto';
import fs, { type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import type { Store } from '../../model/backend.js';
import type { StartList } from '../../model/definition.js';
import { UsageError } from '../../model/errors.js';
import { ID_LENGTH } from '../../model/identity.js';
import { hostOf } from '../../model/url-parts.js';
import { globalKeys } from '../../store/keys.js';
import type { StartFacts } from './naming.js';
import type { UrlBatches } from './crawl-spec.js';

const CHUNK_URLS = 5000;
const CHUNK_CHARACTERS = 2 ** 21;
const BATCH_BYTES = 2 ** 22;
const SAMPLE_SIZE = 100;

/** The hosts that sort first, so that the sample does not depend on the order of the URLs. */
export function sampleHosts(urls: readonly string[], earlier: readonly string[] = []): string[] {
  const last = earlier[SAMPLE_SIZE - 1];
  const hosts = new Set(earlier);
  for (const url of urls) {
    const host = hostOf(url);
    if (last === undefined || host < last) hosts.add(host);
  }
  return [...hosts].sort().slice(0, SAMPLE_SIZE);
}

async function* inChunks(batches: UrlBatches): AsyncGenerator<string[]> {
  let chunk: string[] = [];
  let characters = 0;
  for await (const batch of batches) {
    for (const url of batch) {
      chunk.push(url);
      characters += url.length;
      if (chunk.length < CHUNK_URLS && characters < CHUNK_CHARACTERS) continue;
      yield chunk;
      [chunk, characters] = [[], 0];
    }
  }
  if (chunk.length > 0) yield chunk;
}

/** It has no name once it is open, so no kill leaves it behind. */
async function openSpool(folder: string): Promise<FileHandle> {
  const file = path.join(folder, `list-${randomUUID()}.tmp`);
  const spool = await fs.open(file, 'wx+', 0o600);
  await fs.rm(file);
  return spool;
}

export interface CheckedList {
  readonly list: StartList;
  readonly facts: StartFacts;
}

export interface SpooledList extends CheckedList {
  storeIn(store: Store): Promise<void>;
}

/** Reads the URLs to their end in flat memory and gives the result to `use`. Nothing is stored unless that asks. */
export async function withStartList<Result>(
  urls: UrlBatches,
  spoolFolder: string,
  use: (spooled: SpooledList) => Promise<Result>,
): Promise<Result> {
  const hasher = createHash('sha256');
  const sizes: number[] = [];
  let first: Buffer | undefined;
  let spool: FileHandle | undefined;
  let firstUrls: string[] = [];
  let hosts: string[] = [];
  let count = 0;

  async function storeIn(store: Store, hash: string): Promise<void> {
    let writes = [{ key: globalKeys.startLists.key(hash, 0), value: first }];
    let [position, flushedAt] = [0, 0];
    for (const [index, size] of sizes.entries()) {
      const { buffer } = await spool!.read(Buffer.allocUnsafe(size), 0, size, position);
      writes.push({ key: globalKeys.startLists.key(hash, index + 1), value: buffer });
      position += size;
      if (position - flushedAt < BATCH_BYTES) continue;
      await store.batch(writes);
      [writes, flushedAt] = [[], position];
    }
    if (writes.length > 0) await store.batch(writes);
  }

  try {
    for await (const chunk of inChunks(urls)) {
      const lines = Buffer.from(chunk.join('\n'));
      hasher.update(lines).update('\n');
      count += chunk.length;
      hosts = sampleHosts(chunk, hosts);
      if (first === undefined) [first, firstUrls] = [lines, chunk.slice(0, SAMPLE_SIZE)];
      else {
        spool ??= await openSpool(spoolFolder);
        await spool.writeFile(lines);
        sizes.push(lines.length);
      }
    }
    if (count === 0) throw new UsageError('The list of start URLs is empty. Put one http:// or https:// URL a line.');
    const hash = hasher.digest('base64url').slice(0, ID_LENGTH);
    return await use({
      list: { hash, chunks: sizes.length + 1, count },
      facts: { firstUrls, hosts, hashOfAll: count > firstUrls.length ? hash : undefined },
      storeIn: (store) => storeIn(store, hash),
    });
  } finally {
    await spool?.close();
  }
}
