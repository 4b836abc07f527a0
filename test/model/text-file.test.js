import assert from 'node:assert/strict';
import test from 'node:test';
import { readTextFile, streamTextFile } from '#src/model/text-file.js';
import { bundleSink } from '#src/sinks/module/bundle.js';
import { scratchFolder } from '../support/folder.js';

const TEXT = 'größe\r\n茶\r';
const utf16 = () => Buffer.from(`\ufeff${TEXT}`, 'utf16le');

async function streamed(file) {
  let text = '';
  for await (const piece of streamTextFile(file)) text += piece;
  return text;
}

function saved(t, name, bytes) {
  const folder = scratchFolder(t);
  folder.write(name, bytes);
  return folder.path(name);
}

test('UTF-8, and UTF-16 with a byte order mark, give the same text', async (t) => {
  for (const bytes of [TEXT, `\ufeff${TEXT}`, utf16(), utf16().swap16()]) {
    const file = saved(t, 'a.txt', bytes);
    assert.deepEqual([readTextFile(file), await streamed(file)], ['größe\n茶\n', 'größe\n茶\n']);
  }
});

test('bad bytes are refused, with the file and the fix', async (t) => {
  for (const bytes of [Buffer.from('größe', 'latin1'), Buffer.from('茶').subarray(0, 2), utf16().subarray(0, 5)]) {
    const file = saved(t, 'a.txt', bytes);
    const message = `Can't read ${file}: it is not valid UTF-8. Save it again with the encoding UTF-8.`;
    assert.throws(() => readTextFile(file), { name: 'UsageError', message });
    assert.match(await streamed(file), /\ufffd/);
  }
});

test("a sink's module is read in the same way", async (t) => {
  const code = "export const name: string = 'größe';";
  await assert.rejects(bundleSink(saved(t, 'a.ts', Buffer.from(code, 'latin1'))), /a\.ts: it is not valid UTF-8/);
  const bundle = await bundleSink(saved(t, 'a.ts', Buffer.from(`\ufeff${code}`, 'utf16le')));
  assert.match(bundle, /"gr\\xF6\\xDFe"/);
});
