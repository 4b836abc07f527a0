import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import test from 'node:test';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { FetchError } from '#workers/fetch/error.js';
import { codingsOf, decodeWhole } from '#workers/fetch/http/codings.js';
import { decodeStream } from '#workers/fetch/http/decode-stream.js';
import { firstZstdFrame } from '#workers/fetch/http/zstd-frames.js';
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

/** A zstd frame of raw blocks. Node 20 has no compressor. */
const rawFrame = (...texts) =>
  join(
    [0x28, 0xb5, 0x2f, 0xfd, 0, 0],
    ...texts.flatMap((text, n) => [[(text.length << 3) | (n === texts.length - 1), 0, 0], text]),
  );
const FRAMES = [rawFrame('one ', 'two '), join([0x5a, 0x2a, 0x4d, 0x18, 2, 0, 0, 0], 'xx'), rawFrame('three')];
const hasZstd = 'zstdDecompressSync' in zlib;

test('the end of a zstd frame is found, and a cut one is refused', () => {
  for (const frame of FRAMES) {
    assert.deepEqual(firstZstdFrame(join(frame, ...FRAMES)), frame);
    for (let end = 1; end < frame.length; end++)
      assert.throws(() => firstZstdFrame(frame.subarray(0, end)), /cut short/);
  }
});

for (const decode of [whole, streamed]) {
  test(`${decode.name}: reads every frame of a zstd body, or fails`, async () => {
    const body = join(...FRAMES);
    if (!hasZstd) return assert.rejects(decode('zstd', body), { kind: 'network', message: /needs Node 22.15/ });
    for (const size of [1, FRAMES[0].length, 1000])
      assert.equal(`${await decode('zstd', join(body, '<!-- 0.02s -->'), size)}`, 'one two three');
    const ends = [FRAMES[0].length, FRAMES[0].length + FRAMES[1].length];
    for (let end = 1; end < body.length; end++)
      if (!ends.includes(end)) await assert.rejects(decode('zstd', body.subarray(0, end)), /zstd body was cut short/);

    const params = { [zlib.constants.ZSTD_c_checksumFlag]: 1 };
    const texts = [TEXT, Buffer.alloc(2 ** 20), Buffer.alloc(0), randomBytes(2 ** 18), Buffer.from('a')];
    const packed = join(...texts.map((text) => zlib.zstdCompressSync(text, { params })));
    assert.ok(join(...texts).equals(await decode('zstd', packed)));
    for (const end of [5000, -1]) await assert.rejects(decode('zstd', packed.subarray(0, end)), /cut short/);
    await assert.rejects(decode('zstd', join(packed.subarray(0, -4), 'sum?')), /can't be decompressed/);
    await assert.rejects(decode('zstd', TEXT), /can't be decompressed/);
    assert.throws(() => decodeWhole(packed, ['zstd'], 2 ** 20), { kind: 'limit' });
  });
}
