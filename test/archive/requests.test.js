import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import test from 'node:test';
import { WARCParser } from 'warcio';
import { decodeResponse, encodeResponse } from '#src/archive/record.js';
import { HASTY, startApi } from '../support/api.js';
import { page, startSite } from '../support/site.js';

async function recordsOf(bytes) {
  const records = [];
  for await (const record of new WARCParser([bytes])) {
    const body = Buffer.from(await record.readFully(true));
    records.push(Object.assign(record, { text: body.toString() }));
    if (record.warcType !== 'warcinfo')
      assert.equal(record.warcPayloadDigest, `sha256:${createHash('sha256').update(body).digest('hex')}`);
  }
  return records;
}

const response = { url: 'http://site.test/?k=hunter2', status: 200, headers: {}, body: Buffer.from('Hi'), date: 1000 };
const archived = (more) =>
  encodeResponse(response, ['hunter2'], {
    id: 'r1',
    url: response.url,
    method: 'POST',
    headers: {},
    privateHeaders: [],
    ...more,
  });

test('a request record holds no secrets, and leaves its response readable', async () => {
  const hidden = ['authorization', 'cookie', 'x-auth', 'x-api-key', 'x-team'];
  const headers = { ...Object.fromEntries(hidden.map((name) => [name, 'abc'])), accept: '*/*', 'x-page': '2 hunter2' };
  const bytes = archived({ headers, privateHeaders: ['x-team', 'accept'] });
  const [, { httpHeaders, warcTargetURI }] = await recordsOf(bytes);
  assert.deepEqual([httpHeaders.statusline, warcTargetURI], ['POST /?k=*** HTTP/1.1', 'http://site.test/?k=***']);
  assert.deepEqual(Object.fromEntries(httpHeaders.headers), {
    ...Object.fromEntries(hidden.map((name) => [name, '***'])),
    host: 'site.test',
    accept: '*/*',
    'x-page': '2 ***',
  });
  assert.deepEqual(decodeResponse(bytes), decodeResponse(encodeResponse(response, ['hunter2'])));
});

test('secrets and secret fields are masked in a body', async () => {
  const part = (value) => `--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n${value}\r\n--b--`;
  for (const [body, stored] of [
    ['password=x&q=hunter2&user%5Bpassword%5D=y&n=1', 'password=***&q=***&user%5Bpassword%5D=***&n=1'],
    ['{"q": "thé", "a": {"apiKey": "x\\"y"}}', '{"q": "thé", "a": {"apiKey": "***"}}'],
    [Buffer.from(part('x')), part('***')],
  ]) {
    const [, { text, httpHeaders }] = await recordsOf(archived({ body }));
    assert.deepEqual([text, httpHeaders.headers.get('content-length')], [stored, `${Buffer.byteLength(stored)}`]);
  }
});

test('a dump pairs each of two POSTs to one URL with its response, but not for a viewer', async (t) => {
  const site = await startSite(t, { '/find': ({ body }) => page(body) });
  const { folder, admin, addUser } = await startApi(t);
  const start = ['q=a', 'q=b'].map((body) => ({ url: `${site.origin}/find`, method: 'POST', body }));
  const text = `export default { start: ${JSON.stringify(start)}, steps: { read: (page) => page.emit({ title: page.title }) } };`;
  await admin.crawl({ name: 'posts', spider: { file: 'posts.js', text }, settings: { ...HASTY, archive: true } });

  await folder.crawlctl(['dump', 'posts', '--warc', 'all.warc']).expect(0);
  const records = await recordsOf(Buffer.from(folder.read('all.warc')));
  const answerTo = (request) =>
    records.find((record) => record.warcHeader('WARC-Record-ID') === request.warcHeader('WARC-Concurrent-To'));
  const pairs = records
    .filter(({ warcType }) => warcType === 'request')
    .map((request) => [request.text, answerTo(request).text]);
  assert.deepEqual(pairs.sort(), [
    ['q=a', page('q=a')],
    ['q=b', page('q=b')],
  ]);

  const viewer = await addUser('vi', 'viewer');
  const seen = await recordsOf((await viewer.send('dump', { crawl: 'posts' })).value);
  assert.deepEqual(
    seen.map(({ warcType }) => warcType),
    ['warcinfo', 'response', 'response'],
  );
});
