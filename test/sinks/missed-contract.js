// What a table of either layout does about rounds that ran without it. Each database's test file runs it.
import assert from 'node:assert/strict';
import { restorable } from '../support/restoring.js';

let tables = 0;

/** `quick` leaves out the tests that are the same for every database. */
export async function checkMissedRounds(suite, db, { quick = false } = {}) {
  for (const layout of ['json', 'columns']) {
    const isJson = layout === 'json';

    async function setUp(t) {
      const table = `missed${++tables}`;
      const shop = await restorable(t, [`${db.url}?table=${table}&layout=${layout}`]);
      const definition = await shop.rig.definition();
      const priceOf = ({ item, price }) =>
        Number(isJson ? (typeof item === 'string' ? JSON.parse(item) : item).price : price);
      return Object.assign(shop, {
        /** The next rounds run with the table and the feed, or with neither. */
        outputs: (named) =>
          (shop.rig.definition = async () => (named ? definition : { ...definition, sinks: [], changes: undefined })),
        insert: (key) =>
          db.query(
            isJson
              ? `INSERT INTO ${table} (item_key, item, url, round, updated_at) VALUES ('${key}', '{"price":0}', '', 2, NOW())`
              : `INSERT INTO ${table} (item_key, price) VALUES ('${key}', 0)`,
          ),
        rows: async () =>
          Object.fromEntries((await db.query(`SELECT * FROM ${table}`)).map((row) => [row.item_key, priceOf(row)])),
        warnings: async () => (await shop.rig.open()).status().sinks.map(({ warnings = [] }) => warnings.join()),
      });
    }

    await suite.test(`layout=${layout}: missed removals are made up for, and the user's rows stay`, async (t) => {
      const shop = await setUp(t);
      await shop.round({ a: 1, stale: 1, back: 1, earlier: 1 });
      await shop.round({ a: 1, stale: 1, back: 1 });
      for (const key of ['mine', 'earlier', 'passing']) await shop.insert(key);
      shop.outputs(false);
      await shop.round({ a: 2, stale: 2, passing: 1 });
      await shop.round({ a: 2 });
      shop.outputs(true);
      await shop.round({ a: 2, back: 3 });
      assert.deepEqual(await shop.rows(), { a: 2, back: 3, mine: 0, earlier: 0, passing: 0 });
      const [, ofTable, ofFeed] = await shop.warnings();
      assert.match(ofTable, /but for 3 rows of no current item/);
      assert.match(ofFeed, /has missed the changes and removals/);
      await shop.round({ a: 2 });
      assert.deepEqual(await shop.warnings(), ['', '', '']);
    });

    await suite.test(`layout=${layout}: a missed change arrives, though no later round gives the item`, async (t) => {
      const shop = await setUp(t);
      await shop.round({ a: 1, stale: 1 });
      shop.outputs(false);
      await shop.round({ a: 2, b: 1 });
      shop.outputs(true);
      // The step fails on this, so the items are kept.
      await shop.round(null);
      assert.deepEqual([await shop.rows(), (await shop.warnings())[1]], [{ a: 2, b: 1 }, '']);
    });

    if (quick || !isJson) continue;

    await suite.test('a stale row that the history has forgotten stays, and is reported', async (t) => {
      const shop = await setUp(t);
      shop.rig.settings.keepChanges = '1ms';
      await shop.round({ a: 1, stale: 1 });
      shop.outputs(false);
      await shop.round({ a: 2 });
      shop.outputs(true);
      await shop.round({ a: 3 });
      assert.deepEqual(await shop.rows(), { a: 3, stale: 1 });
      assert.match((await shop.warnings())[1], /but for 1 row of no current item/);
    });

    await suite.test('missed rounds are made up for, whichever write a crash comes at', async (t) => {
      const shop = await setUp(t);
      await shop.round({ a: 0, stale0: 1 });
      let hasCrashed = true;
      for (let n = 1; hasCrashed; n++) {
        shop.outputs(false);
        await shop.round({ a: n });
        shop.outputs(true);
        hasCrashed = false;
        const now = { a: n, [`stale${n}`]: 1 };
        await shop.round(now, [{ at: n, stored: n % 2 === 0, onCrash: () => (hasCrashed = true) }]);
        const [, ofTable, ofFeed] = await shop.warnings();
        assert.deepEqual([await shop.rows(), ofTable, ofFeed !== ''], [now, '', true], `write ${n}`);
      }
    });
  }
}
