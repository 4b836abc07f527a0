import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Level } from 'level';
import { openLevelStore } from '#src/store/level.js';
import { checkManifestAndLogs, checkTables } from '#src/store/leveldb/check.js';
import { verifyStore } from '#src/store/leveldb/verify.js';
import { flipBit } from '../support/failing-disk.js';
import { scratchFolder } from '../support/folder.js';

const DAMAGED = { name: 'OperationError', message: /is damaged: .*Restore a backup/ };
const ALL = { gte: 'k/', lt: 'k0' };

/** Bytes that can't be compressed, so that they can be found in a table. */
const noise = (seed, bytes) => createHash('shake256', { outputLength: bytes }).update(String(seed)).digest();
const entry = (n, bytes = 300) => ({ key: `k/${noise(`key ${n}`, 9).toString('hex')}`, value: noise(n, bytes) });
const filesOf = (folder, pattern) =>
  fs.readdirSync(folder).flatMap((name) => (pattern.test(name) ? [path.join(folder, name)] : []));
const sizeOf = (file) => fs.statSync(file).size;
const [TABLE, LOG, MANIFEST] = [/\.ldb$/, /\d\.log$/, /^MANIFEST/];

/** 30 entries in a table, and 21 in a log of three blocks. `copy()` gives a new folder with the same files. */
async function sample(t) {
  const scratch = scratchFolder(t);
  const original = scratch.path('original');
  let store = await openLevelStore(original);
  await store.batch(Array.from({ length: 30 }, (_, n) => entry(n)));
  await store.close();
  store = await openLevelStore(original);
  for (let n = 30; n < 50; n++) await store.batch([entry(n, 1500)]);
  const beforeLast = { bytes: sizeOf(filesOf(original, LOG)[0]), mark: fs.readFileSync(`${original}/COMMITTED`) };
  await store.batch([entry(50, 45_000)]);
  await store.close();
  let copies = 0;
  function copy() {
    const folder = scratch.path(String(copies++));
    fs.cpSync(original, folder, { recursive: true });
    return folder;
  }
  return { copy, beforeLast };
}

const damageOf = async (folder) => (await verifyStore(folder, () => {})).damage;

async function assertRefused(folder) {
  assert.notDeepEqual(await damageOf(folder), []);
  // The first try must not clear the evidence away.
  for (let tries = 0; tries < 2; tries++) await assert.rejects(openLevelStore(folder), DAMAGED);
}

/** Gives the number of entries. */
async function assertSound(folder) {
  assert.deepEqual(await damageOf(folder), []);
  const store = await openLevelStore(folder);
  const { length } = await store.range(ALL, 1000).finally(() => store.close());
  return length;
}

const position = fc.noBias(fc.nat(999_999)).map((n) => (size) => Math.floor((n / 1e6) * size));

test('a flipped bit in any file is refused', async (t) => {
  const { copy } = await sample(t);
  for (const pattern of [TABLE, LOG, MANIFEST, /^CURRENT$/]) {
    await fc.assert(
      fc.asyncProperty(position, fc.nat(7), async (within, bit) => {
        const folder = copy();
        const [file] = filesOf(folder, pattern);
        // A table's footer has padding that nothing reads.
        flipBit(file, within(sizeOf(file) - (pattern === TABLE ? 48 : 0)), bit);
        await assertRefused(folder);
      }),
      { seed: 1, numRuns: 12 },
    );
  }
});

test('a file that is lost, cut short or has lost a part of its middle is refused', async (t) => {
  const { copy, beforeLast } = await sample(t);
  const rewrite = (change) => (file) => fs.writeFileSync(file, change(fs.readFileSync(file)));
  const harms = [
    fs.rmSync,
    (file) => fs.truncateSync(file, 0),
    (file) => fs.truncateSync(file, sizeOf(file) >> 1),
    (file) => fs.truncateSync(file, sizeOf(file) - 1),
    rewrite((bytes) => bytes.fill(0, bytes.length >> 2, bytes.length >> 1)),
    rewrite((bytes) => Buffer.concat([bytes.subarray(0, bytes.length >> 2), bytes.subarray(bytes.length >> 1)])),
  ];
  const cases = [TABLE, LOG, MANIFEST, /^CURRENT$/].flatMap((pattern) => harms.map((harm) => [pattern, harm]));
  cases.push([LOG, (file) => fs.truncateSync(file, beforeLast.bytes)], [/\.(ldb|log)$|^MANIFEST|^CURRENT/, fs.rmSync]);
  for (const [pattern, harm] of cases) {
    const folder = copy();
    for (const file of filesOf(folder, pattern)) harm(file);
    await assertRefused(folder);
  }
});

test('past the limit of the check before an open, a table is still missed if it is cut short', async (t) => {
  const folder = (await sample(t)).copy();
  const [{ tables }, [table]] = [await checkManifestAndLogs(folder), filesOf(folder, TABLE)];
  flipBit(table, 100);
  await checkTables(folder, tables, 0);
  fs.truncateSync(table, 100);
  await assert.rejects(checkTables(folder, tables, 0), /has 100 bytes/);
});

