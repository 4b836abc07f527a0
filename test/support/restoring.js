// A crawl whose state can be backed up and put back, while its sinks stay as they are.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import fc from 'fast-check';
import { clearRange } from '#src/store/reading.js';
import { crawlRig } from './crawl-rig.js';
import { startSite } from './site.js';

export async function restorable(t, sinks = [], changes = undefined) {
  let prices = {};
  const site = await startSite(t, {
    '/': () => ({ headers: { 'content-type': 'application/json' }, body: JSON.stringify(prices) }),
  });
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'],
      steps: { list(page) { for (const [key, price] of Object.entries(page.json())) page.emit({ price }, { key }); } } }`,
    { alarm: false, robots: false },
  );
  const usual = await rig.definition();
  const definition = { ...usual, sinks: [...usual.sinks, ...sinks], changes: changes ?? usual.changes };
  rig.definition = async () => definition;
  const backUp = () => rig.store.range(rig.keys.all, 1e6);

  return {
    rig,
    backUp,
    feedFile: definition.changes,
    async round(now, crashes = []) {
      prices = now;
      const { round, state } = (await rig.open()).status();
      await rig.runThrough(state === 'idle' ? round + 1 : round, crashes);
      await (await rig.open()).close();
    },
    /** Gives the state as it was after each commit of the round. */
    async roundWithBackups(now) {
      const backups = [];
      const { store } = rig;
      rig.wiring.store = {
        getMany: (keys) => store.getMany(keys),
        range: (range, limit) => store.range(range, limit),
        batch: async (writes) => void (await store.batch(writes), backups.push(await backUp())),
      };
      await this.round(now);
      delete rig.wiring.store;
      return backups;
    },
    async restore(backup) {
      await clearRange(rig.store, rig.keys.all);
      await rig.store.batch(backup.map(([key, value]) => ({ key, value })));
    },
    prices: async () =>
      Object.fromEntries((await rig.table('ledger')).map(({ key, json }) => [key, JSON.parse(json).price])),
    /** As a strict reader would: each line must go on from that key's last one, and be a change. */
    applyFeed() {
      const known = {};
      for (const { key, item, before } of rig.feed()) {
        assert.equal(before?.price, known[key], `the line before of ${key}`);
        assert.notEqual(item?.price, known[key], `a repeated line of ${key}`);
        if (item) known[key] = item.price;
        else delete known[key];
      }
      return known;
    },
  };
}

/** The backup is from any commit of the second round. `newTable` gives `{sinks, read}` for each run. */
export function checkRestores(t, numRuns, newTable) {
  const prices = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd', 'e'), fc.integer({ min: 1, max: 3 }));
  const crash = fc.record({ at: fc.integer({ min: 1, max: 10 }), stored: fc.boolean() });
  const story = fc.record({
    rounds: fc.array(
      prices.map((some) => ({ always: 1, ...some })),
      { minLength: 4, maxLength: 4 },
    ),
    backup: fc.nat(),
    crashes: fc.array(crash, { maxLength: 3 }),
  });
  const property = fc.asyncProperty(story, async ({ rounds, backup, crashes }) => {
    const table = newTable?.();
    const shop = await restorable(t, table?.sinks);
    await shop.round(rounds[0]);
    const backups = [await shop.backUp(), ...(await shop.roundWithBackups(rounds[1]))];
    await shop.round(rounds[2]);
    const seen = fs.readFileSync(shop.feedFile, 'utf8');
    await shop.restore(backups[backup % backups.length]);
    await shop.round(rounds[3], crashes);
    const state = await shop.prices();
    assert.ok(fs.readFileSync(shop.feedFile, 'utf8').startsWith(seen));
    assert.deepEqual(shop.applyFeed(), state);
    assert.equal(shop.rig.items().length, Object.keys(state).length);
    if (table) assert.deepEqual(await table.read(), state);
  });
  return fc.assert(property, { seed: Number(process.env.SEED ?? 15), numRuns, endOnFailure: true });
}
