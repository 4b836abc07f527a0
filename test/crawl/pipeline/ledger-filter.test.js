import assert from 'node:assert/strict';
import test from 'node:test';
import { LedgerFilter } from '#src/crawl/pipeline/ledger-filter.js';
import { digest } from '#src/model/identity.js';
import { Draft } from '#src/store/draft.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { scratchFolder } from '../../support/folder.js';
import { crawlRig } from '../../support/crawl-rig.js';
import { page, startSite } from '../../support/site.js';

const slotsOf = (name, count) => Array.from({ length: count }, (_, n) => digest(`${name} ${n}`));

test('no slot of the ledger is ever left out, and once it is read, nearly all others are', async (t) => {
  const store = await openLevelStore(scratchFolder(t).path('store'));
  const { ledger } = keysOfCrawl('filter');
  const [stored, added, unknown] = [slotsOf('stored', 1100), slotsOf('added', 40_000), slotsOf('unknown', 10_000)];
  await store.batch(stored.map((slot) => ({ key: ledger.key(slot), value: '{}' })));
  const filter = new LedgerFilter(new Draft(store), ledger);
  for (let turn = 0; turn < 8; turn++) assert.deepEqual(await filter.candidates(stored), stored);
  for (const slot of added) filter.add(slot);
  assert.deepEqual(await filter.candidates([...stored, ...added]), [...stored, ...added]);
  assert.ok((await filter.candidates(unknown)).length < 50);
  await store.close();
});

test('a first round reads no entry for a new item, and gives a repeated one once, also after a restart', async (t) => {
  const site = await startSite(t, ({ path }) => page(path.slice(1)));
  // Each page repeats half of the items of the one before.
  const spider = `{ start: ['${site.origin}/0'], steps: { any(page) {
    const n = Number(page.title);
    for (let id = 100 * n; id < 100 * n + 200; id++) page.emit({ id }, { key: String(id) });
    if (n < 11) page.follow('/' + (n + 1));
  } } }`;
  const rig = await crawlRig(t, spider, { maxPages: 5 });
  const getMany = t.mock.method(rig.store, 'getMany');
  await rig.run();
  const asked = getMany.mock.calls.flatMap((call) => call.arguments[0]);
  assert.equal(asked.filter((key) => key.startsWith(rig.keys.ledger.all.gte)).length, 400);

  rig.settings = {};
  assert.equal((await rig.run()).round, 1);
  assert.deepEqual(
    rig.items().map(({ id }) => id),
    Array.from({ length: 1300 }, (_, id) => id),
  );
});
