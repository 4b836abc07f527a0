// What every store promises, checked alike on LevelDB, the overlay and PostgreSQL.
import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import pg from 'pg';
import { after, under } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { overlayStore } from '#src/store/overlay.js';
import { postgresStore, STATE_TABLE } from '#src/store/postgres.js';
import { clearRange, scanPages } from '#src/store/reading.js';
import { scratchFolder } from '../support/folder.js';
import { startPostgres } from '../support/postgres.js';
import { needs } from '../support/programs.js';

/** Each gives the store, the way to give it what it holds at the start, and the way to close it. */
const BACK_ENDS = {
  async LevelDB(t) {
    const store = await openLevelStore(scratchFolder(t).path('store'));
    return { store, preload: (writes) => store.batch(writes), close: () => store.close() };
  },
  async overlay(t) {
    const folder = scratchFolder(t);
    const base = await openLevelStore(folder.path('base'));
    const store = await overlayStore(base, folder.path('upper'));
    return { store, preload: (writes) => base.batch(writes), close: () => Promise.all([store.close(), base.close()]) };
  },
  async PostgreSQL(t) {
    const client = new pg.Client((await startPostgres(t)).url);
    await client.connect();
    await client.query(STATE_TABLE);
    const store = postgresStore(client);
    return { store, preload: (writes) => store.batch(writes), close: () => client.end() };
  },
};

const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const texts = (values) => values.map((value) => value?.toString());
const keysOf = (entries) => entries.map(([key]) => key);

// U+FFFD and U+1F600 sort one way as UTF-16 and the other as UTF-8.
const name = fc.string({ unit: fc.constantFrom('a', 'B', '/', ' ', '\\', 'é', '\uFFFD', '😀'), maxLength: 2 });
const value = fc.oneof(fc.constant(undefined), fc.string({ unit: 'binary' }), fc.uint8Array({ maxLength: 8 }));
const writes = fc.array(fc.record({ key: name, value }), { maxLength: 30, size: 'max' });
const action = fc.oneof(
  fc.record({ writes }),
  fc.record({ keys: fc.array(name) }),
  fc.record({ gte: name, lt: fc.oneof(name, fc.constant('\u{10FFFF}')), limit: fc.integer({ min: 1, max: 8 }) }),
);

async function compareWithMap({ store, preload }, prefix, preloaded, actions) {
  const model = new Map();
  const apply = (batch) =>
    batch.map(({ key, value }) => {
      if (value === undefined) model.delete(prefix + key);
      else model.set(prefix + key, Buffer.from(value));
      return { key: prefix + key, value };
    });
  await preload(apply(preloaded));
  for (const step of actions) {
    if (step.writes) {
      await store.batch(apply(step.writes));
    } else if (step.keys) {
      const keys = step.keys.map((key) => prefix + key);
      const expected = keys.map((key) => model.get(key));
      assert.deepEqual(await store.getMany(keys), expected);
    } else {
      const [gte, lt] = [prefix + step.gte, prefix + step.lt];
      const inside = [...model].filter(([key]) => byBytes(key, gte) >= 0 && byBytes(key, lt) < 0);
      const expected = inside.sort(([a], [b]) => byBytes(a, b)).slice(0, step.limit);
      assert.deepEqual(await store.range({ gte, lt }, step.limit), expected);
    }
  }
}

for (const [backEnd, open] of Object.entries(BACK_ENDS)) {
  test(`the store on ${backEnd}`, { skip: backEnd === 'PostgreSQL' && needs('postgresql') }, async (t) => {
    const opened = await open(t);
    const { store } = opened;

    await t.test('applies the writes of a batch in order', async () => {
      const [a, b, c] = ['order/a', 'order/b', 'order/c'];
      await store.batch([{ key: a, value: '1' }, { key: a, value: '2' }, { key: b, value: '1' }, { key: b }]);
      await store.batch([{ key: c }, { key: c, value: '' }]);
      assert.deepEqual(texts(await store.getMany([c, a, b, a])), ['', '2', undefined, '2']);
    });

    await t.test('takes empty requests', async () => {
      await store.batch([]);
      assert.deepEqual(await store.getMany([]), []);
      assert.deepEqual(await store.range(under('nothing/'), 10), []);
    });

    await t.test('keeps every byte, and only those of a view', async () => {
      const all = Uint8Array.from({ length: 256 }, (_, byte) => byte);
      await store.batch([
        { key: 'bytes/\0', value: all },
        { key: 'bytes/view', value: all.subarray(250, 253) },
      ]);
      assert.deepEqual(await store.range(under('bytes/'), 10), [
        ['bytes/\0', Buffer.from(all)],
        ['bytes/view', Buffer.of(250, 251, 252)],
      ]);
    });

    await t.test('fills a page whatever the size of its values', async () => {
      const keys = ['1', '2', '3', '4'].map((n) => `large/${n}`);
      await store.batch(keys.map((key) => ({ key, value: Buffer.alloc(3 * 2 ** 20, key) })));
      const page = await store.range(after(under('large/'), keys[0]), 3);
      assert.deepEqual(keysOf(page), keys.slice(1));
      assert.ok(page.every(([key, stored]) => stored.equals(Buffer.alloc(3 * 2 ** 20, key))));
    });

    await t.test('scans and clears a long range, and nothing beside it', async () => {
      const keys = Array.from({ length: 2500 }, (_, n) => `long/${n}`);
      await opened.preload([...keys, 'long', 'long0'].map((key) => ({ key, value: key })));
      const scanned = [];
      for await (const page of scanPages(store, under('long/'))) scanned.push(...keysOf(page));
      assert.deepEqual(scanned, keys.sort());
      await clearRange(store, under('long/'));
      assert.deepEqual(keysOf(await store.range({ gte: 'long', lt: 'long1' }, 5)), ['long', 'long0']);
    });

    await t.test('behaves as a sorted map', async () => {
      let run = 0;
      const property = fc.asyncProperty(
        writes,
        fc.array(action, { maxLength: 20, size: 'max' }),
        (preloaded, actions) => compareWithMap(opened, `model ${run++}/`, preloaded, actions),
      );
      await fc.assert(property, { seed: 20_517, numRuns: 60 });
    });
    await opened.close();
  });
}
