import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { tagOf } from '#src/model/identity.js';
import { fileNameFor } from '#workers/fetch/files/name.js';
import { download, startRaw } from '../support/fetching.js';
import { eventually, scratchFolder } from '../support/folder.js';
import { startSite } from '../support/site.js';

const png = (size = 3000) => Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), randomBytes(size - 8)]);
const typed = (type, body, headers) => ({ headers: { 'content-type': type, ...headers }, body });
const itemOf = ({ saved }) => saved.item && JSON.parse(saved.item.json);
const knownFrom = ({ headers, saved }) => ({ etag: headers.etag, bodyHash: saved.bodyHash });

function downloads(t) {
  const folder = scratchFolder(t);
  return {
    ...folder,
    save: (url, { settings, ...how } = {}) =>
      download(url, { ...how, settings: { downloads: folder.root, ...settings } }),
    files: () => fs.readdirSync(folder.root, { recursive: true }).sort(),
    bytes: (name) => fs.readFileSync(folder.path(name)),
  };
}

test('a file is saved byte for byte, and its item describes it', async (t) => {
  const body = png(5_000_000);
  const site = await startSite(t, {
    '/a/Logo.PNG': typed('image/png', body),
    '/packed': typed('image/png', zlib.gzipSync(body), { 'content-encoding': 'gzip' }),
  });
  const folder = downloads(t);
  const url = `${site.origin}/a/Logo.PNG`;
  const response = await folder.save(url, { options: { data: { page: 'the page' } } });
  const { path, ...rest } = itemOf(response);
  const sha256 = createHash('sha256').update(body).digest('hex');
  assert.deepEqual(rest, { url, bytes: body.length, sha256, type: 'image/png', page: 'the page' });
  assert.deepEqual([response.saved.item.key, folder.files()], [`download ${url}`, [path]]);
  assert.match(path, /^Logo-[a-z\d]{12}\.png$/);
  assert.ok(folder.bytes(path).equals(body));
  assert.equal(itemOf(await folder.save(`${site.origin}/packed`)).sha256, sha256);
});

test('a .tar.gz that its server labels as gzip in transit is saved as it is', async (t) => {
  const body = zlib.gzipSync('the archive');
  const site = await startSite(t, () => typed('application/x-tar', body, { 'content-encoding': 'gzip' }));
  const folder = downloads(t);
  assert.ok(folder.bytes(itemOf(await folder.save(`${site.origin}/a.tar.gz`)).path).equals(body));
});

test('a file that is cut short, too large or too slow leaves nothing behind', async (t) => {
  const folder = downloads(t);
  const start = `HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n${'a'.repeat(5000)}`;
  const bomb = await startSite(t, () =>
    typed('text/plain', zlib.gzipSync(Buffer.alloc(2 ** 23)), { 'content-encoding': 'gzip' }),
  );
  const stalling = await startRaw(t, (socket) => socket.write(start));
  await assert.rejects(folder.save((await startRaw(t, start)).url), { kind: 'network', message: /cut short/ });
  await assert.rejects(folder.save(stalling.url, { settings: { timeout: '200ms' } }), { kind: 'timeout' });
  await assert.rejects(folder.save(stalling.url, { settings: { maxDownload: '8KB' } }), {
    kind: 'limit',
    message: /maxDownload \(8KB\)/,
  });
  await assert.rejects(folder.save(`${bomb.origin}/`, { settings: { maxDownload: '1MB' } }), {
    kind: 'limit',
    message: /maxDownload/,
  });
  assert.deepEqual(folder.files(), []);
});

test('timeout is the time for each megabyte of a download', async (t) => {
  const server = await startRaw(t, async (socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    for (let n = 0; n < 15; n++) await sleep(100, socket.write(Buffer.alloc(2 ** 20)));
    socket.end();
  });
  assert.equal(itemOf(await downloads(t).save(server.url, { settings: { timeout: '1s' } })).bytes, 15 * 2 ** 20);
});

test('what a killed process was saving never looks like a file, and goes with the next download', async (t) => {
  const folder = downloads(t);
  const stalling = await startRaw(t, (socket) => socket.write(`HTTP/1.1 200 OK\r\n\r\n${'a'.repeat(5000)}`));
  const script = `const { download } = await import('${import.meta.resolve('../support/fetching.js')}');
    await download('${stalling.url}', { settings: { downloads: ${JSON.stringify(folder.root)} } })`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script]);
  t.after(() => child.kill());
  await eventually('the download begins', () => folder.files().length === 2);
  const site = await startSite(t, () => typed('image/png', png()));
  const first = itemOf(await folder.save(`${site.origin}/a`)).path;
  assert.equal(folder.files().filter((name) => name.startsWith('.')).length, 2, 'a live download is left alone');
  child.kill('SIGKILL');
  await once(child, 'close');
  const second = itemOf(await folder.save(`${site.origin}/b`)).path;
  assert.deepEqual(folder.files(), [first, second]);
});

