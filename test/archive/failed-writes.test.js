import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { Archive } from '#src/archive/archive.js';
import { decodeResponse, encodeResponse } from '#src/archive/record.js';
import { damageOf } from '#src/archive/verify.js';
import { atEveryWrite, flipBit } from '../support/failing-disk.js';
import { scratchFolder } from '../support/folder.js';

const record = (body) =>
  encodeResponse({ url: 'http://site.test/', status: 200, headers: {}, body: Buffer.from(body), date: 1000 }, []);

async function bodiesIn(archive) {
  const bodies = [];
  for await (const found of archive.records()) bodies.push(String(decodeResponse(found).body));
  return bodies;
}

test('an I/O error at any write is reported, and loses no flushed record', async (t) => {
  const kinds = await atEveryWrite(async (failing) => {
    const folder = scratchFolder(t);
    const flushed = new Map();
    async function add(archive, body) {
      const ref = archive.append(record(body));
      await archive.flush();
      flushed.set(body, ref);
    }
    const first = new Archive(folder.root);
    const error = await failing(async () => {
      await add(first, 'a');
      await add(first, 'b');
      await first.prune({ maxBytes: 4000 });
      await add(first, 'c');
    });
    if (error) assert.match(error.message, /^Can't write the archive in .*: (the disk is full|i\/o error)/);
    await add(first, 'again');
    await first.close();
    const second = new Archive(folder.root);
    await add(second, 'next');
    await second.close();

    for (const [body, ref] of flushed) assert.equal(String(decodeResponse(await second.read(ref)).body), body);
    for (const name of fs.readdirSync(folder.root)) assert.equal(await damageOf(folder.path(name), 0), undefined);
  });
  assert.deepEqual(kinds, ['datasync', 'mkdir', 'open', 'rm', 'sync', 'write', 'writeFile']);
});

test('a damaged record is never read or passed over, but the torn end of an open file is no damage', async (t) => {
  const folder = scratchFolder(t);
  const archive = new Archive(folder.root);
  const [, middle, last] = ['a', 'b', 'c'].map((body) => archive.append(record(body)));
  await archive.close();
  const file = folder.path(middle.file);
  for (const at of [0, 17, 30, middle.length - 6]) {
    flipBit(file, middle.offset + at);
    assert.equal(await damageOf(file, 0), `has a broken record at byte ${middle.offset}`);
    await assert.rejects(bodiesIn(archive), /is damaged/);
    flipBit(file, middle.offset + at);
  }

  fs.truncateSync(file, last.offset + 20);
  await assert.rejects(bodiesIn(archive), /is damaged at byte/);
  fs.writeFileSync(`${file}.open`, '0');
  assert.deepEqual([await damageOf(file, last.offset), await bodiesIn(archive)], [undefined, ['a', 'b']]);
  fs.truncateSync(file, last.offset);
  assert.match(await damageOf(file, last.offset + last.length), /has lost its records/);
});
