import assert from 'node:assert/strict';
import http from 'node:http';
import os from 'node:os';
import test from 'node:test';
import { LIMITS } from '#src/model/limits.js';
import { connectFailure } from '#workers/fetch/net/failure.js';
import { connectToAny, inTurn } from '#workers/fetch/net/tcp.js';
import { get, listen, startRaw, textAt } from '../support/fetching.js';
import { eventually } from '../support/folder.js';
import { unusedPort } from '../support/site.js';

const HELLO = 'HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello';
const hasIpv6 = Object.values(os.networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');

test('requests in a row share a connection, unless the server says to close it', async (t) => {
  const server = await startRaw(t, (socket, n) =>
    socket.write(n === 3 ? HELLO.replace('OK', 'OK\r\nConnection: close') : HELLO),
  );
  for (let n = 0; n < 3; n++) await get(server.url);
  assert.equal(server.sockets.length, 1);
  await get(server.url);
  assert.equal(server.sockets.length, 2);
});

test('a GET whose old connection closes under it is sent again; a POST is not', async (t) => {
  const server = await startRaw(t, (socket, n) => (n % 2 === 0 ? socket.destroy() : socket.write(HELLO)));
  await get(server.url);
  assert.deepEqual([await textAt(server.url), server.requests.length], ['hello', 3]);
  await assert.rejects(get(server.url, { options: { method: 'POST' } }), { kind: 'network', message: /no response/ });
  assert.equal(server.requests.length, 4);
});

test('a new connection that closes is a failure, for the retry policy to judge', async (t) => {
  const server = await startRaw(t, (socket) => socket.destroy());
  await assert.rejects(get(server.url), { kind: 'network' });
  assert.equal(server.requests.length, 1);
});

test('timeout covers the whole response, and closes its connection', async (t) => {
  const server = await startRaw(t, (socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const timer = setInterval(() => socket.write('.'), 10);
    socket.on('close', () => clearInterval(timer));
  });
  await assert.rejects(get(server.url, { options: { timeout: 150 } }), {
    kind: 'timeout',
    message: /timeout \(150ms\)/,
  });
  await eventually('the socket closes', () => server.sockets[0].destroyed);
});

test("a thread that was busy doesn't blame the server", async (t) => {
  const server = await startRaw(t, (socket) => {
    socket.write(HELLO);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  });
  assert.equal(await textAt(server.url, { options: { timeout: 200 } }), 'hello');
});

test('connectTimeout covers the TLS handshake', async (t) => {
  const server = await startRaw(t, () => {});
  const failure = { kind: 'unreachable', message: /connectTimeout \(100ms\)/ };
  await assert.rejects(get(`https://${server.host}/`, { settings: { connectTimeout: '100ms' } }), failure);
  await eventually('the socket closes', () => server.sockets.every((socket) => socket.destroyed));
});

test('an unwanted body is drained if it is small, and left if it is large or slow', async (t) => {
  const answers = [HELLO, 'HTTP/1.1 200 OK\r\nContent-Length: 9000000000\r\n\r\n', HELLO.slice(0, -1)];
  const server = await startRaw(t, (socket, n) => socket.write(answers[n - 1]));
  for (const connections of [1, 1, 2]) {
    const { status, body, bodySkipped } = await get(server.url, { wantsBody: () => false });
    assert.deepEqual([status, body.length, bodySkipped, server.sockets.length], [200, 0, true, connections]);
  }
  await eventually('both sockets close', () => server.sockets.every((socket) => socket.destroyed));
});

test('of many idle connections, the oldest that are past their keepAliveMs close', async (t) => {
  const server = await startRaw(t, (socket) => socket.write(HELLO));
  await get(`http://kept.localhost:${server.port}/`);
  for (let n = 0; n < 250; n++)
    await get(`http://visited${n}.localhost:${server.port}/`, { route: { keepAliveMs: 1 } });
  await eventually('they close', () => server.sockets.slice(1, 51).every((socket) => socket.destroyed), 5000);
  assert.deepEqual([server.sockets[0].destroyed, server.sockets.at(-1).destroyed], [false, false]);
});

test('idle connections stay bounded over many hosts', async (t) => {
  const server = await listen(
    t,
    http.createServer({ keepAliveTimeout: 0 }, (_, response) => response.end()),
  );
  const most = LIMITS.idleConnections.value;
  for (let n = 0; n < most + 50; n++) await get(`http://host${n}.localhost:${server.port}/`);
  await eventually('the oldest close', () => server.sockets.slice(0, 50).every((socket) => socket.destroyed), 5000);
  assert.equal(server.sockets.at(-1).destroyed, false);
});

test('a refused connection is unreachable', async () => {
  await assert.rejects(get(`http://127.0.0.1:${await unusedPort()}/`), {
    kind: 'unreachable',
    message: /127.0.0.1:\d+.*refused/,
  });
});

test("only errors that point at this machine's network count as offline", () => {
  const kindOf = (...errors) =>
    connectFailure(new AggregateError(errors.map(([code, address]) => ({ code, address }))), 'a.test').kind;
  assert.deepEqual(
    [kindOf(['EAI_AGAIN']), kindOf(['ENETUNREACH', '1.2.3.4']), kindOf(['EMFILE'])],
    Array(3).fill('offline'),
  );
  const noIpv6 = ['ENETUNREACH', '2a00::1'];
  assert.deepEqual(
    [kindOf(['ENOTFOUND']), kindOf(noIpv6), kindOf(noIpv6, ['ECONNREFUSED'])],
    Array(3).fill('unreachable'),
  );
});

test('addresses are tried with the families in turn, until one answers', async (t) => {
  assert.deepEqual(inTurn(['a::1', 'a::2', 'a::3', '1.0.0.1']), ['a::1', '1.0.0.1', 'a::2', 'a::3']);
  const server = await startRaw(t, HELLO);
  const socket = await connectToAny(['127.0.0.2', '127.0.0.1'], server.port, new AbortController().signal);
  assert.equal(socket.remoteAddress, '127.0.0.1');
  socket.destroy();
});

test('reaches a host over IPv6', { skip: !hasIpv6 && 'needs ::1' }, async (t) => {
  const server = await listen(
    t,
    http.createServer((request, response) => response.end(request.headers.host)),
    '::1',
  );
  assert.equal(await textAt(server.url), server.host);
  assert.equal(await textAt(`http://localhost:${server.port}/`), `localhost:${server.port}`);
});
