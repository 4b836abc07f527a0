import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import test from 'node:test';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { FetchError } from '#workers/fetch/error.js';
import { codingsOf, decodeWhole } from '#workers/fetch/http/codings.js';
import { decodeStream } from '#workers/fetch/http/decode-stream.js';
import { get, textAt } from '../support/fetching.js';
import { startSite } from '../support/site.js';

const TEXT = Buffer.from(randomBytes(9000).toString('hex').repeat(20));
const gzip = zlib.gzipSync(TEXT);
const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

const whole = async (label, bytes) => decodeWhole(bytes, codingsOf({ 'content-encoding': label }), 2 ** 25);

async function streamed(label, bytes, size = 1000) {
  async function* pieces() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const out = [];
  for await (const chunk of decodeStream(pieces(), codingsOf({ 'content-encoding': label }))) out.push(chunk);
  return Buffer.concat(out);
}

const READABLE = {
  gzip: ['gzip', gzip],
  'x-gzip in capitals': ['X-GZIP', gzip],
  'gzip with a file name': ['gzip', join([0x1f, 0x8b, 8, 8], gzip.subarray(4, 10), 'page.html\0', gzip.subarray(10))],
  'gzip with bytes after it': ['gzip', join(gzip, '<!-- 0.02s -->')],
  'gzip with no trailer': ['gzip', gzip.subarray(0, -8)],
  'gzip with a wrong checksum': ['gzip', join(gzip.subarray(0, -8), '12345678')],
  'gzip that was flushed and never closed': ['gzip', zlib.gzipSync(TEXT, { finishFlush: zlib.constants.Z_SYNC_FLUSH })],
  'gzip in two members': ['gzip', join(zlib.gzipSync(TEXT.subarray(0, 99_000)), zlib.gzipSync(TEXT.subarray(99_000)))],
  'plain text labelled gzip': ['gzip', TEXT],
  'deflate labelled gzip': ['gzip', zlib.deflateSync(TEXT)],
  'gzip labelled deflate': ['deflate', gzip],
  'wrapped deflate': ['deflate', zlib.deflateSync(TEXT)],
  'wrapped deflate with no checksum': ['deflate', zlib.deflateSync(TEXT).subarray(0, -4)],
  'raw deflate': ['deflate', zlib.deflateRawSync(TEXT)],
  brotli: ['br', zlib.brotliCompressSync(TEXT)],
  'brotli with bytes after it': ['br', join(zlib.brotliCompressSync(TEXT), '\n')],
  'two codings': ['deflate, identity, gzip', zlib.gzipSync(zlib.deflateSync(TEXT))],
  'a label that is no coding': ['UTF-8', TEXT],
  ...(zlib.zstdCompressSync && { zstd: ['zstd', zlib.zstdCompressSync(TEXT)] }),
};

const UNREADABLE = {
  'half a gzip body': ['gzip', gzip.subarray(0, 5000), /gzip body was cut short/],
  'a gzip header alone': ['gzip', gzip.subarray(0, 6), /gzip body was cut short/],
  'half a brotli body': ['br', READABLE.brotli[1].subarray(0, 5000), /br body was cut short/],
  'damaged gzip': ['gzip', join(gzip.subarray(0, 10), [0xff, 0xff, 0xff]), /can't be decompressed/],
};

for (const decode of [whole, streamed]) {
  for (const [name, [label, bytes]] of Object.entries(READABLE)) {
    test(`${decode.name}: reads ${name}`, async () => assert.ok(TEXT.equals(await decode(label, bytes))));
  }
  for (const [name, [label, bytes, message]] of Object.entries(UNREADABLE)) {
    test(`${decode.name}: fails on ${name}`, () => assert.rejects(decode(label, bytes), { kind: 'network', message }));
  }
  test(`${decode.name}: an empty body needs no decoding`, async () => {
    for (const label of ['gzip', 'deflate', 'br', 'zstd'])
      assert.equal((await decode(label, Buffer.alloc(0))).length, 0);
  });
}

test('both decoders agree on mutated bodies', async () => {
  const small = Buffer.from('a rose is a rose is a rose, and so on');
  const samples = [
    ['gzip', join(zlib.gzipSync(small), zlib.gzipSync(small))],
    ['deflate', zlib.deflateSync(small)],
    ['br', zlib.brotliCompressSync(small)],
  ];
  const settle = (decoding) => decoding.catch((error) => (assert.ok(error instanceof FetchError, error), 'refused'));
  const property = fc.asyncProperty(
    fc.constantFrom(...samples),
    fc.nat(),
    fc.nat(255),
    fc.nat(12),
    async ([label, sample], at, byte, cut) => {
      const bytes = Buffer.from(sample.subarray(0, sample.length - cut));
      bytes[at % bytes.length] = byte;
      assert.deepEqual(await settle(streamed(label, bytes, 7)), await settle(whole(label, bytes)));
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 300 });
});

test('maxBody counts bytes after decompression, to the byte', async (t) => {
  const packed = (size, pack, label) => ({
    headers: { 'content-encoding': label },
    body: pack(Buffer.alloc(size, 'a')),
  });
  const site = await startSite(t, {
    '/fits': packed(2 ** 20, zlib.gzipSync, 'gzip'),
    '/gzip': packed(2 ** 20 + 1, zlib.gzipSync, 'gzip'),
    '/br': packed(2 ** 21, zlib.brotliCompressSync, 'br'),
    '/plain': 'a'.repeat(2 ** 20 + 1),
    '/declared': { headers: { 'content-length': 2 ** 40 } },
  });
  const how = { settings: { maxBody: '1MB' } };
  assert.equal((await textAt(`${site.origin}/fits`, how)).length, 2 ** 20);
  for (const path of ['/gzip', '/br', '/plain', '/declared']) {
    await assert.rejects(get(site.origin + path, how), { kind: 'limit', message: /maxBody \(1MB\)/ });
  }
  assert.equal(site.visits[0].headers['accept-encoding'].includes('zstd'), 'zstdDecompressSync' in zlib);
});
