import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { Level } from 'level';
import { prepareDatabase } from '#src/cluster/schema.js';
import { Database } from '#src/cluster/database.js';
import { openLevelStore } from '#src/store/level.js';
import { verifyStore } from '#src/store/leveldb/verify.js';
import { postgresStore } from '#src/store/postgres.js';
import { scratchFolder } from '../support/folder.js';
import { startPostgres } from '../support/postgres.js';
import { needs } from '../support/programs.js';

const OLD = { format: '1', empty: '', short: '1 0', text: '{"title":"from format 1"}' };

async function withLevel(folder, use) {
  const level = new Level(folder);
  return use(level).finally(() => level.close());
}

async function oldStore(t) {
  const folder = scratchFolder(t).path('store');
  await withLevel(folder, (level) =>
    level.batch(Object.entries(OLD).map(([key, value]) => ({ type: 'put', key, value }))),
  );
  return folder;
}

async function read(folder, keys) {
  assert.deepEqual((await verifyStore(folder, () => {})).damage, []);
  const store = await openLevelStore(folder);
  return (await store.getMany(keys).finally(() => store.close())).map((value) => value?.toString());
}

test('reading leaves a store in format 1', async (t) => {
  const folder = await oldStore(t);
  assert.deepEqual(await read(folder, Object.keys(OLD)), Object.values(OLD));
  assert.deepEqual(Object.fromEntries(await withLevel(folder, (level) => level.iterator().all())), OLD);
});

test('a copy of a store in format 1, as a backup makes it, is sound, empty values included', async (t) => {
  const folder = await oldStore(t);
  const [store, copy] = [await openLevelStore(folder), await openLevelStore(`${folder}-copy`)];
  for await (const page of store.snapshot()) await copy.batch(page.map(([key, value]) => ({ key, value })));
  await Promise.all([store.close(), copy.close()]);
  assert.deepEqual(await read(`${folder}-copy`, ['empty', 'short', 'text']), [OLD.empty, OLD.short, OLD.text]);
});

test('the first write migrates a store, and a kill at any byte of it leaves the old or the new', async (t) => {
  const folder = await oldStore(t);
  const store = await openLevelStore(folder);
  await store.batch([{ key: 'new', value: 'yes' }]);
  await store.close();
  const log = fs.readdirSync(folder).find((name) => name.endsWith('.log'));
  const { size } = fs.statSync(`${folder}/${log}`);
  for (const bytes of [0, 3, 7, 19, 30, size - 20, size - 1, size]) {
    const killed = `${folder}-${bytes}`;
    fs.cpSync(folder, killed, { recursive: true });
    fs.truncateSync(`${killed}/${log}`, bytes);
    fs.writeFileSync(`${killed}/COMMITTED`, '');
    const expected = bytes === size ? { ...OLD, format: '2', new: 'yes' } : { ...OLD, new: undefined };
    assert.deepEqual(await read(killed, Object.keys(expected)), Object.values(expected));
  }
  assert.equal(await withLevel(folder, (level) => level.get('format')), '2', 'the release before can read that');
});

test('a value with no checksum is damage in a store that began in format 2', async (t) => {
  const folder = scratchFolder(t).path('store');
  await (await openLevelStore(folder)).close();
  await withLevel(folder, (level) => level.put('text', OLD.text));
  assert.deepEqual((await verifyStore(folder, () => {})).damage, ['the entry "text" has lost its checksum']);
  const store = await openLevelStore(folder);
  t.after(() => store.close());
  await assert.rejects(store.getMany(['text']), /damaged/);
});

test("a cluster's database of format 1 is migrated, and keeps its data", { skip: needs('postgresql') }, async (t) => {
  const { url } = await startPostgres(t);
  const database = new Database({ url, log: console });
  try {
    const store = postgresStore(database);
    await prepareDatabase(database);
    await store.batch(Object.entries(OLD).map(([key, value]) => ({ key, value })));
    await prepareDatabase(database);
    assert.deepEqual((await store.getMany(Object.keys(OLD))).map(String), Object.values({ ...OLD, format: '2' }));
  } finally {
    database.close();
  }
});
