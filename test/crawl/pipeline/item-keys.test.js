import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig } from '../../support/crawl-rig.js';
import { page, startSite } from '../../support/site.js';

test('under dedupe: false the default key names the parent, and stays the same over rounds and retries', async (t) => {
  const routes = { '/a': page('A'), '/b': page('B'), '/terms': page('Terms') };
  const { origin } = await startSite(t, routes);
  const rig = await crawlRig(
    t,
    `{ start: ['${origin}/a', '${origin}/b'], steps: { ware: (page) => page.follow('/terms', { step: 'terms', dedupe: false }),
      terms: { run: (page) => page.emit({ title: page.title }), done: (tree) => tree.emit({}) } } }`,
  );
  await rig.run();
  assert.deepEqual(
    rig.changes(1).map((change) => change.replaceAll(origin, '').replace(/\(.{16}\)/, '(ID)')),
    ['terms', 'terms.done'].flatMap((step) => ['a', 'b'].map((from) => `added ${step} /terms via /${from} (ID) #0`)),
  );
  routes['/terms'] = { status: 403 };
  await rig.run();
  routes['/terms'] = page('Terms');
  const crawl = await rig.open();
  await crawl.retry();
  assert.deepEqual([(await crawl.settled()).counts.items, rig.changes(2)], [4, []]);
});
