import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import { writeBackup } from '#src/daemon/admin/backup.js';
import { removePartialBackups } from '#src/daemon/admin/partial-backups.js';
import { makeStateFolder } from '#src/daemon/state-folder.js';
import { openLevelStore } from '#src/store/level.js';
import { atEveryWrite, limitFileSize } from '../../support/failing-disk.js';
import { eventually, scratchFolder } from '../../support/folder.js';
import { needs } from '../../support/programs.js';
import { daemonFolder } from '../../support/service.js';

const VALUE = randomBytes(20_000);

async function setUp(t) {
  const folder = scratchFolder(t);
  await makeStateFolder(folder.path('state'));
  folder.write('state/archive/file', 'records');
  const backUp = () => writeBackup(folder.path('state'), () => [[['key', VALUE]]], folder.path('copy'));
  return { folder, backUp, names: () => fs.readdirSync(folder.root).sort() };
}

test('after an I/O error at any write, a backup is whole, or the next start leaves nothing of it', async (t) => {
  const kinds = await atEveryWrite(async (failing) => {
    const { folder, backUp, names } = await setUp(t);
    const error = await failing(backUp);
    if (error) assert.match(error.message, /^The backup to .* failed, .*(no space left|i\/o error|is full)/);
    if (error?.message.includes('nothing of it is left')) assert.deepEqual(names(), ['state']);
    await removePartialBackups(folder.path('state'), { info() {}, warn: assert.fail });
    assert.deepEqual(fs.readdirSync(folder.path('state')).sort(), ['archive', 'bundles', 'store']);
    if (error && !error.message.includes('is whole')) return assert.deepEqual(names(), ['state']);
    const copy = await openLevelStore(folder.path('copy/store'));
    const found = await copy.getMany(['key']).finally(() => copy.close());
    assert.deepEqual([names(), found, folder.read('copy/archive/file')], [['copy', 'state'], [VALUE], 'records']);
  });
  assert.deepEqual(kinds, ['copyFile', 'mkdir', 'open', 'rename', 'rm', 'symlink', 'sync', 'utimes']);
});

test("a backup whose store doesn't fit on the disk leaves nothing", { skip: needs('prlimit') }, async (t) => {
  const { backUp, names } = await setUp(t);
  limitFileSize(10_000);
  t.after(() => limitFileSize('unlimited'));
  await assert.rejects(backUp(), /nothing of it is left: the disk is full/);
  assert.deepEqual(names(), ['state']);
});

test('the next start removes what a killed backup has left, and nothing else', async (t) => {
  const folder = daemonFolder(t);
  await makeStateFolder(folder.path('state'));
  fs.mkdirSync(folder.path('copy.partial-of-mine'));
  let hasBegun = false;
  // It never goes on, as after a kill.
  const frozen = () => [new Promise(() => (hasBegun = true))];
  void writeBackup(folder.path('state'), frozen, folder.path('copy'));
  await eventually('it copies', () => hasBegun && fs.readdirSync(folder.path('.')).length === 3);
  await eventually('its store is open', () =>
    fs.readdirSync(folder.path('.'), { recursive: true }).some((name) => name.endsWith('COMMITTED')),
  );
  await folder.open();
  assert.deepEqual(fs.readdirSync(folder.path('.')).sort(), ['copy.partial-of-mine', 'state']);
});
