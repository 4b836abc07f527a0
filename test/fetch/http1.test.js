import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Client } from 'undici';
import { Http1Client } from '#workers/fetch/http/http1.js';
import { get, startRaw } from '../support/fetching.js';

const answer = (body, fields = '') => `HTTP/1.1 200 OK\r\n${fields}Content-Length: ${body.length}\r\n\r\n${body}`;

/** A server that gives all that it was sent on a connection, once the client has closed that. */
async function recorded(t) {
  const server = await startRaw(t, (socket) => socket.end('HTTP/1.1 204 \r\n\r\n'));
  return async (send) => {
    server.requests.length = 0;
    const refusal = await send(new URL(server.url)).catch((error) => error.message);
    const socket = server.sockets.at(-1);
    if (refusal === undefined && !socket.closed) await once(socket, 'close');
    return refusal?.replace("the request can't be sent: ", '') ?? server.requests.join('');
  };
}

const byUndici = (message) => async (url) => {
  const client = new Client(url.origin);
  await client.request(message).finally(() => client.destroy());
};

const byCrawld = (message) => async (url) => {
  const socket = net.connect(url.port, url.hostname);
  await once(socket, 'connect');
  const client = new Http1Client(url.origin, socket);
  await new Promise((onComplete, onError) => client.dispatch(message, { onHead() {}, onComplete, onError })).finally(
    () => client.destroy(),
  );
};

test('a request is written, or refused, as undici does it', async (t) => {
  const written = await recorded(t);
  const rarely = (usual, odd) =>
    fc.oneof({ arbitrary: fc.constantFrom(...usual), weight: 12 }, { arbitrary: fc.constantFrom(...odd), weight: 1 });
  const name = rarely(['accept', 'x-a', 'content-type', 'host'], ['', 'a b', 'a:', 'a\r\nb', 'é']);
  const value = rarely(['', 'a.test', ' b\tc ', 'é'], ['a\r\nb: c', 'a\n', '\0', '\x7f']);
  const messages = fc.record({
    method: fc.constantFrom('GET', 'HEAD', 'POST', 'PUT', 'DELETE', 'OPTIONS', 'PROPFIND', 'PURGE'),
    path: fc.constantFrom('/', '/a?b=%20', 'http://a.test/b'),
    headers: fc.array(fc.tuple(name, value), { maxLength: 3 }).map((pairs) => pairs.flat()),
    body: fc.constantFrom(undefined, '', 'a=é', Uint8Array.of(0, 255)),
  });
  const bad = [{ method: 'GET /' }, { method: '' }, { path: '/a b' }, { path: '/\r\n' }];
  const plain = { method: 'GET', path: '/', headers: [] };
  for (const message of [...fc.sample(messages, { seed: 1, numRuns: 100 }), ...bad.map((to) => ({ ...plain, ...to }))])
    assert.equal(await written(byCrawld(message)), await written(byUndici(message)), JSON.stringify(message));
});

test('a connection is not used again near the end of the time that its server has named', async (t) => {
  for (const [seconds, pause, connections] of [
    [60, 0, 1],
    [0, 0, 2],
    [1, 520, 2],
  ]) {
    const server = await startRaw(t, (socket) => socket.write(answer('a', `Keep-Alive: timeout=${seconds}\r\n`)));
    await get(server.url);
    await sleep(pause);
    await get(server.url);
    assert.equal(server.sockets.length, connections);
  }
});

test('nor after a GET with a body', async (t) => {
  const server = await startRaw(t, (socket) => socket.write(answer('a')));
  await get(server.url, { options: { body: 'GET / HTTP/1.1' } });
  await get(server.url);
  assert.equal(server.sockets.length, 2);
});

test('bytes that wait on an idle connection are not taken for the response, even to a POST', async (t) => {
  const server = await startRaw(t, (socket) => socket.write(answer('right')));
  await get(server.url);
  // From a timer, so that sockets are read before the turn ends.
  await sleep(1);
  server.sockets[0].write(answer('wrong'));
  const { body } = await get(server.url, { options: { method: 'POST' } });
  assert.deepEqual([body.toString(), server.requests.length, server.sockets.length], ['right', 2, 2]);
});
