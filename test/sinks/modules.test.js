import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { digest } from '#src/model/identity.js';
import { eventually, PROJECT, scratchFolder } from '../support/folder.js';
import { item, items, Outbox, removal } from '../support/outbox.js';
import { startSite } from '../support/site.js';

/** A module that notes each call in calls.jsonl. `inWrite` runs after that, and can read the number of `calls`. */
function recordingSink(t, inWrite = '') {
  const folder = scratchFolder(t);
  fs.mkdirSync(folder.path('node_modules/notes'), { recursive: true });
  folder.write('node_modules/notes/index.js', `exports.append = require('fs').appendFileSync;`);
  folder.write(
    'sink.ts',
    `import { readFileSync } from 'node:fs';
     import { isMainThread } from 'node:worker_threads';
     import { append } from 'notes';
     const file: string = import.meta.dirname + '/calls.jsonl';
     const note = (call: object) => append(file, JSON.stringify(call) + '\\n');
     export default {
       open: (setup) => note({ open: setup, isMainThread }),
       async write(write) { note({ write }); const calls = readFileSync(file, 'utf8').split('\\n').length - 1; ${inWrite} },
       remove: (remove) => note({ remove }),
       close: () => note({ close: true }),
     };`,
  );
  return { folder, sinks: [folder.path('sink.ts')], calls: () => folder.rows('calls.jsonl') };
}

test('a module is opened, given records and removals in bounded batches, and closed, off the main thread', async (t) => {
  const { sinks, calls } = recordingSink(t);
  const keys = Array.from({ length: 1001 }, (_, i) => `k${i}`);
  const delivery = await new Outbox(t).beginRound(...items(...keys), removal('x')).open({ sinks, params: { a: '1' } });
  await delivery.settled();
  await delivery.close();
  const [opened, first, second, removed, closed] = calls();
  assert.deepEqual(
    [opened, closed],
    [{ open: { crawl: 'shop', params: { a: '1' } }, isMainThread: false }, { close: true }],
  );
  assert.deepEqual(
    [first.write.length, new Set([...first.write, ...second.write].map(({ id }) => id)).size],
    [1000, 1001],
  );
  assert.deepEqual(
    { ...first.write[0], id: '' },
    { id: '', key: 'k0', round: 1, url: 'http://site.test/', item: { key: 'k0' }, change: 'added' },
  );
  assert.deepEqual({ ...removed.remove[0], id: '' }, { id: '', key: 'x', round: 1, before: { key: 'x' } });
});

test('in a round that comes again after a restore, only the same record has the same id', async (t) => {
  const { sinks, calls } = recordingSink(t);
  const lost = await new Outbox(t).beginRound(item('a'), item('b', { price: 1 })).deliver({ sinks });
  const restored = new Outbox(t);
  restored.span.lineage = lost.span.lineage;
  await restored.beginRound(item('a'), item('b', { price: 2 })).deliver({ sinks });
  const [a, b, aAgain, bAgain] = calls().flatMap(({ write = [] }) => write.map(({ id }) => id));
  assert.deepEqual([aAgain === a, bAgain === b], [true, false]);
});

test('the round that is open at an upgrade from format 1 keeps its ids', async (t) => {
  const { sinks, calls } = recordingSink(t);
  const outbox = await new Outbox(t).beginRound().deliver({ sinks });
  const { entries } = outbox.store;
  const [cursor] = [...entries].find(([, value]) => value.includes('contentIdsFrom'));
  entries.set(cursor, Buffer.from('{"next":1}'));
  const progress = [...entries.keys()].find((key) => key.endsWith('progress'));
  entries.set(progress, Buffer.from('{"open":true,"round":1}'));
  await outbox.add(item('a')).deliver({ sinks });
  await outbox.beginRound(item('a')).deliver({ sinks });
  const records = calls().flatMap(({ write = [] }) => write);
  const isOld = ({ id, round }) => id === digest(`${outbox.span.lineage} ${round} write "a"`);
  assert.deepEqual(records.map(isOld), [true, false]);
});

const FAULTS = {
  throws: [`throw new Error('no: ' + 'hunter2');`, /failed: no: \*\*\*/],
  'loops for ever': ['for (;;);', /sinkTimeout/],
  exits: ['process.exit(3);', /exited with code 3/],
  'throws from a timer': [`await new Promise(() => setTimeout(() => { throw new Error('late'); }));`, /late/],
};
for (const [what, [fault, message]] of Object.entries(FAULTS)) {
  test(`a module that ${what} gets the same records again`, async (t) => {
    const { sinks, calls } = recordingSink(t, `if (calls === 2) { ${fault} }`);
    const outbox = new Outbox(t).beginRound(...items('a', 'b'));
    const delivery = await outbox.open({
      sinks,
      params: { token: 'hunter2' },
      settings: { sinkTimeout: what === 'loops for ever' ? '1500ms' : '60s' },
    });
    await delivery.settled();
    const [first, again] = calls().filter((call) => call.write);
    assert.deepEqual([again, delivery.status()[0].state], [first, 'ok']);
    assert.match(outbox.logs[0], message);
  });
}

