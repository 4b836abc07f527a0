// A store that reads through to another, and keeps its own writes on disk beside it.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Entry, KeyRange, Store, Write } from '../model/backend.js';
import { after } from './keys.js';
import { type ClosableStore, openScratchStore } from './level.js';

// The upper store puts one byte before each value. An empty value hides the key.
const PRESENT = Buffer.of(1);

const wrap = ({ key, value }: Write): Write => ({
  key,
  value: value === undefined ? '' : Buffer.concat([PRESENT, typeof value === 'string' ? Buffer.from(value) : value]),
});

const unwrap = (stored: Buffer): Buffer | undefined => (stored.length === 0 ? undefined : stored.subarray(1));

const compareKeys = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

async function mergedRange(lower: Store, upper: Store, range: KeyRange, limit: number): Promise<Entry[]> {
  const found: Entry[] = [];
  for (let rest = range; found.length < limit;) {
    const [below, above] = await Promise.all([lower.range(rest, limit), upper.range(rest, limit)]);
    const merged = new Map<string, Buffer | undefined>(below);
    for (const [key, stored] of above) merged.set(key, unwrap(stored));
    // Past the end of a full page, only one side is known.
    const pageEnds = [below, above].filter((page) => page.length === limit).map((page) => page.at(-1)![0]);
    const [knownUpTo] = pageEnds.sort(compareKeys);
    for (const key of [...merged.keys()].sort(compareKeys)) {
      const value = merged.get(key);
      if (value) found.push([key, value]);
      if (key === knownUpTo) break;
    }
    if (knownUpTo === undefined) break;
    rest = after(range, knownUpTo);
  }
  return found.slice(0, limit);
}

/** Writes never reach `base`. They lie in a new folder under `scratchFolder`, which `close` deletes. */
export async function overlayStore(base: Store, scratchFolder: string): Promise<ClosableStore> {
  await fs.mkdir(scratchFolder, { recursive: true, mode: 0o700 });
  const folder = await fs.mkdtemp(path.join(scratchFolder, 'overlay-'));
  const upper = await openScratchStore(folder);
  return {
    batch: (writes) => upper.batch(writes.map(wrap)),
    async getMany(keys) {
      const [below, above] = await Promise.all([base.getMany(keys), upper.getMany(keys)]);
      return above.map((stored, index) => (stored ? unwrap(stored) : below[index]));
    },
    range: (range, limit) => mergedRange(base, upper, range, limit),
    async close() {
      await upper.close();
      await fs.rm(folder, { recursive: true, force: true });
    },
  };
}
