import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { get, startRaw } from '../support/fetching.js';

const answer = (body, fields = '') => `HTTP/1.1 200 OK\r\n${fields}Content-Length: ${body.length}\r\n\r\n${body}`;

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
