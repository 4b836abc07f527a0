import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import http2 from 'node:http2';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { streamResponse } from '#workers/fetch/stream.js';
import { contextWith, get, listen, pageJob, textAt } from '../support/fetching.js';
import { makeCertificate, startNginx } from '../support/network-servers.js';
import { needs } from '../support/programs.js';
import { startSite } from '../support/site.js';

const { NGHTTP2_NO_ERROR, NGHTTP2_INTERNAL_ERROR, NGHTTP2_REFUSED_STREAM, NGHTTP2_CANCEL } = http2.constants;
const [DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY] = [0, 1, 3, 4, 7];
const [END_STREAM, END_HEADERS] = [1, 4];
const POST = { method: 'POST', body: 'a=1' };

const words = (...values) => Buffer.from(new Uint32Array(values).buffer).swap32();
const frame = (type, flags, id, payload = Buffer.alloc(0)) =>
  Buffer.concat([words((payload.length << 8) | type), Buffer.from([flags]), words(id), payload]);
/** 0x88 is `:status: 200`. */
const head = (id) => frame(HEADERS, END_HEADERS, id, Buffer.from([0x88]));
const half = (id) => [head(id), frame(DATA, 0, id, Buffer.from('half'))];
const whole = (id) => [head(id), frame(DATA, END_STREAM, id, Buffer.from('whole'))];
const reset = (id, code) => frame(RST_STREAM, 0, id, words(code));
const goaway = (lastId, code = NGHTTP2_NO_ERROR) => frame(GOAWAY, 0, 0, words(lastId, code));

/** A server that has only HTTP/2. `answer(id, number, socket)` gives the frames for each request, counted from 1. */
async function startFramed(t, { caFile, ...pair }, answer) {
  const site = { requests: 0 };
  const server = tls.createServer({ ...pair, ALPNProtocols: ['h2'] }, (socket) => {
    let unread = Buffer.alloc(0);
    let at = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'.length;
    socket.on('error', () => {}).write(frame(SETTINGS, 0, 0));
    socket.on('data', (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      for (; unread.length >= at + 9; at += 9 + unread.readUIntBE(at, 3)) {
        if (unread[at + 3] === SETTINGS && unread[at + 4] === 0) socket.write(frame(SETTINGS, 1, 0));
        if (unread[at + 3] !== HEADERS) continue;
        socket.write(Buffer.concat(answer(unread.readUInt32BE(at + 5), ++site.requests, socket)));
      }
    });
  });
  const url = `https://${(await listen(t, server)).host}/`;
  return Object.assign(site, { url, text: (options) => textAt(url, { settings: { caFile }, options }) });
}

test('frame by frame', { skip: needs('openssl') }, async (t) => {
  const certificate = makeCertificate(t);
  const start = (answer) => startFramed(t, certificate, answer);
  const hangUp = (socket) => setImmediate(() => socket.end());

  await t.test('a body with no END_STREAM is cut short, however it stops', async () => {
    const endings = [
      ...[NGHTTP2_NO_ERROR, NGHTTP2_CANCEL, NGHTTP2_INTERNAL_ERROR, NGHTTP2_REFUSED_STREAM].map((code) => (id) => [
        reset(id, code),
      ]),
      (id) => [goaway(id, NGHTTP2_INTERNAL_ERROR)],
      () => [goaway(0)],
      (id, socket) => (hangUp(socket), [goaway(id)]),
      (_, socket) => (hangUp(socket), []),
    ];
    for (const [n, ending] of endings.entries()) {
      const atOnce = await start((id, _, socket) => [...half(id), ...ending(id, socket)]);
      const later = await start((id, _, socket) => {
        setTimeout(() => socket.write(Buffer.concat(ending(id, socket))), 20);
        return half(id);
      });
      for (const site of [atOnce, later]) {
        await assert.rejects(site.text(), { kind: 'network', message: /cut short/ }, `ending ${n}`);
        assert.equal(site.requests, 1);
      }
    }
  });

  await t.test('a body with END_STREAM is whole, whatever follows', async () => {
    const trailers = (id) => frame(HEADERS, END_HEADERS | END_STREAM, id, Buffer.from('\0\x01a\x01b'));
    const answers = [
      (id) => [goaway(id), ...whole(id)],
      (id) => [...whole(id), reset(id, NGHTTP2_NO_ERROR)],
      (id) => [...whole(id), reset(id, NGHTTP2_CANCEL)],
      (id) => [...whole(id), goaway(id, NGHTTP2_INTERNAL_ERROR)],
      (id) => [head(id), frame(DATA, 0, id, Buffer.from('whole')), trailers(id)],
    ];
    for (const [n, answer] of answers.entries()) {
      const site = await start(answer);
      const large = { method: 'POST', body: 'a'.repeat(200_000) };
      const texts = [await site.text(), await site.text(large), await site.text(POST)];
      assert.deepEqual([texts, site.requests], [['whole', 'whole', 'whole'], 3], `answer ${n}`);
    }
  });

  await t.test('a POST that the server did not process is sent again, on a new or an old connection', async () => {
    const refusals = [
      (id) => reset(id, NGHTTP2_REFUSED_STREAM),
      (id) => goaway(Math.max(id - 2, 0)),
      (id) => goaway(Math.max(id - 2, 0), NGHTTP2_INTERNAL_ERROR),
    ];
    for (const refusal of refusals) {
      const site = await start((id, n) => (n % 2 === 1 ? [refusal(id)] : whole(id)));
      assert.deepEqual([await site.text(POST), await site.text(POST), site.requests], ['whole', 'whole', 4]);
    }
    const site = await start((id, n) => (n === 1 ? [goaway(2 ** 31 - 1), refusals[0](id)] : whole(id)));
    assert.equal(await site.text(POST), 'whole');
  });

  await t.test('a POST that it may have processed is not', async () => {
    const answers = [
      (id) => [reset(id, NGHTTP2_CANCEL)],
      (id) => [reset(id, NGHTTP2_NO_ERROR)],
      (id) => [goaway(id, NGHTTP2_INTERNAL_ERROR)],
      (id) => [goaway(id, NGHTTP2_REFUSED_STREAM)],
      (id, _, socket) => (hangUp(socket), [goaway(id)]),
    ];
    for (const answer of answers) {
      const site = await start(answer);
      await assert.rejects(site.text(POST), { kind: 'network', message: /no response/ });
      assert.equal(site.requests, 1);
    }
  });

  await t.test('a server that refuses everything is asked three times', async () => {
    const site = await start((id) => [reset(id, NGHTTP2_REFUSED_STREAM)]);
    await assert.rejects(site.text(), { kind: 'network', message: /REFUSED_STREAM/ });
    assert.equal(site.requests, 3);
  });
});

