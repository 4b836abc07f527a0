import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { FetchError } from '#workers/fetch/error.js';
import { LenientParser } from '#workers/fetch/http/lenient-parser.js';
import { get, startRaw, textAt, trickle } from '../support/fetching.js';
import { CHUNKED, OK, READABLE, REST } from '../support/sloppy-responses.js';

for (const [name, bytes] of Object.entries(READABLE)) {
  test(`reads a response with ${name}, in one request`, async (t) => {
    const server = await startRaw(t, bytes);
    const { status, headers, body } = await get(server.url);
    assert.deepEqual([status, headers['x-seen'], body.toString(), server.requests.length], [200, 'yes', 'hello', 1]);
  });
}

const UNREADABLE = {
  'a body shorter than its length': [`${OK}Content-Length: 50\r\n\r\nhalf`, 'network', /cut short after 4 of 50 bytes/],
  'a short body on a closing connection': [
    `${OK}Connection: close\r\nContent-Length: 9\r\n\r\n`,
    'network',
    /cut short/,
  ],
  'no last chunk': [`${CHUNKED}5\r\nhello\r\n`, 'network', /cut short after 5 bytes/],
  'a chunk size that is no number': [`${CHUNKED}<html>\r\n`, 'network', /chunked encoding is malformed/],
  'lengths that differ': [`${OK}Content-Length: 4\r\n${REST}`, 'network', /Content-Length headers that differ/],
  'half a head': [`${OK}Content-Ty`, 'network', /within the response's headers/],
  'another protocol': ['SSH-2.0-OpenSSH_9.2 Debian\r\n', 'network', /not HTTP/],
  'headers past the limit': [`${OK}X-Pad: ${'p'.repeat(300_000)}\r\n${REST}`, 'limit', /headerSize \(256KB\)/],
  'interim responses without end': ['HTTP/1.1 102 Processing\r\n\r\n'.repeat(12_000), 'limit', /headerSize/],
};

for (const [name, [bytes, kind, message]] of Object.entries(UNREADABLE)) {
  test(`fails on ${name}`, async (t) => {
    await assert.rejects(get((await startRaw(t, bytes)).url), { kind, message });
  });
}

test('a reset within a body that has no length is a failure', async (t) => {
  let open;
  const server = await startRaw(t, (socket) => (open = socket).write(`${OK}\r\nhalf`));
  const wantsBody = () => Boolean(setImmediate(() => open.resetAndDestroy()));
  await assert.rejects(get(server.url, { wantsBody }), { kind: 'network', message: /cut short/ });
});

test('and so is one that arrives together with the last bytes', { skip: process.platform !== 'linux' }, async (t) => {
  const server = await startRaw(t, (socket) => socket.write(`${OK}\r\nhalf`, () => socket.resetAndDestroy()));
  await assert.rejects(get(server.url), { kind: 'network', message: /cut short after 4 bytes/ });
});

test('repeated headers are joined, but for cookies and those that hold one value', async (t) => {
  const fields = 'Vary: a\r\nVary: b\r\nLocation: /1\r\nLocation: /2\r\nSet-Cookie: a=\xc3\xa0\r\nSet-Cookie: b=2\r\n';
  const { headers, setCookies } = await get((await startRaw(t, `${OK}${fields}${REST}`)).url);
  assert.deepEqual([headers.vary, headers.location, setCookies], ['a, b', '/1', ['a=\xc3\xa0', 'b=2']]);
});

test('a redirect may repeat its Location, but not name two', async (t) => {
  const moved = (second) => startRaw(t, `HTTP/1.1 302 \r\nLocation: /1\r\nLocation: ${second}\r\n${REST}`);
  assert.equal((await get((await moved('/1')).url)).headers.location, '/1');
  await assert.rejects(get((await moved('/2')).url), /Location headers that differ/);
});

test('HEAD, 204 and 304 have no body, whatever their headers say', async (t) => {
  const statuses = [200, 204, 304];
  const server = await startRaw(t, (socket, n) =>
    socket.write(`HTTP/1.1 ${statuses[n - 1]} \r\nContent-Length: 99\r\n\r\n`),
  );
  assert.equal(await textAt(server.url, { options: { method: 'HEAD' } }), '');
  assert.deepEqual([(await get(server.url)).status, (await get(server.url)).status], [204, 304]);
});

test('a response may come a byte at a time', async (t) => {
  const server = await startRaw(t, (socket) => trickle(socket, `HTTP/1.1 100 \n\n${CHUNKED}5 \r\nhello\r\n0\r\n\r\n`));
  assert.equal(await textAt(server.url), 'hello');
});

test('what follows a response is never taken for the next one', async (t) => {
  const server = await startRaw(t, (socket, n) =>
    socket.write(`${OK}${REST}${n === 1 ? `${OK}Content-Length: 5\r\n\r\nwrong` : ''}`),
  );
  assert.deepEqual([await textAt(server.url), await textAt(server.url), server.sockets.length], ['hello', 'hello', 2]);
});

function parse(pieces) {
  const out = [];
  let head;
  let whole = false;
  const parser = new LenientParser({
    head: (...given) => (head = given),
    data: (bytes) => out.push(bytes),
    end: () => (whole = true),
  });
  parser.expect('GET');
  try {
    for (const piece of pieces) parser.write(Buffer.from(piece, 'latin1'));
    parser.end();
  } catch (error) {
    assert.ok(error instanceof FetchError, error);
    return error.message;
  }
  return [head, Buffer.concat(out).toString('latin1'), whole];
}

test('mutated responses are read or refused, the same however they are split', () => {
  const samples = Object.values(READABLE).filter((bytes) => bytes.length < 1000);
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(3),
    fc.constantFrom('', '\n', '\r', '\r\n', ' ', ':', '0', 'f', '\0', '\xff', 'HTTP'),
  );
  const property = fc.property(
    fc.constantFrom(...samples),
    fc.array(edit, { maxLength: 4 }),
    fc.integer({ min: 1, max: 9 }),
    (sample, edits, size) => {
      const splice = (text, [at, cut, put]) =>
        text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);
      const bytes = edits.reduce(splice, sample);
      assert.deepEqual(parse(bytes.match(new RegExp(`[^]{1,${size}}`, 'g'))), parse([bytes]));
    },
  );
  fc.assert(property, { seed: 4, numRuns: 3000 });
});
