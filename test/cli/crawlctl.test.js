import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { buildProgram } from '#src/cli/ctl/program.js';
import { tableLines } from '#src/cli/ctl/table.js';
import { serveIn } from '../support/api.js';
import { eventually, IMPOLITE, parseLines, scratchFolder } from '../support/folder.js';
import { anchors, branching, page, startSite } from '../support/site.js';

test('every command has help with examples', () => {
  const commands = buildProgram().commands.flatMap((command) => [command, ...command.commands]);
  assert.ok(commands.length > 30);
  for (const command of commands) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    assert.match(help, new RegExp(`Examples:\\n  crawlctl .*${command.name()}`));
  }
});

test('tables align wide characters and numbers, and spell out what would steer a terminal', () => {
  const columns = { NAME: ([name]) => name, COUNT: ([, count]) => count };
  const lines = tableLines(columns, [
    ['茶壶', 1234567],
    ['\x1b[2J\nx', 5],
  ]);
  assert.deepEqual(lines, ['NAME             COUNT', '茶壶         1,234,567', '\\u001b[2J x          5']);
});

test('with no state it makes none; wrong usage exits 2, and a refusal 1', async (t) => {
  const folder = scratchFolder(t);
  const crawlctl = (...args) => folder.crawlctl([...args, '--state', 'none']);
  const refused = await Promise.all([
    crawlctl('status').expect(1),
    crawlctl('pause').expect(1),
    crawlctl('wait').expect(1),
  ]);
  for (const { stderr } of refused) assert.match(stderr, /^crawlctl: There is no state at .*none\. .*\n$/);
  const wrong = [['stauts'], ['why'], ['pause', 'a', '--all'], ['add', 'https://a.example', '-s', 'dealy=1s']];
  const answers = await Promise.all(wrong.map((args) => crawlctl(...args).expect(2)));
  assert.match(answers[0].stderr + answers[3].stderr, /mean status.*mean "delay"/s);
  assert.deepEqual(fs.readdirSync(folder.root), []);
});

test('with no process it reads the state, replays and accepts', async (t) => {
  let kind = 'price';
  const items = Array.from({ length: 10 }, (_, n) => `/item/${n}`);
  const item = (path) =>
    page(`${path}\x1b]0;owned\x07\u009b2J`, `<b class="${kind}">1</b><i>${path === '/item/0' ? '' : 2}</i>`);
  const site = await startSite(t, ({ path }) => (path === '/' ? page('List', anchors(items)) : item(path)));
  const spider = (price) =>
    `name: shop\nstart: ['${site.origin}/']\nsteps: {list: {follow: [{css: a, step: item}]}, item: {fields: {name: title, price: ${price}}}}`;
  const folder = scratchFolder(t);
  folder.write('shop.yaml', spider('.price'));
  folder.write('edited.yaml', spider('i'));
  const run = (...args) => folder.crawld(['run', 'shop.yaml', '-s', 'archive=true', ...IMPOLITE, ...args]);
  await run().expect(0);
  assert.match((await folder.crawlctl(['status', 'shop']).expect(0)).stdout, /^Sinks +stdout$/m);
  const visits = site.visits.length;

  const [shown, exported] = await Promise.all([folder.crawlctl(['show', '/item/1']).expect(0), folder.ask('export')]);
  assert.match(shown.stdout, /\\u001b\]0;owned\\u0007\\u009b2J/);
  assert.doesNotMatch(shown.stdout.replaceAll('\n', ''), /\p{Cc}/u);
  assert.equal(exported.length, 10);
  assert.match((await folder.crawlctl(['pause']).expect(1)).stderr, /No crawld is running/);
  await folder.crawlctl(['dump', '--warc', 'all.warc']).expect(0);
  assert.match(folder.read('all.warc'), /^WARC\/1\.1/);
  await folder.crawlctl(['dump', '--warc', 'none.warc', '--since', '2999-01-01']).expect(0);
  assert.deepEqual(folder.read('none.warc').match(/^WARC-Type: \w+/gm), ['WARC-Type: warcinfo']);
  assert.match((await folder.crawlctl(['logs']).expect(0)).stderr, /No crawld is running/);

  const preview = await folder.crawlctl(['replay', '--spider', 'edited.yaml', '--json']).expect(0);
  assert.equal(parseLines(preview.stdout).length, 10);
  assert.match(preview.stderr, /price changed on 10 items, now empty on 1\n/);
  folder.write('broken.yaml', spider('{css: .absent, required: true}'));
  assert.match(
    (await folder.crawlctl(['replay', '--spider', 'broken.yaml']).expect(0)).stdout,
    /Failed pages: 10, .*price/,
  );
  const byKey = (changes) => changes.toSorted((a, b) => a.key.localeCompare(b.key));
  assert.deepEqual(
    byKey(await folder.ask('replay', '--spider', 'edited.yaml', '--apply')),
    byKey(parseLines(preview.stdout)),
  );
  assert.equal(site.visits.length, visits);

  await run('-o', 'out.jsonl').expect(0);
  kind = 'amount';
  await run('-o', 'out.jsonl').expect(3);
  await folder.crawlctl(['accept']).expect(0);
  assert.ok(folder.rows('out.jsonl').some(({ price }) => price === null));
});

