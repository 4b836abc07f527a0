import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { scratchFolder } from '../support/folder.js';
import { item, items, Outbox, removal } from '../support/outbox.js';

function setUp(t) {
  const folder = scratchFolder(t);
  const keysIn = (name) =>
    folder
      .rows(name)
      .map(({ key }) => key)
      .join('');
  const files = () => Object.fromEntries(fs.readdirSync(folder.root).map((name) => [name, keysIn(name)]));
  return { folder, files, outbox: new Outbox(t), out: { sinks: [folder.path('out.jsonl')] } };
}

test('each round gets a file, an empty round too', async (t) => {
  const { files, outbox, out } = setUp(t);
  await outbox
    .beginRound(...items('a', 'b'))
    .add(item('c'), removal('x'))
    .deliver(out);
  await outbox.beginRound().deliver(out);
  assert.deepEqual(files(), { 'out.1.jsonl': 'abc', 'out.jsonl': '' });
  await outbox.beginRound(item('d')).deliver(out);
  await outbox.add(item('e')).deliver(out);
  assert.deepEqual(files(), { 'out.1.jsonl': 'abc', 'out.2.jsonl': '', 'out.jsonl': 'de' });
});

test('a foreign file, and a round whose number is taken, get the first free number', async (t) => {
  const { folder, files, outbox, out } = setUp(t);
  folder.write('out.jsonl', '{"key":"mine"}\n');
  folder.write('out.1.jsonl', '{"key":"older"}\n');
  await outbox.beginRound(item('a')).deliver(out);
  await outbox.beginRound(item('b')).deliver(out);
  await new Outbox(t).beginRound(item('b')).deliver(out);
  assert.deepEqual(files(), {
    'out.1.jsonl': 'older',
    'out.2.jsonl': 'mine',
    'out.3.jsonl': 'a',
    'out.4.jsonl': 'b',
    'out.jsonl': 'b',
  });
});

test('an empty foreign file is used as it is, so a reader that has it open sees the items', async (t) => {
  const { folder, files, outbox, out } = setUp(t);
  const reader = fs.openSync(folder.path('out.jsonl'), 'w+');
  t.after(() => fs.closeSync(reader));
  await outbox.beginRound(item('a')).deliver(out);
  assert.deepEqual([files(), fs.readFileSync(reader, 'utf8')], [{ 'out.jsonl': 'a' }, '{"key":"a"}\n']);
});

const MEDDLING = {
  deleted: [(file) => fs.rmSync(file), {}],
  emptied: [(file) => fs.truncateSync(file), {}],
  'cut short': [(file) => fs.truncateSync(file, 12), { 'out.1.jsonl': 'a' }],
  'written over': [(file) => fs.writeFileSync(file, '{"key":"x"}\n{"key":"y"}\n'), { 'out.1.jsonl': 'xy' }],
  'added to': [(file) => fs.appendFileSync(file, '{"key":"x"}\n'), { 'out.1.jsonl': 'abx' }],
  'replaced by its copy': [(file) => (fs.copyFileSync(file, `${file}~`), fs.renameSync(`${file}~`, file)), {}],
};
for (const [what, [meddle, kept]] of Object.entries(MEDDLING)) {
  for (const when of ['running', 'stopped']) {
    test(`a file that is ${what} while the crawl is ${when} ends up whole`, async (t) => {
      const { files, outbox, out } = setUp(t);
      const delivery = await outbox.beginRound(item('a')).add(item('b')).open(out);
      await delivery.settled();
      if (when === 'stopped') await delivery.close();
      meddle(out.sinks[0]);
      outbox.add(item('c'));
      await (when === 'stopped' ? outbox.deliver(out) : delivery.settled());
      assert.deepEqual(files(), { ...kept, 'out.jsonl': 'abc' });
    });
  }
}

test('a deleted file comes back in an open round, but not after its end', async (t) => {
  const { files, outbox, out } = setUp(t);
  await outbox.beginRound(item('a')).deliver(out);
  fs.rmSync(out.sinks[0]);
  await outbox.deliver(out);
  assert.deepEqual(files(), { 'out.jsonl': 'a' });
  fs.rmSync(out.sinks[0]);
  await outbox.endRound().deliver(out);
  await outbox.beginRound(item('b')).deliver(out);
  assert.deepEqual(files(), { 'out.jsonl': 'b' });
});

test('it gives up on a file that something else keeps changing', async (t) => {
  const { outbox, out } = setUp(t);
  const delivery = await outbox.beginRound(item('a')).open(out);
  await assert.rejects(async () => {
    for (const key of 'bcdefg') {
      await delivery.settled();
      fs.rmSync(out.sinks[0]);
      outbox.add(item(key));
    }
  }, /Something else keeps changing/);
});

test('a sink that joins between rounds is not given the round before, unless that is reopened', async (t) => {
  const { files, outbox, out } = setUp(t);
  await outbox.beginRound(item('a')).endRound().deliver(out);
  await outbox.deliver(out);
  assert.deepEqual(files(), {});
  await outbox.add(item('b')).deliver(out);
  assert.deepEqual(files(), { 'out.jsonl': 'ab' });
});

