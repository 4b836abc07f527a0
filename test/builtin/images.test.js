import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { IMPOLITE, scratchFolder } from '../support/folder.js';
import { anchors, page, startSite } from '../support/site.js';

const picture = (type, signature, size) => ({
  headers: { 'content-type': type },
  body: Buffer.from(signature.padEnd(size, '.'), 'latin1'),
});

const ROUTES = {
  '/': page(
    'Gallery',
    `<img src=/dot.gif><img src=/both.jpg>${anchors(['/both.jpg', '/full', '/paper.pdf', '/more'])}`,
  ),
  '/more': page('More', '<img src=/wide.gif>'),
  '/dot.gif': picture('image/gif', 'GIF89a', 40),
  '/wide.gif': picture('image/gif', 'GIF89a', 5000),
  '/both.jpg': picture('image/jpeg', '\xff\xd8\xff', 5000),
  '/full': picture('image/jpeg', '\xff\xd8\xff', 9000),
  '/paper.pdf': picture('application/pdf', '%PDF-', 5000),
};

async function saved(t, ...args) {
  const [site, folder] = [await startSite(t, ROUTES), scratchFolder(t)];
  await folder
    .crawld(['images', `${site.origin}/`, '--dir', 'out', '-o', 'list.jsonl', ...IMPOLITE, ...args])
    .expect(0);
  return folder
    .rows('list.jsonl')
    .map(({ url, path, page: foundOn }) => {
      const source = url.slice(site.origin.length);
      assert.deepEqual(fs.readFileSync(folder.path(`out/${path}`)), ROUTES[source].body);
      return `${source} on ${foundOn?.slice(site.origin.length)}`;
    })
    .sort();
}

test('pictures that are shown or linked to are saved once each', async (t) => {
  assert.deepEqual(await saved(t), ['/both.jpg on /', '/dot.gif on /', '/full on /', '/wide.gif on /more']);
});

test('the filters apply to both', async (t) => {
  assert.deepEqual(await saved(t, '--types', 'gif', '--min-size', '1KB'), ['/wide.gif on /more']);
  assert.deepEqual(await saved(t, '--types', 'jpg', '--min-size', '8KB'), ['/full on /']);
});