test('nginx that retires its connections', { skip: needs('nginx', 'openssl') }, async (t) => {
  const certificate = makeCertificate(t);
  const settings = { caFile: certificate.caFile };
  const site = await startSite(t, ({ method, body }) => `${method} ${body.length}`);
  const toSite = `location /app { proxy_pass ${site.origin}; client_body_buffer_size 1m; }`;
  const file = randomBytes(1_400_000);

  for (const directive of ['keepalive_requests 3;', 'keepalive_timeout 0;']) {
    const origin = `https://localhost:${await startNginx(t, certificate, { file }, directive + toSite)}`;

    await t.test(`${directive} each request is sent once, with its body`, async () => {
      const requests = ['GET', 'POST', 'DELETE', 'PUT'].flatMap((method) =>
        [0, 3, 200_000].map((size) => [method, size]),
      );
      for (const [method, size] of requests) {
        const options = { method, body: size > 0 ? 'a'.repeat(size) : undefined };
        const { headers, body } = await get(`${origin}/app`, { settings, options });
        assert.deepEqual([headers['x-seen'].split(' ')[0], body.toString()], ['HTTP/2.0', `${method} ${size}`]);
      }
      assert.equal(site.visits.splice(0).length, requests.length);
    });

    await t.test(`${directive} a slow reader gets the whole body`, async () => {
      const request = { url: `${origin}/file`, method: 'GET', headers: {} };
      const read = async ({ body }) => (await sleep(300), Buffer.concat(await body.toArray()));
      const { result } = await streamResponse(
        request,
        pageJob(request.url),
        contextWith(settings).settings,
        () => true,
        read,
      );
      assert.ok(file.equals(result));
    });
  }
});

test('HTTP/2 that goes wrong', { skip: needs('openssl') }, async (t) => {
  const { caFile, ...pair } = makeCertificate(t);
  const { NGHTTP2_HTTP_1_1_REQUIRED } = http2.constants;
  const cutBy = (cut) => (request, response) => response.write('half', () => setTimeout(() => cut(request.stream), 20));
  const routes = {
    '/echo': (request, response) =>
      request.pipe(response.writeHead(200, { 'set-cookie': ['a=1', 'b=2'], location: '/\xe9' })),
    '/hints': (_, response) => (response.writeEarlyHints({ link: '</a.css>; rel=preload' }), response.end('after')),
    '/empty': (_, response) => response.writeHead(304).end(),
    '/old': (request, response) =>
      request.stream ? request.stream.close(NGHTTP2_HTTP_1_1_REQUIRED) : response.end('by 1.1'),
    '/wide': (_, response) => response.writeHead(200, { 'x-pad': Array(200).fill('p'.repeat(500)) }).end('wide'),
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
  // At a wrong length, the nghttp2 of Node 24 ends the session and Node tells nobody, so only the deadline is left.
  await assert.rejects(at('/short', { timeout: 1000 }), ({ kind }) => kind === 'network' || kind === 'timeout');
  for (const path of ['/reset', '/cancel', '/gone']) await assert.rejects(at(path), { kind: 'network' }, path);
  await assert.rejects(at('/stall', { timeout: 100 }), { kind: 'timeout' });
  await assert.rejects(at('/echo', { headers: { 'x-a': 'b\r\nc: d' } }), { kind: 'step', message: /can't be sent/ });
});
