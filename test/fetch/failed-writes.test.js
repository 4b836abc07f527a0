import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { resolveSettings } from '#src/model/settings.js';
import { saveFile } from '#workers/fetch/files/save.js';
import { atEveryWrite } from '../support/failing-disk.js';
import { scratchFolder } from '../support/folder.js';

test('after an I/O error at any write, a download is whole or missing, and the next try saves it once', async (t) => {
  const kinds = await atEveryWrite(async (failing) => {
    const folder = scratchFolder(t);
    const file = { name: 'a.txt', owner: 'request', body: [Buffer.from('one '), Buffer.from('two')] };
    const save = () => saveFile(file, resolveSettings({ downloads: folder.root }));
    const saved = () => fs.readdirSync(folder.root).flatMap((name) => (name[0] === '.' ? [] : [folder.read(name)]));
    const error = await failing(save);
    if (error) assert.match(error.message, /can't save to the downloads folder .*(no space left|i\/o error)/);
    if (!error || saved().length > 0) assert.deepEqual(saved(), ['one two']);
    await save();
    assert.deepEqual(saved(), ['one two']);
  });
  for (const kind of ['datasync', 'link', 'mkdir', 'open', 'writeFile']) assert.ok(kinds.includes(kind), kind);
});
