import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { atEveryWrite } from '../support/failing-disk.js';
import { scratchFolder } from '../support/folder.js';
import { items, Outbox } from '../support/outbox.js';

for (const file of ['out.jsonl', 'out.csv', 'feed.jsonl']) {
  test(`after an I/O error at any write, ${file} gets what it would have got without`, async (t) => {
    async function play(failing) {
      const folder = scratchFolder(t);
      const outbox = new Outbox(t);
      const outputs = file === 'feed.jsonl' ? { changes: folder.path(file) } : { sinks: [folder.path(file)] };
      await outbox.beginRound(...items('a', 'b')).deliver(outputs);
      outbox.beginRound(...items('c', 'd')).add(...items('e'));
      const error = await failing(() => outbox.deliver(outputs));
      if (error) assert.match(error.message, /^Can't write .*: (the disk is full|i\/o error)/);
      await outbox.deliver(outputs);
      const names = fs.readdirSync(folder.root).filter((name) => !name.startsWith('.'));
      return names.map((name) => [name, folder.read(name)]);
    }
    const expected = await play((work) => work().then(() => undefined));
    const kinds = await atEveryWrite(async (failing) => assert.deepEqual(await play(failing), expected));
    for (const kind of ['datasync', 'open', 'sync', 'write']) assert.ok(kinds.includes(kind), kind);
  });
}
