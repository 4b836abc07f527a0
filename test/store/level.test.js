import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { FORMAT } from '#src/store/format.js';
import { globalKeys } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { overlayStore } from '#src/store/overlay.js';
import { scratchFolder } from '../support/folder.js';

/** A closed store that holds `writes`. */
async function storedFolder(t, writes = [{ key: 'kept', value: 'yes' }]) {
  const folder = scratchFolder(t).path('state/store');
  const store = await openLevelStore(folder);
  await store.batch(writes);
  await store.close();
  return folder;
}

const refusal = (message) => ({ name: 'OperationError', message });

test('a store keeps its data and its format, closed to other users', async (t) => {
  const folder = await storedFolder(t);
  assert.equal(fs.statSync(path.dirname(folder)).mode & 0o777, 0o700);
  fs.chmodSync(folder, 0o755);
  const store = await openLevelStore(folder);
  assert.deepEqual((await store.getMany(['kept', globalKeys.format])).map(String), ['yes', String(FORMAT)]);
  assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
  await store.close();
});

test('a store that is in use is refused', async (t) => {
  const folder = await storedFolder(t);
  const first = await openLevelStore(folder);
  await assert.rejects(openLevelStore(folder), refusal(/in use by another crawld.*--state/));
  await first.close();
});

test('a newer format is refused, and the store is let go', async (t) => {
  const folder = await storedFolder(t, [{ key: globalKeys.format, value: String(FORMAT + 1) }]);
  for (let tries = 0; tries < 2; tries++)
    await assert.rejects(openLevelStore(folder), refusal(/newer.*Upgrade crawld/));
});

test('a damaged store is refused, and never taken for an empty one', async (t) => {
  for (const damage of [(file) => fs.writeFileSync(file, 'junk'), (file) => fs.rmSync(file)]) {
    const folder = await storedFolder(t);
    damage(path.join(folder, 'CURRENT'));
    await assert.rejects(openLevelStore(folder), refusal(/damaged.*backup/));
  }
});

test('a file in the place of the folder gets one clear error', async (t) => {
  const folder = scratchFolder(t);
  folder.write('state', '');
  await assert.rejects(openLevelStore(folder.path('state/store')), refusal(/can't be used.*--state/));
});

test('a closed store rejects every call', async (t) => {
  const store = await openLevelStore(await storedFolder(t));
  await store.close();
  await assert.rejects(store.batch([{ key: 'a' }]), { name: 'OperationError' });
  await assert.rejects(store.getMany(['a']), { name: 'OperationError' });
  await assert.rejects(store.range({ gte: 'a', lt: 'b' }, 1), { name: 'OperationError' });
});

test("an overlay's writes never reach its base, and are deleted with it", async (t) => {
  const base = await openLevelStore(await storedFolder(t));
  const scratch = scratchFolder(t).path('scratch');
  const overlay = await overlayStore(base, scratch);
  await overlay.batch([{ key: 'kept' }, { key: 'new', value: '1' }]);
  await overlay.close();
  assert.deepEqual(await base.getMany(['kept', 'new']), [Buffer.from('yes'), undefined]);
  assert.deepEqual(fs.readdirSync(scratch), []);
  await base.close();
});