test('replay previews an edit on a sample, whose round stays open', async (t) => {
  const site = await startSite(t, branching(20));
  const folder = scratchFolder(t);
  const spider = (fields) => `start: ${site.origin}/n/0\nsteps: { any: { follow: a, fields: { ${fields} } } }`;
  folder.write('old.yaml', spider('title: title'));
  folder.write('new.yaml', spider('title: title, extra: { value: 1 }'));
  const run = (...args) =>
    folder.crawld(['run', 'old.yaml', '-o', 'out.jsonl', '-s', 'archive=true', ...IMPOLITE, ...args]);
  await run('-s', 'maxPages=5').expect(4);
  const changes = await folder.ask('replay', '--spider', 'new.yaml');
  assert.deepEqual(
    changes.map(({ change }) => change),
    Array(5).fill('changed'),
  );
  await folder.crawlctl(['replay', '--spider', 'new.yaml', '--apply']).expect(1);
  await run().expect(0);
  assert.deepEqual([folder.rows('out.jsonl').length, site.paths().length], [20, 20]);
});

test('queue add reads a known page with its own step, and update finds its crawl by --name', async (t) => {
  const site = await startSite(t, branching(2));
  const folder = scratchFolder(t);
  await serveIn(folder);
  folder.write('s.yaml', `start: ${site.origin}/n/0\nsteps: { list: { follow: { css: a, step: item } }, item: {} }`);
  for (const name of ['a', 'b']) await folder.ask('add', 's.yaml', '--name', name, ...IMPOLITE);
  await folder.ask('wait', 'b');
  await folder.ask('queue', 'add', 'b', `${site.origin}/n/1`);
  await folder.ask('wait', 'b');
  assert.deepEqual((await folder.ask('pages', 'b')).map(({ step }) => step).sort(), ['item', 'list']);
  assert.equal((await folder.ask('update', 's.yaml', '--name', 'b'))[0].name, 'b');
});

test('steering a daemon', async (t) => {
  let size = 100_000;
  const site = await startSite(t, (visit) => branching(size)(visit), { latency: 30 });
  const folder = scratchFolder(t);
  let daemon = await serveIn(folder);
  const states = async () => (await folder.ask('status'))[0].crawls.map(({ state }) => state);
  await Promise.all(
    ['a', 'b'].map((name) =>
      folder.ask('add', `${site.origin}/n/0`, '--name', name, '-o', `${name}.jsonl`, ...IMPOLITE),
    ),
  );
  await eventually('both write', () => folder.read('a.jsonl') && folder.read('b.jsonl'));

  await t.test('of several crawls one must be named, or all', async () => {
    assert.match((await folder.crawlctl(['pause']).expect(2)).stderr, /a, b/);
    assert.equal((await folder.ask('pause', '--all')).length, 2);
    assert.deepEqual(await states(), ['paused', 'paused']);
  });

  await t.test('the queue can be read and edited', async () => {
    await folder.ask('queue', 'add', 'b', `${site.origin}/extra/1`, `${site.origin}/extra/2`, '--priority', '5');
    assert.deepEqual(
      (await folder.ask('queue', 'list', 'b', '--limit', '1')).map(({ url, priority }) => [url, priority]),
      [[`${site.origin}/extra/1`, 5]],
    );
    assert.deepEqual(await folder.ask('queue', 'remove', 'b', '/extra/*'), [{ count: 2 }]);
    assert.match((await folder.ask('why', 'b', '/extra/1'))[0].reason, /removed from the queue/);
    await folder.ask('remove', 'b');
  });

  await t.test('set acts on the only crawl, and can be undone', async () => {
    await folder.ask('set', 'retries=5', 'maxDepth=50', '--unset', 'retryPause');
    const settings = (await folder.ask('settings')).filter(({ name }) => /^retr/.test(name));
    assert.deepEqual(
      settings.map(({ value, source }) => [value, source]),
      [
        ['5', 'crawl'],
        ['1s', 'default'],
      ],
    );
  });

  await t.test('wait and logs --follow ride through a restart', async () => {
    const [wait, logs] = [folder.crawlctl(['wait']), folder.crawlctl(['logs', '--follow'])];
    await eventually('logs follows', () => logs.stdout.includes('crawld is serving'));
    await daemon.kill();
    await eventually('both notice', () => [wait, logs].every(({ stderr }) => stderr.includes('Waiting for it')));
    size = 0;
    daemon = await serveIn(folder);
    await folder.ask('resume');
    assert.match((await wait.expect(0)).stdout, /^a: idle, complete, round 1/);
    await eventually('logs goes on', () => logs.stdout.match(/crawld is serving/g).length === 2);
    assert.equal((await daemon.kill('SIGTERM')).code, 0);
  });
});
