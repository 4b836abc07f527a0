import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig, titlesSpider } from '../support/crawl-rig.js';
import { scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

test('a refused update imports no cookies, and an accepted one does', async (t) => {
  const cookies = [];
  const site = await startSite(t, ({ headers }) => (cookies.push(headers.cookie), page('Home')));
  const folder = scratchFolder(t);
  folder.write('cookies.txt', '127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tanother-account\n');
  const crawl = await (await crawlRig(t, titlesSpider(`${site.origin}/`), { robots: false })).open();
  const withCookies = { ...crawl.definition, settings: { robots: false, cookieFile: folder.path('cookies.txt') } };
  const round = () => crawl.start().then(() => crawl.settled());

  await assert.rejects(crawl.update({ ...withCookies, sinks: [folder.path('missing.js')] }), /missing\.js/);
  await round();
  await crawl.update(withCookies);
  await round();
  assert.deepEqual(cookies, [undefined, 'sid=another-account']);
});
