import assert from 'node:assert/strict';
import test from 'node:test';
import { eventually } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { logged } from '../support/service.js';
import { startSite } from '../support/site.js';
import { assertRested, endlessChain, startCluster } from './rig.js';

const skip = needs('postgresql');

test('a crawl outlives workers, leaders and the database, politely and with each item once', { skip }, async (t) => {
  const { folder, db, coordinator, worker, ctl, ask, count } = await startCluster(t);
  const chains = [endlessChain(), endlessChain(), endlessChain()];
  const sites = await Promise.all(
    chains.map(({ routes }, i) => startSite(t, routes, { address: `127.0.0.${i + 1}`, latency: 5 })),
  );
  const goesOn = () => Promise.all(chains.map((chain) => chain.goesOn()));
  const first = await coordinator('a');
  const [second, doomed] = await Promise.all([coordinator('b'), worker()]);
  await ctl(
    'b',
    'add',
    ...sites.map(({ origin }) => `${origin}/0`),
    '-o',
    'items.jsonl',
    '-o',
    `${db.url}?table=pages`,
    '-s',
    'delay=20ms',
  );
  await goesOn();

  await t.test('a worker is killed', async () => {
    await doomed.kill();
    await worker();
    await goesOn();
  });

  await t.test('the leader is frozen, and wakes as a standby', async () => {
    first.child.kill('SIGSTOP');
    await logged(second, /Leading/);
    await goesOn();
    first.child.kill('SIGCONT');
    await logged(first, /no longer leads[^]*Standing by/);
    const nodes = await ask('a', 'nodes');
    assert.deepEqual(
      nodes.filter(({ leader }) => leader).map(({ id }) => id.split('-').at(-2)),
      [String(second.child.pid)],
    );
    assert.equal(nodes.find(({ id }) => id.includes(`-${doomed.child.pid}-`)).alive, false);
  });

  await t.test('the database crashes and is back at once', async () => {
    await db.restart();
    await goesOn();
  });

  await t.test('the database is down for longer than the lease', async () => {
    const terms = () => (first.stderr + second.stderr).split('no longer leads').length;
    const before = terms();
    await db.stop();
    await eventually('the leader steps down', () => terms() > before);
    await db.start();
    await goesOn();
  });

  const expected = sites.flatMap(({ origin }, i) => chains[i].end().map((path) => origin + path)).sort();
  await ctl('a', 'wait');
  assert.deepEqual(
    folder
      .rows('items.jsonl')
      .map(({ url }) => url)
      .sort(),
    expected,
  );
  assert.deepEqual((await db.query('select url from pages')).map(({ url }) => url).sort(), expected);
  for (const site of sites) assertRested(site, 20);
  for (const table of ['bullmq.job', 'bullmq.event', 'crawld.messages']) {
    await eventually(`${table} is empty`, async () => (await count(table)) === 0);
  }
});

test('a worker that drains and a leader that hands over fetch nothing twice', { skip }, async (t) => {
  const { folder, coordinator, worker, ctl, ask } = await startCluster(t, { lease: '60s' });
  const chain = endlessChain();
  const site = await startSite(t, chain.routes, { latency: 50 });
  const leader = await coordinator('a');
  const [, leaving] = await Promise.all([coordinator('b'), worker()]);
  await ctl('a', 'add', `${site.origin}/0`, '-o', 'items.jsonl', '-s', 'delay=0');
  const waiting = ctl('b', 'wait');
  await chain.goesOn(3);
  assert.equal((await leaving.kill('SIGTERM')).code, 0);
  await worker();
  await chain.goesOn(3);
  assert.equal((await leader.kill('SIGTERM')).code, 0);
  await chain.goesOn(3);

  const paths = chain.end();
  await waiting;
  assert.deepEqual(site.paths(), paths);
  assert.equal(folder.rows('items.jsonl').length, paths.length);
  assert.deepEqual(
    (await ask('b', 'nodes')).map(({ role, alive }) => [role, alive]),
    [
      ['coordinator', true],
      ['worker', true],
    ],
  );
});

test("a new leader keeps a host closed while its predecessor's request is open", { skip }, async (t) => {
  const { coordinator, worker, ctl } = await startCluster(t);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const slow = await startSite(t, { '/': () => released.then(() => '<title>slow</title>') });
  const chain = endlessChain();
  const other = await startSite(t, chain.routes, { address: '127.0.0.2' });
  const leader = await coordinator('a');
  await Promise.all([coordinator('b'), worker({ args: ['-s', 'lease=60s'] })]);
  await ctl(
    'a',
    'add',
    `${slow.origin}/`,
    `${other.origin}/0`,
    '-s',
    'robots=false',
    '-s',
    'timeout=10m',
    '-o',
    'items.jsonl',
    '-s',
    'delay=20ms',
  );
  await eventually('the slow request is open', () => slow.paths().length === 1);
  await leader.kill();
  await chain.goesOn(20);
  assert.equal(slow.paths().length, 1);

  release();
  chain.end();
  await ctl('b', 'wait');
  assert.deepEqual(slow.paths(), ['/', '/']);
  assertRested(slow, 20);
});
