// LevelDB under a frontier's load: is resident memory bounded, and does the cost of a key stay level as the store grows?
// Usage: node bench/store.js [--keys 20000000]
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { keysOfCrawl } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { checkManifestAndLogs, checkTables } from '#src/store/leveldb/check.js';

const { values } = parseArgs({ options: { keys: { type: 'string', default: '20000000' } } });
const URLS_A_BATCH = 2500;
const REPORTS = 5;
const LOOKUPS = 5000;
const batchesAReport = Math.ceil(Number(values.keys) / 2 / URLS_A_BATCH / REPORTS);
if (!(batchesAReport > 0)) throw new Error('--keys takes a positive number.');

const { marks, queued } = keysOfCrawl('bench');
const idsOf = (count) =>
  randomBytes(12 * count)
    .toString('base64url')
    .match(/.{16}/g);
let urls = 0;

/** Each URL has a mark under a random id, and a place in its host's queue. */
const writesFor = (ids) =>
  ids.flatMap((id) => {
    const origin = `http://host${++urls % 1000}.example`;
    const request = `{"id":"${id}","url":"${origin}/catalog/item/${urls}","options":{"step":"page"},"depth":3}`;
    return [
      { key: marks.key(id), value: `1 3 0 ${urls}` },
      { key: queued.key(origin, 0, urls), value: request },
    ];
  });

async function timed(count, work) {
  const [began, cpu] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  return `${Math.round(count / (performance.now() - began))}k/s at ${((user + system) / count).toFixed(1)} CPU-µs`;
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-bench-'));
const store = await openLevelStore(folder);
try {
  const known = [];
  for (let report = 0; report < REPORTS; report++) {
    const writing = await timed(batchesAReport * URLS_A_BATCH, async () => {
      for (let batch = 0; batch < batchesAReport; batch++) {
        const ids = idsOf(URLS_A_BATCH);
        known.push(...ids.slice(0, 5).map((id) => Buffer.from(marks.key(id)).toString()));
        await store.batch(writesFor(ids));
      }
    });
    const sample = known.toSorted(() => Math.random() - 0.5).slice(0, LOOKUPS);
    const hits = await timed(sample.length, () => store.getMany(sample));
    const misses = await timed(LOOKUPS, () => store.getMany(idsOf(LOOKUPS).map(marks.key)));
    const peakMb = Math.round(process.resourceUsage().maxRSS / 1024);
    console.log(`${2 * urls} keys: new URLs ${writing}; hits ${hits}; misses ${misses}; peak ${peakMb} MB`);
  }
  await store.close();
  const began = process.cpuUsage();
  const { tables } = await checkManifestAndLogs(folder);
  await checkTables(folder, tables);
  const { user, system } = process.cpuUsage(began);
  const megabytes = Math.round(tables.reduce((sum, { size }) => sum + size, 0) / 2 ** 20);
  console.log(`The check before an open: ${megabytes} MB of tables in ${Math.round((user + system) / 1000)} CPU-ms`);
} finally {
  await store.close();
  fs.rmSync(folder, { recursive: true });
}