test('a hole in a log is found without the file COMMITTED, as in a store of format 1', async (t) => {
  const folder = (await sample(t)).copy();
  fs.rmSync(`${folder}/COMMITTED`);
  flipBit(filesOf(folder, LOG)[0], 2000);
  await assertRefused(folder);
});

test('the older of two logs is refused if it has lost commits', async (t) => {
  const { copy, beforeLast } = await sample(t);
  for (const kept of [Infinity, beforeLast.bytes, 0]) {
    // As after a kill while a full log was becoming a table: the next log has commits, and the manifest is the old one.
    const [folder, later] = [copy(), copy()];
    const store = await openLevelStore(later);
    await store.batch([entry(51)]);
    await store.close();
    if (kept < Infinity) fs.truncateSync(filesOf(folder, LOG)[0], kept);
    for (const file of filesOf(later, /\d\.log$|COMMITTED/)) fs.cpSync(file, path.join(folder, path.basename(file)));
    if (kept < Infinity) await assertRefused(folder);
    else assert.equal(await assertSound(folder), 52);
  }
});

test('whatever a power cut leaves of the last write is no damage', async (t) => {
  const { copy, beforeLast } = await sample(t);
  const marks = fc.constantFrom(beforeLast.mark, '', Buffer.alloc(48), beforeLast.mark.subarray(0, 4));
  await fc.assert(
    fc.asyncProperty(position, position, fc.constantFrom(0, 0xaa), marks, async (end, hole, filler, mark) => {
      const folder = copy();
      const [file] = filesOf(folder, LOG);
      const whole = fs.readFileSync(file);
      // The disk has stored the pages of the write in any order.
      const last = whole.subarray(beforeLast.bytes);
      last.subarray(hole(last.length)).subarray(0, 4096).fill(filler);
      fs.writeFileSync(file, whole.subarray(0, beforeLast.bytes + end(last.length + 1)));
      fs.writeFileSync(`${folder}/COMMITTED`, mark);
      assert.equal(await assertSound(folder), 50);
    }),
    { seed: 2, numRuns: 20 },
  );
});

test('what a power cut leaves of a compaction or of a new store is no damage', async (t) => {
  const folder = (await sample(t)).copy();
  fs.writeFileSync(`${folder}/000099.ldb`, noise(1, 5000));
  fs.appendFileSync(filesOf(folder, MANIFEST)[0], Buffer.concat([noise(2, 4), Buffer.of(20, 0, 1), Buffer.alloc(20)]));
  assert.equal(await assertSound(folder), 51);

  const unborn = scratchFolder(t);
  unborn.write('CURRENT', 'MANIFEST-000001\n');
  unborn.write('MANIFEST-000001', '');
  assert.equal(await assertSound(unborn.root), 0);
});

test('a bit that flips while the store is open is never read, and ends all use of the store', async (t) => {
  const { copy } = await sample(t);
  const { key, value } = entry(7);
  const reads = [
    [value.subarray(100, 120), (store) => store.getMany([key])],
    [key.slice(-8), (store) => store.range(ALL, 1000)],
    [key.slice(-8), (store) => store.snapshot().next()],
    // A key that damage has hidden reads as missing, so the next commit may be wrong.
    [key.slice(-8), (store) => sleep(600).then(() => store.batch([entry(60)]))],
  ];
  for (const [part, use] of reads) {
    const folder = copy();
    const [table] = filesOf(folder, TABLE);
    const store = await openLevelStore(folder);
    t.after(() => store.close());
    flipBit(table, fs.readFileSync(table).indexOf(part));
    await assert.rejects(use(store), DAMAGED);
    await assert.rejects(store.batch([]), DAMAGED);
    await assert.rejects(store.getMany(['other']), DAMAGED);
  }
});

test('a commit to a log that was deleted is refused', async (t) => {
  const folder = (await sample(t)).copy();
  const store = await openLevelStore(folder);
  t.after(() => store.close());
  await store.batch([entry(60)]);
  fs.rmSync(filesOf(folder, LOG)[0]);
  await assert.rejects(store.batch([entry(61)]), DAMAGED);
});

test('damage that a compaction has copied under a good checksum is still found', async (t) => {
  const folder = (await sample(t)).copy();
  const { key, value } = entry(7);
  const [table] = filesOf(folder, TABLE);
  flipBit(table, fs.readFileSync(table).indexOf(value));
  const level = new Level(folder);
  await level.compactRange('', '~');
  await level.close();

  assert.deepEqual(await damageOf(folder), [`the entry "${key}" fails its checksum`]);
  const store = await openLevelStore(folder);
  t.after(() => store.close());
  await assert.rejects(store.getMany([key]), DAMAGED);
});
