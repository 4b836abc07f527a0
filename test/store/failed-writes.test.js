import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import test from 'node:test';
import { Level } from 'level';
import { openLevelStore } from '#src/store/level.js';
import { verifyStore } from '#src/store/leveldb/verify.js';
import { limitFileSize } from '../support/failing-disk.js';
import { eventually, PROJECT, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';

const skip = needs('prlimit');
const FULL = { name: 'OperationError', message: /disk that holds .* is full/ };
const MB = 2 ** 20;

const put = (store, name, bytes = 100) => store.batch([{ key: `k/${name}`, value: randomBytes(bytes) }]);
const namesIn = async (store) => (await store.range({ gte: 'k/', lt: 'k0' }, 1e6)).map(([key]) => key.slice(2));
const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );

async function setUp(t) {
  t.after(() => skip || limitFileSize('unlimited'));
  const folder = scratchFolder(t).path('store');
  const store = await openLevelStore(folder);
  t.after(() => store.close());
  const events = [];
  store.events = { onFailure: () => events.push('failure'), onRecovery: () => events.push('recovery') };
  async function namesAfterRestart() {
    await store.close();
    assert.deepEqual((await verifyStore(folder, () => {})).damage, []);
    const again = await openLevelStore(folder);
    return namesIn(again).finally(() => again.close());
  }
  return { folder, store, events, namesAfterRestart };
}

test('wherever a full disk tears a write, all other commits last', { skip }, async (t) => {
  // In the record's header, in its first fragment, at a block's end, and in a later fragment.
  for (const limit of [190, 5000, 32768, 32771, 70_000]) {
    const { store, namesAfterRestart } = await setUp(t);
    await put(store, 'before');
    limitFileSize(limit);
    await Promise.all([assert.rejects(put(store, 'torn', 100_000), FULL), assert.rejects(put(store, 'with'), FULL)]);
    await assert.rejects(put(store, 'small', 1), FULL);
    assert.deepEqual(await namesIn(store), ['before']);
    limitFileSize('unlimited');
    await put(store, 'later');
    assert.deepEqual(await namesAfterRestart(), ['before', 'later']);
  }
});

test('a store recovers by itself, and says that it takes no writes until then', { skip }, async (t) => {
  const { store, events } = await setUp(t);
  limitFileSize(1000);
  await assert.rejects(put(store, 'torn', 5000), FULL);
  await assert.rejects(store.batch([]), FULL);
  limitFileSize('unlimited');
  // Reads wait while it is closed.
  await eventually('it takes writes', async () => (await namesIn(store)).length === 0 && succeeds(store.batch([])));
  assert.deepEqual(events, ['failure', 'recovery']);
});

test('a store recovers from a compaction that filled the disk', { skip }, async (t) => {
  const { folder, store, events, namesAfterRestart } = await setUp(t);
  await put(store, 'large', 17 * MB);
  limitFileSize(MB);
  // This begins a new log, which has room. The table for the old one has none.
  await put(store, 'next');
  await eventually('a write fails', async () => !(await succeeds(put(store, 'next'))));
  assert.match(fs.readFileSync(`${folder}/LOG`, 'utf8'), /Level-0 table .* File too large/);
  limitFileSize('unlimited');
  await put(store, 'later');
  assert.deepEqual(events, ['failure', 'recovery']);
  assert.deepEqual(await namesAfterRestart(), ['large', 'later', 'next']);
});

test('a write that reached the log but was reported as failed never turns up', async (t) => {
  const { store, namesAfterRestart } = await setUp(t);
  await put(store, 'before');
  const snapshot = store.snapshot();
  await snapshot.next();
  const { batch } = Level.prototype;
  const failedSync = t.mock.method(Level.prototype, 'batch', function () {
    const real = batch.call(this);
    const write = real.write.bind(real);
    return Object.assign(real, { write: () => write().then(() => Promise.reject(new Error('Input/output error'))) });
  });
  await assert.rejects(put(store, 'failed'), /can't be used \(Input\/output error\)/);
  failedSync.mock.restore();
  await put(store, 'later');
  await assert.rejects(snapshot.next(), { name: 'OperationError' }, 'a snapshot never just ends');
  assert.deepEqual(await namesAfterRestart(), ['before', 'later']);
});

test('a store does not go on after another process has written to it while it was closed', async (t) => {
  const { folder, store } = await setUp(t);
  const failing = t.mock.method(fs, 'writeSync', () => assert.fail('no space left'), { times: 1 });
  const { _open } = Level.prototype;
  const opening = t.mock.method(Level.prototype, '_open', function (options) {
    return options.errorIfExists ? _open.call(this, options) : Promise.reject(new Error('no space left'));
  });
  await assert.rejects(put(store, 'failed'), FULL);
  for (const mock of [failing, opening]) mock.mock.restore();
  const other = await openLevelStore(folder);
  await put(other, 'theirs').finally(() => other.close());
  await assert.rejects(put(store, 'ours'), /Another process has changed the state/);
});

test("a line of COMMITTED that is cut short is not taken for another process's work", async (t) => {
  const { store, namesAfterRestart } = await setUp(t);
  const { writeSync } = fs;
  t.mock.method(fs, 'writeSync', (file, line, at) => writeSync(file, line[0], at), { times: 1 });
  await put(store, 'cut');
  t.mock.method(fs, 'writeSync', () => assert.fail('no space left'), { times: 1 });
  await put(store, 'later');
  assert.deepEqual(await namesAfterRestart(), ['cut', 'later']);
});

test('kills lose no commit and leave no damage, and a busy store verifies', async (t) => {
  const folder = scratchFolder(t).path('store');
  const writer = `import { randomBytes } from 'node:crypto';
    import { openLevelStore } from '#src/store/level.js';
    for (let n = Number(process.argv[2]); ; ) {
      const store = await openLevelStore(process.argv[1]);
      do {
        await store.batch([{ key: 'last', value: String(++n) }, { key: 'k/' + (n % 7), value: randomBytes(40_000) }]);
        console.log(n);
      } while (n % 3);
      await store.close();
    }`;
  let committed = 0;
  for (let kill = 0; kill < 5; kill++) {
    const child = spawn(process.execPath, ['--input-type=module', '-e', writer, folder, committed], { cwd: PROJECT });
    const closed = once(child, 'close');
    t.after(() => child.kill('SIGKILL'));
    const target = committed + 8 + kill;
    child.stdout.on('data', (lines) => (committed = Number(String(lines).trim().split('\n').at(-1))));
    await eventually('it commits', async () => {
      if (committed > 0) assert.deepEqual((await verifyStore(folder, () => {})).damage, []);
      return committed >= target;
    });
    child.kill('SIGKILL');
    await closed;
    const store = await openLevelStore(folder);
    const [last] = await store.getMany(['last']).finally(() => store.close());
    assert.ok([committed, committed + 1].includes(Number(last)));
  }
});