test('what a module prints goes to the log, and it runs on when its file is gone', async (t) => {
  const { sinks } = recordingSink(t, `console.log('got', write[0].key);`);
  const outbox = new Outbox(t);
  await outbox.beginRound().deliver({ sinks });
  fs.rmSync(sinks[0]);
  await outbox.add(item('a')).open({ sinks });
  await eventually('it is logged', () => outbox.logs.includes('got a'));
});

test('a module that is missing or wrong is refused', async (t) => {
  const folder = scratchFolder(t);
  const open = (name) => new Outbox(t).open({ sinks: [folder.path(name)] });
  folder.write('syntax.ts', '\nexport default {');
  folder.write('shape.js', 'export default { send() {} };');
  folder.write('closed.js', `export default { open() { throw new Error('shut'); }, write() {} };`);
  await assert.rejects(open('none.ts'), { name: 'UsageError', message: /no sink module/ });
  await assert.rejects(open('syntax.ts'), { name: 'UsageError', message: /syntax\.ts:2: / });
  await assert.rejects(open('shape.js'), { name: 'UsageError', message: /needs a function write/ });
  await assert.rejects(open('closed.js'), { name: 'OperationError', message: /failed: shut/ });
});

test('the webhook example shows as down while its server is, and then delivers', async (t) => {
  let status = 503;
  const hook = await startSite(t, () => ({ status }));
  const outbox = new Outbox(t).beginRound(item('a'));
  const sinks = [path.join(PROJECT, 'examples/webhook-sink.ts')];
  const delivery = await outbox.open({ sinks, params: { webhook: hook.origin, webhookToken: 'abc' } });
  await eventually('it shows as down', () => /answered 503/.test(delivery.status()[0].error));
  status = 204;
  await delivery.settled();
  const { headers, body } = hook.visits.at(-1);
  assert.deepEqual([headers.authorization, JSON.parse(body).records[0].item], ['Bearer abc', { key: 'a' }]);
});

test('a module that takes too much memory is reported, and gets its records again', async (t) => {
  const { sinks, calls } = recordingSink(
    t,
    `const kept = [];
     if (calls === 2) for (;;) kept.push(new Array(1e7).fill(1.5));
     if (calls === 4) for (;;) kept.push(new Array(1000).fill(1.5));
     if (calls === 6) for (;;) kept.push(Buffer.alloc(1e6, 1));`,
  );
  const outbox = new Outbox(t).beginRound(item('a'));
  await (await outbox.open({ sinks, settings: { threadMemory: '32MB' } })).settled();
  assert.equal(calls().filter(({ write }) => write?.[0].key === 'a').length, 4);
  // A repeated error is logged once, so all three had this one.
  const [failure, ...others] = outbox.logs.filter((line) => line.includes('sink.ts failed'));
  assert.deepEqual(others, []);
  assert.match(failure, /ran out of memory: it needs more than threadMemory \(32 ?MB\)/);
});

test("a module's process outlasts a signal to all of crawld, and ends when crawld is killed", async (t) => {
  const site = await startSite(t, { '/': '<title>Home</title>' });
  const { folder, calls } = recordingSink(t, 'note({ pid: process.pid }); for (;;);');
  const run = folder.crawld(['run', `${site.origin}/`, '-o', 'sink.ts']);
  const { pid } = await eventually('the module loops', () => calls().find((call) => call.pid));
  const lives = () => fs.existsSync(`/proc/${pid}`) && !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  process.kill(pid, 'SIGTERM');
  await folder.ask('status');
  assert.ok(lives());
  await run.kill();
  await eventually('its process ends', () => !lives());
});

test('when a module refuses, the outputs before it leave no folder, file or cursor', async (t) => {
  const { folder, sinks } = recordingSink(t);
  folder.write('refusing.js', `export default { open() { throw new Error('no key'); }, write() {} };`);
  const outbox = new Outbox(t);
  const outputs = {
    sinks: [folder.path('new/deep/out.jsonl'), ...sinks, folder.path('refusing.js')],
    changes: folder.path('feed/changes.jsonl'),
  };
  await assert.rejects(outbox.open(outputs), /no key/);
  assert.deepEqual(fs.readdirSync(folder.root).sort(), ['calls.jsonl', 'node_modules', 'refusing.js', 'sink.ts']);
  assert.deepEqual([...outbox.store.entries.keys()], []);
});
