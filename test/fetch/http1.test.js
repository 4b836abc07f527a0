import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { requestFor } from '#workers/fetch/request.js';
import { send } from '#workers/fetch/http/send.js';
import { sendOptionsFor } from '#workers/fetch/send-options.js';
import { contextWith, get, pageJob, startRaw } from '../support/fetching.js';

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

const SIZE = 4 << 20;
const FRAMED = {
  'a length': (socket) => socket.write(answer('a'.repeat(SIZE))),
  chunks: (socket) =>
    socket.write(
      `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${`400\r\n${'a'.repeat(1024)}\r\n`.repeat(SIZE / 1024)}0\r\n\r\n`,
    ),
  'no length': (socket) => socket.end(`HTTP/1.1 200 OK\r\n\r\n${'a'.repeat(SIZE)}`),
};
for (const [name, respond] of Object.entries(FRAMED)) {
  test(`a body with ${name} is not read while its receiver pauses, and is whole after many pauses`, async (t) => {
    const server = await startRaw(t, respond);
    const [job, { settings }] = [pageJob(server.url), contextWith()];
    let [flow, bytes, resumes] = [undefined, 0, false];
    const ended = send(requestFor(job, settings), sendOptionsFor(server.url, job, settings), {
      head: (_head, _length, given) => Boolean((flow = given)),
      data(chunk) {
        bytes += chunk.length;
        if (resumes) setImmediate(() => flow.resume());
        return false;
      },
    });
    while (bytes === 0) await sleep(5);
    await sleep(50);
    assert.ok(bytes <= 256 * 1024, `${bytes} bytes were read`);
    resumes = true;
    flow.resume();
    await ended;
    assert.equal(bytes, SIZE);
    assert.equal((await get(server.url)).body.length, SIZE);
  });
}
