import assert from 'node:assert/strict';
import test from 'node:test';
import { IMPOLITE, scratchFolder } from '../../support/folder.js';
import { anchors, page, startSite } from '../../support/site.js';

test('the status counts the items that a round has kept without seeing them', async (t) => {
  const routes = { '/': page('Home', anchors(['/a', '/b', '/c'])), '/a': page('A'), '/b': page('B'), '/c': page('C') };
  const site = await startSite(t, routes);
  const folder = scratchFolder(t);
  async function round(code) {
    await folder.crawld(['run', `${site.origin}/`, '--summary', 'summary.json', ...IMPOLITE]).expect(code);
    const { counts, kept } = JSON.parse(folder.read('summary.json'));
    return { items: counts.items, removed: counts.removed, kept };
  }

  assert.deepEqual(await round(0), { items: 4, removed: 0, kept: undefined });
  Object.assign(routes, { '/': page('Home', anchors(['/a', '/b'])), '/b': { status: 500 } });
  assert.deepEqual(await round(3), { items: 2, removed: 1, kept: 1 });
  const { stdout } = await folder.crawlctl(['status', (await folder.ask('status'))[0].crawls[0].name]).expect(0);
  assert.match(stdout, /Items +2 in this round, 1 removed, 1 kept\n/);
});