test('a feed that was left out for a round has a warning throughout the next one', async (t) => {
  const { folder, outbox, out } = setUp(t);
  const both = { ...out, changes: folder.path('feed.jsonl') };
  /** As a process that is started after the delivery has them. */
  async function warnings() {
    const delivery = await (await outbox.deliver(both)).open(both);
    await delivery.close();
    return delivery.status().map(({ warnings = [] }) => warnings.join());
  }
  await outbox.beginRound(item('a')).deliver(both);
  await outbox.endRound().deliver(out);
  outbox.beginRound(item('a'));
  assert.deepEqual(await warnings(), ['', '']);

  await outbox.endRound().deliver({ sinks: [] });
  await outbox.beginRound(removal('a')).endRound().deliver(both);
  await outbox.beginRound(item('b')).deliver(both);
  outbox.add(item('c')).endRound();
  const [ofFile, ofFeed] = await warnings();
  assert.match(ofFeed, /has run without this output, which has missed the changes/);
  outbox.beginRound(item('b'));
  assert.deepEqual([ofFile, ...(await warnings())], ['', '', '']);
});

test('keepRounds deletes only files that the crawl wrote and nobody changed', async (t) => {
  const { folder, files, outbox, out } = setUp(t);
  folder.write('out.jsonl', '{"key":"mine"}\n');
  for (const key of 'abcd') await outbox.beginRound(item(key)).deliver(out);
  fs.appendFileSync(folder.path('out.3.jsonl'), '{"key":"!"}\n');
  await outbox.beginRound(item('e')).deliver({ ...out, settings: { keepRounds: 1 } });
  assert.deepEqual(files(), { 'out.1.jsonl': 'mine', 'out.3.jsonl': 'b!', 'out.5.jsonl': 'd', 'out.jsonl': 'e' });
  await outbox.beginRound(item('f')).deliver({ ...out, settings: { keepRounds: 0 } });
  assert.deepEqual(files(), { 'out.1.jsonl': 'mine', 'out.3.jsonl': 'b!', 'out.jsonl': 'f' });
});

test('missing folders are made, and a symbolic link stays one', async (t) => {
  const { folder, outbox, out } = setUp(t);
  fs.symlinkSync('deep/er/real.jsonl', out.sinks[0]);
  for (const key of 'ab') await outbox.beginRound(item(key)).deliver(out);
  assert.deepEqual([folder.rows('out.jsonl'), folder.rows('deep/er/real.1.jsonl')], [[{ key: 'b' }], [{ key: 'a' }]]);
  assert.ok(fs.lstatSync(out.sinks[0]).isSymbolicLink());
});

test('rounds are renamed on a file system that has no hard links', async (t) => {
  const { files, outbox, out } = setUp(t);
  const link = t.mock.method(fs.promises, 'link', () =>
    Promise.reject(Object.assign(new Error('no'), { code: 'EPERM' })),
  );
  for (const key of 'ab') await outbox.beginRound(item(key)).deliver(out);
  assert.deepEqual([files(), link.mock.callCount()], [{ 'out.1.jsonl': 'a', 'out.jsonl': 'b' }, 1]);
});

test('an output that cannot be written is refused', async (t) => {
  const { folder, outbox } = setUp(t);
  folder.write('plain', '');
  fs.mkdirSync(folder.path('folder.jsonl'));
  fs.symlinkSync('loop.jsonl', folder.path('loop.jsonl'));
  for (const name of ['plain/out.jsonl', 'folder.jsonl', 'loop.jsonl', `${'long'.repeat(80)}.jsonl`]) {
    const refused = { name: 'UsageError', message: /^Can't write / };
    await assert.rejects(outbox.open({ sinks: [folder.path(name)] }), refused);
    await assert.rejects(outbox.open({ changes: folder.path(name) }), refused);
  }
});

test('one file takes one sink of one crawl', async (t) => {
  const { folder, outbox, out } = setUp(t);
  fs.symlinkSync('out.jsonl', folder.path('alias.jsonl'));
  await assert.rejects(outbox.open({ ...out, changes: folder.path('alias.jsonl') }), /named twice/);
  const first = await outbox.open(out);
  await assert.rejects(new Outbox(t, 'news').open(out), /Crawl "shop" writes to/);
  await first.close();
  await new Outbox(t, 'news').open(out);
});

test('the change feed grows over all rounds, after a fresh start, and after it was rotated', async (t) => {
  const { folder, outbox } = setUp(t);
  const feed = { changes: folder.path('feed.jsonl') };
  await outbox.beginRound(...items('a', 'b', 'c')).deliver(feed);
  const dearer = item('b', { price: 2 }, { change: 'changed', before: '{"key":"b"}' });
  await outbox.beginRound(item('a', { key: 'a' }, {}), dearer, removal('c')).deliver(feed);
  assert.deepEqual(folder.rows('feed.jsonl').slice(2), [
    { change: 'added', key: 'c', round: 1, item: { key: 'c' }, before: null },
    { change: 'changed', key: 'b', round: 2, item: { price: 2 }, before: { key: 'b' } },
    { change: 'removed', key: 'c', round: 2, item: null, before: { key: 'c' } },
  ]);

  fs.appendFileSync(feed.changes, '{"torn');
  const before = folder.read('feed.jsonl');
  const fresh = new Outbox(t).beginRound(item('d'));
  const delivery = await fresh.open(feed);
  await delivery.settled();
  assert.match(folder.read('feed.jsonl').replace(before, ''), /^\n\{"change":"added","key":"d".*\}\n$/);

  fs.renameSync(feed.changes, folder.path('old.jsonl'));
  await delivery.settled(fresh.add(item('e')).span);
  assert.deepEqual(
    folder.rows('feed.jsonl').map(({ key }) => key),
    ['e'],
  );
});
