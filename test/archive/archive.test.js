import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { WARCParser } from 'warcio';
import { Archive } from '#src/archive/archive.js';
import { decodeResponse, encodeResponse } from '#src/archive/record.js';
import { scratchFolder } from '../support/folder.js';

const response = (name, more) => ({
  url: `http://site.test/${name}`,
  status: 200,
  headers: {},
  body: Buffer.from(name),
  date: 1000,
  ...more,
});
const record = (name, more) => encodeResponse(response(name, more), []);

async function namesIn(archive, bounds) {
  const names = [];
  for await (const found of archive.records(bounds)) names.push(decodeResponse(found).url.split('/').at(-1));
  return names.join('');
}

function setUp(t) {
  const folder = scratchFolder(t);
  const open = () => {
    const archive = new Archive(folder.root);
    t.after(() => archive.close());
    return archive;
  };
  return { folder, open, files: () => fs.readdirSync(folder.root).sort() };
}

test('warcio reads the archive, and the headers and digests fit the stored body', async (t) => {
  const { folder, open, files } = setUp(t);
  const archive = open();
  const body = Buffer.from('<p>Théière 茶</p>');
  const headers = {
    'content-type': 'text/html',
    'content-encoding': 'br',
    'content-length': '3',
    'transfer-encoding': 'chunked',
  };
  archive.append(record('a', { body, headers }));
  archive.append(record('b', { status: 301, headers: { location: '/a' }, body: Buffer.alloc(0) }));
  await archive.close();

  const found = [];
  for await (const entry of new WARCParser(fs.createReadStream(folder.path(files()[0])))) {
    found.push({ entry, content: Buffer.from(await entry.readFully(true)) });
  }
  const [info, page, redirect] = found;
  assert.deepEqual(
    [files().length, info.entry.warcType, info.entry.warcHeader('WARC-Filename')],
    [1, 'warcinfo', files()[0]],
  );
  assert.deepEqual(
    [page.entry.warcTargetURI, page.entry.warcDate, page.content],
    ['http://site.test/a', '1970-01-01T00:00:01.000Z', body],
  );
  assert.deepEqual(Object.fromEntries(page.entry.httpHeaders.headers), {
    'content-type': 'text/html',
    'content-length': `${body.length}`,
  });
  assert.equal(page.entry.warcPayloadDigest, `sha256:${createHash('sha256').update(body).digest('hex')}`);
  assert.equal(Number(redirect.entry.httpHeaders.statusCode), 301);
});

test('a response is read back as it was', () => {
  const bodies = fc.oneof(fc.uint8Array(), fc.constantFrom('\r\n\r\n', 'a\r\n\r\nb: c\r\n'));
  const readsBack = fc.property(bodies, fc.string({ unit: fc.constantFrom('a', ':', ' ', 'é') }), (bytes, value) => {
    const body = Buffer.from(bytes);
    const given = response('a', { body, status: 299, headers: { etag: value, 'content-length': `${body.length}` } });
    assert.deepEqual(decodeResponse(encodeResponse(given, [])), given);
  });
  fc.assert(readsBack, { seed: 1 });
});

test('cookies and secrets are left out', () => {
  const body = Buffer.concat([Buffer.from([0xff]), Buffer.from('hi sécret')]);
  const given = response('?t=s%C3%A9cret', { body, headers: { 'set-cookie': 'id=session', link: 'sécret' } });
  const stored = decodeResponse(encodeResponse(given, ['s%C3%A9cret', 'sécret']));
  assert.deepEqual(
    [stored.url, stored.headers, stored.body.toString('latin1')],
    ['http://site.test/?t=***', { link: '***', 'content-length': '7' }, '\xffhi ***'],
  );
});

test('records are read by reference, before and after a flush, and by date', async (t) => {
  const { open } = setUp(t);
  const archive = open();
  const refs = [1, 2, 3].map((date) => archive.append(record(`${date}`, { date })));
  const bodyAt = async (from, ref) => decodeResponse(await from.read(ref)).body.toString();
  assert.equal(await bodyAt(archive, refs[1]), '2');
  await archive.flush();
  assert.equal(await bodyAt(open(), refs[2]), '3');
  assert.deepEqual(await Promise.all([{}, { since: 2 }, { until: 2 }].map((bounds) => namesIn(open(), bounds))), [
    '123',
    '23',
    '12',
  ]);
  assert.equal(await archive.read({ ...refs[0], file: `../${refs[0].file}` }), undefined);
});

test('a record that a kill or a power cut tore is cut off by the next writer', async (t) => {
  const torn = Buffer.from(record('x'));
  const zeroed = Buffer.from(torn).fill(0, 40);
  for (const tail of [torn.subarray(0, 5), torn.subarray(0, 30), torn.subarray(0, -1), zeroed]) {
    const { folder, open, files } = setUp(t);
    const killed = open();
    const { file } = killed.append(record('a'));
    await killed.flush();
    const whole = fs.readFileSync(folder.path(file));
    fs.appendFileSync(folder.path(file), tail);
    assert.equal(await namesIn(open()), 'a');

    const next = open();
    next.append(record('b'));
    await next.close();
    assert.deepEqual([fs.readFileSync(folder.path(file)), await namesIn(next)], [whole, 'ab']);
    assert.deepEqual(
      files().map((name) => gunzipSync(fs.readFileSync(folder.path(name))).toString('utf8', 0, 8)),
      ['WARC/1.1', 'WARC/1.1'],
    );
  }
});

test('the oldest files go when the archive is too large, or they are too old', async (t) => {
  const { folder, open, files } = setUp(t);
  const archive = open();
  await archive.prune({ maxBytes: 80_000 });
  const refs = [];
  for (const name of 'abcdefghijkl') {
    refs.push(archive.append(record(name, { body: randomBytes(10_000) })));
    await archive.flush();
  }
  assert.equal(await namesIn(archive), 'fghijkl');
  assert.deepEqual([archive.has(refs[4]), archive.has(refs[5]), await archive.read(refs[4])], [false, true, undefined]);

  folder.write('notes.txt', 'mine');
  for (const name of [refs[5].file, 'notes.txt']) fs.utimesSync(folder.path(name), 1, 1);
  await archive.prune({ maxAgeMs: 3_600_000 });
  assert.deepEqual([await namesIn(archive), archive.has(refs[5]), files().at(-1)], ['ghijkl', false, 'notes.txt']);
});

test('a file that was written while the clock was ahead ages from now on', async (t) => {
  const { folder, open } = setUp(t);
  const archive = open();
  const { file } = archive.append(record('a'));
  await archive.close();
  const nextYear = new Date(Date.now() + 365 * 86_400_000);
  fs.utimesSync(folder.path(file), nextYear, nextYear);
  await archive.prune({ maxAgeMs: 3_600_000 });
  assert.equal(await namesIn(archive), 'a');
  assert.ok(fs.statSync(folder.path(file)).mtimeMs <= Date.now());
});
