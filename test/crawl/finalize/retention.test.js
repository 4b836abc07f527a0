import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig } from '../../support/crawl-rig.js';
import { anchors, page, startSite } from '../../support/site.js';

test('a page that its first finder drops is kept while a page out of sight links it', async (t) => {
  const routes = {
    '/': page('home', anchors(['/story', '/teaser', '/index'])),
    '/index': page('index', anchors(['/older'])),
    '/older': page('older', anchors(['/story'])),
    '/story': page('story', anchors(['/photo'])),
    '/photo': page('photo'),
    '/teaser': page('teaser'),
  };
  const site = await startSite(t, routes);
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'], steps: { any(page) { page.emit({}, { key: page.title }); page.follow(page.css('a')); } } }`,
  );
  await rig.run();
  const { '/index': index } = routes;
  Object.assign(routes, { '/': page('home', anchors(['/index'])), '/index': { status: 403 } });
  await rig.run();
  assert.deepEqual(rig.changes(2), ['removed teaser']);
  Object.assign(routes, { '/index': index, '/older': page('older') });
  await rig.run();
  assert.deepEqual(rig.changes(3), ['removed photo', 'removed story']);
});

test('what a failing done gave before is kept, also when its page is queued again', async (t) => {
  const routes = { '/': page('whole'), '/part': page('good') };
  const { origin } = await startSite(t, routes);
  const rig = await crawlRig(
    t,
    `{ start: ['${origin}/'], steps: {
      whole: { run: (page) => page.follow('/part', { step: 'part' }),
        done(tree) { if (tree.reports[0] === 'bad') throw new Error('no'); tree.emit({}, { key: 'sum' }); } },
      part: (page) => page.report(page.title) } }`,
  );
  await rig.run();
  routes['/part'] = page('bad');
  await rig.run();
  const crawl = await rig.open();
  assert.equal(await crawl.enqueue([`${origin}/`]), 1);
  await crawl.settled();
  assert.deepEqual([rig.changes(1), rig.changes(2)], [['added sum'], []]);
});