test('a later round asks whether the file has changed, unless it has gone', async (t) => {
  let body = png();
  const tag = () => `"${body.at(-1)}-${body.length}"`;
  const site = await startSite(t, ({ headers }) =>
    headers['if-none-match'] === tag() ? { status: 304 } : typed('image/png', body, { etag: tag() }),
  );
  const folder = downloads(t);
  const url = `${site.origin}/a.png`;
  const first = await folder.save(url);
  const again = () => folder.save(url, { known: knownFrom(first) });
  const { path } = itemOf(first);
  assert.equal((await again()).status, 304);
  fs.rmSync(folder.path(path));
  assert.deepEqual([(await again()).saved.bodyHash, folder.files()], [first.saved.bodyHash, [path]]);
  body = png(4000);
  assert.deepEqual([itemOf(await again()).path, folder.files(), folder.bytes(path)], [path, [path], body]);
});

test("a user's file or link in a download's place is left as it is", async (t) => {
  let body = png();
  const site = await startSite(t, () => typed('image/png', body));
  const folder = downloads(t);
  const url = `${site.origin}/a.png`;
  const first = await folder.save(url);
  const { path } = itemOf(first);
  assert.equal(itemOf(await folder.save(url)).path, path, 'a repeat after a kill finds its own bytes there');
  const edited = png();
  folder.write(path, edited);
  fs.symlinkSync('elsewhere', folder.path(path.replace('.png', '-2.png')));
  body = png();
  assert.equal(itemOf(await folder.save(url, { known: knownFrom(first) })).path, path.replace('.png', '-3.png'));
  assert.deepEqual([folder.bytes(path), folder.files().length], [edited, 3]);
});

test('filters go by the bytes where the header is of no use', async (t) => {
  const site = await startSite(t, {
    '/vague': typed('application/octet-stream', png()),
    '/script.php': typed('text/html', png()),
    '/mislabelled.jpg': typed('image/jpeg', png()),
    '/drawing': typed('text/xml', `<?xml version="1.0"?>\n<!-- a > b --><svg width="1">${' '.repeat(2000)}</svg>`),
    '/error.png': typed('image/png', `<!DOCTYPE html>${' '.repeat(2000)}`),
    '/small.png': typed('image/png', png(999)),
    '/paper': typed('application/pdf', png()),
  });
  const folder = downloads(t);
  const saved = async (path) =>
    itemOf(await folder.save(site.origin + path, { options: { filter: { types: ['image/*'], minBytes: 1000 } } }));
  for (const path of ['/vague', '/script.php', '/mislabelled.jpg']) {
    const item = await saved(path);
    assert.deepEqual([item.type, item.path.slice(-4)], ['image/png', '.png']);
  }
  assert.equal((await saved('/drawing')).type, 'image/svg+xml');
  for (const path of ['/error.png', '/small.png', '/paper']) assert.equal(await saved(path), undefined, path);
  assert.equal(folder.files().length, 4);
});

test("a folder that can't be written stops the crawl, and says which", async (t) => {
  const site = await startSite(t, () => typed('image/png', png()));
  const folder = downloads(t);
  folder.write('taken', '');
  await assert.rejects(folder.save(`${site.origin}/`, { settings: { downloads: folder.path('taken') } }), {
    kind: 'setup',
    message: /downloads folder .*taken/,
  });
});

test('names are readable', () => {
  const name = (path, type, disposition) => fileNameFor(new URL(path, 'http://a.test').href, 'TAG', type, disposition);
  assert.equal(name('/新闻/绿茶 图.JPEG?w=2', 'image/jpeg'), '绿茶-图-TAG.jpeg');
  assert.equal(name('/', 'text/html'), 'a-test-TAG.html');
  assert.equal(name('/..%2F..%2Fup.png', 'image/png'), 'up-TAG.png');
  assert.equal(name('/v1.2.tar.gz', 'application/gzip'), 'v1-2-TAG.tar.gz');
  assert.equal(name('/get.php', 'application/zip', 'attachment; filename="C:\\My report.docx"'), 'My-report-TAG.docx');
  assert.equal(
    name('/get', 'application/pdf', `attachment; filename=x.pdf; filename*=UTF-8''r%C3%A9sum%C3%A9.pdf`),
    'résumé-TAG.pdf',
  );
});

test('any URL and any offered name give a safe name of its own', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('..', '/', '\\', '%2F', '%00', '%1b', '.', 'CON', '-', '\u202e', '茶'.repeat(200)),
  );
  const text = fc.array(piece).map((pieces) => pieces.join(''));
  const property = fc.property(text, fc.option(text), (path, offered) => {
    const [lower, upper] = ['a', 'A'].map((end) => {
      const url = new URL(`http://a.test/${path}${end}`).href;
      return fileNameFor(url, tagOf(url), 'image/png', offered ? `attachment; filename="${offered}"` : undefined);
    });
    assert.match(lower, /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*\.[a-z]+$/u);
    assert.ok(Buffer.byteLength(lower) < 143);
    assert.notEqual(lower.toLowerCase(), upper.toLowerCase());
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});
