import assert from 'node:assert/strict';
import { randomBytes, X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import http2 from 'node:http2';
import test from 'node:test';
import { get, listen, textAt } from '../support/fetching.js';
import { scratchFolder } from '../support/folder.js';
import { makeCertificate, startNginx } from '../support/network-servers.js';
import { needs } from '../support/programs.js';
import { startSite } from '../support/site.js';

test('against nginx', { skip: needs('nginx', 'openssl') }, async (t) => {
  const certificate = makeCertificate(t);
  const { caFile } = certificate;
  const text = randomBytes(400_000).toString('hex');
  const port = await startNginx(t, certificate, { 'big.html': text, 'small.html': 'small' });
  const url = `https://localhost:${port}/small.html`;
  const seen = async (settings) => (await get(url, { settings })).headers['x-seen'].split(' ');

  await t.test('speaks HTTP/2 where it is offered, on one connection, and HTTP/1.1 if told to', async () => {
    const first = await seen({ caFile });
    assert.deepEqual([first[0], first[2], await seen({ caFile })], ['HTTP/2.0', 'localhost', first]);
    assert.equal((await seen({ caFile, http2: false }))[0], 'HTTP/1.1');
  });

  await t.test('reads gzip over both, and goes on when the server retires its connections', async () => {
    for (const http2 of [true, false]) {
      const how = { settings: { caFile, http2 } };
      const { headers, body } = await get(url.replace('small', 'big'), how);
      assert.deepEqual([headers['content-encoding'], body.toString() === text], ['gzip', true]);
      for (let n = 0; n < 45; n++) assert.equal(await textAt(url, how), 'small');
    }
  });

  await t.test('refuses an unknown authority, even after others have trusted it', async () => {
    assert.equal(await textAt(url, { settings: { insecureTls: true } }), 'small');
    await assert.rejects(get(url), {
      kind: 'tls',
      message: /certificate of localhost was refused.*caFile.*insecureTls/,
    });
  });

  await t.test("refuses another host's certificate", async () => {
    const misnamed = url.replace('localhost', 'other.localhost');
    for (let n = 0; n < 2; n++)
      await assert.rejects(get(misnamed, { settings: { caFile } }), { kind: 'tls', message: /does not match/ });
  });

  await t.test('takes caFile as people save it, and explains a wrong one', async (t) => {
    const folder = scratchFolder(t);
    const pem = fs.readFileSync(caFile, 'utf8');
    const forms = [
      `\ufeffOur CA\r\n${pem.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\ufeff${pem}`, 'utf16le'),
      new X509Certificate(pem).raw,
    ];
    for (const [n, form] of forms.entries()) {
      folder.write(`${n}`, form);
      assert.equal(await textAt(url, { settings: { caFile: folder.path(`${n}`) } }), 'small');
    }
    folder.write('key', certificate.key);
    await assert.rejects(seen({ caFile: folder.path('key') }), {
      kind: 'setup',
      message: /caFile.*no PEM or DER certificate/,
    });
    await assert.rejects(seen({ caFile: folder.path('gone') }), { kind: 'setup', message: /caFile.*no such file/ });
  });
});

test('https to a plain port says so', async (t) => {
  const site = await startSite(t, {});
  await assert.rejects(get(`${site.origin.replace('http', 'https')}/`), { kind: 'tls', message: /does not speak TLS/ });
});

test('HTTP/2 that goes wrong', { skip: needs('openssl') }, async (t) => {
  const { caFile, ...pair } = makeCertificate(t);
  const { NGHTTP2_CANCEL, NGHTTP2_INTERNAL_ERROR, NGHTTP2_HTTP_1_1_REQUIRED } = http2.constants;
  const cutBy = (cut) => (request, response) => response.write('half', () => setTimeout(() => cut(request.stream), 20));
  const routes = {
    '/echo': (request, response) =>
      request.pipe(response.writeHead(200, { 'set-cookie': ['a=1', 'b=2'], location: '/\xe9' })),
    '/hints': (_, response) => (response.writeEarlyHints({ link: '</a.css>; rel=preload' }), response.end('after')),
    '/empty': (_, response) => response.writeHead(304).end(),
    '/old': (request, response) =>
      request.stream ? request.stream.close(NGHTTP2_HTTP_1_1_REQUIRED) : response.end('by 1.1'),
    '/wide': (_, response) => response.writeHead(200, { 'x-pad': Array(100).fill('p'.repeat(1000)) }).end('wide'),
    '/short': (_, response) => response.writeHead(200, { 'content-length': 99 }).end('half'),
    '/reset': cutBy((stream) => stream.destroy(new Error(String(NGHTTP2_INTERNAL_ERROR)))),
    '/cancel': cutBy((stream) =>
      stream.destroy(Object.assign(new Error(String(NGHTTP2_CANCEL)), { name: 'AbortError' })),
    ),
    '/gone': cutBy((stream) => stream.session.destroy()),
    '/stall': cutBy(() => {}),
  };
  const server = http2.createSecureServer(
    { ...pair, allowHTTP1: true, maxSendHeaderBlockLength: 2 ** 20 },
    (request, response) => routes[request.url](request, response),
  );
  const { host } = await listen(t, server);
  const at = (path, options) => get(`https://${host}${path}`, { settings: { caFile }, options });

  const echo = await at('/echo', { method: 'POST', body: 'posted' });
  assert.deepEqual([echo.body.toString(), echo.setCookies, echo.headers.location], ['posted', ['a=1', 'b=2'], '/\xe9']);
  assert.equal((await at('/empty')).status, 304);
  for (const [path, body] of [
    ['/hints', 'after'],
    ['/old', 'by 1.1'],
    ['/wide', 'wide'],
  ])
    assert.equal((await at(path)).body.toString(), body);
  for (const path of ['/short', '/reset', '/cancel', '/gone'])
    await assert.rejects(at(path), { kind: 'network' }, path);
  await assert.rejects(at('/stall', { timeout: 100 }), { kind: 'timeout' });
});
