import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { crawlRig } from '../../support/crawl-rig.js';
import { page, startSite } from '../../support/site.js';

test('a blocked page or file is retried, then fails, and keeps its rows', async (t) => {
  let instead;
  const site = await startSite(t, {
    '/': page('Home'),
    '/a': () => instead ?? page('A'),
    '/terms': () => instead ?? { headers: { 'content-type': 'application/pdf' }, body: '%PDF-1' },
  });
  const spider = `{ start: ['${site.origin}/'], steps: {
    home(page) { page.follow('/a', { step: 'a' }); page.download('/terms'); }, a: (page) => page.emit({ title: page.title }) } }`;
  const rig = await crawlRig(t, spider, { retries: 1 });
  await rig.run();
  const file = path.join(rig.archiveFolder, '../downloads', rig.items().find((item) => item.path).path);
  for (instead of [page('Access denied'), { headers: { 'content-length': '0' } }]) {
    site.visits.length = 0;
    const { round } = await rig.run();
    assert.deepEqual(site.paths().sort(), ['/', '/a', '/a', '/terms', '/terms']);
    assert.deepEqual(
      (await rig.table('failures')).map(({ error }) => error.slice(0, 9)),
      ['blocked: ', 'blocked: '],
    );
    assert.deepEqual([rig.changes(round), fs.readFileSync(file, 'utf8')], [[], '%PDF-1']);
  }
});
