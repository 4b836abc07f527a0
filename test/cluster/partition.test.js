import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import test from 'node:test';
import { eventually } from '../support/folder.js';
import { findProgram, needs } from '../support/programs.js';
import { logged } from '../support/service.js';
import { startSite } from '../support/site.js';
import { endlessChain, startCluster } from './rig.js';

const mayMakeNamespaces = spawnSync('unshare', ['--net', '--mount', 'true']).status === 0;
const skip =
  needs('postgresql', 'iproute2', 'nftables') || (!mayMakeNamespaces && 'needs root, to make a network namespace');

/** A network namespace whose only link leads to this one. The addresses are from the range set aside for tests. */
function makeIsland() {
  const ip = (...args) => execFileSync(findProgram('ip'), args);
  const name = `crawld${process.pid}`;
  const [mainland, island] = [1, 2].map((end) => `198.18.${process.pid % 256}.${4 * ((process.pid >> 8) % 64) + end}`);
  ip('netns', 'add', name);
  const wrapper = [findProgram('ip'), 'netns', 'exec', name];
  const nft = (rules) => ip('netns', 'exec', name, findProgram('nft'), rules);
  ip('link', 'add', name, 'type', 'veth', 'peer', 'name', 'eth0', 'netns', name);
  ip('address', 'add', `${mainland}/30`, 'dev', name);
  ip('link', 'set', name, 'up');
  ip('-n', name, 'address', 'add', `${island}/30`, 'dev', 'eth0');
  ip('-n', name, 'link', 'set', 'eth0', 'up');
  return {
    mainland,
    wrapper,
    /** Packets vanish, and no connection is told. */
    cut: (port) =>
      nft(`table inet cut { chain in { type filter hook input priority 0; tcp sport ${port} drop; };
        chain out { type filter hook output priority 0; tcp dport ${port} drop; }; }`),
    heal: () => nft('delete table inet cut'),
    remove: () => [ip('link', 'delete', name), ip('netns', 'delete', name)],
  };
}

test('a leader and a worker that are cut off from the database stand down, and come back', { skip }, async (t) => {
  const island = makeIsland();
  const cluster = startCluster(t, { addresses: [island.mainland] });
  // After the hooks that stop all that uses the link.
  await cluster.finally(() => t.after(island.remove));
  const { folder, db, coordinator, worker, ctl, ask } = await cluster;
  const chain = endlessChain();
  let holding = false;
  const routes = (visit) => (holding && !(holding = false) ? new Promise(() => {}) : chain.routes(visit));
  const site = await startSite(t, routes, { address: island.mainland });

  const remote = { url: db.url.replace('127.0.0.1', island.mainland), wrapper: island.wrapper };
  const cutLeader = await coordinator('a', remote);
  const [standby, cutWorker] = await Promise.all([coordinator('b'), worker(remote)]);
  await ctl('b', 'add', `${site.origin}/0`, '-o', 'items.jsonl', '-s', 'delay=20ms');
  await chain.goesOn();

  holding = true;
  await eventually('a request hangs', () => !holding);
  const hanging = site.visits.at(-1);
  island.cut(db.port);
  const nearWorker = await worker();
  await Promise.all([
    logged(standby, /Leading/),
    logged(cutLeader, /no longer leads/),
    logged(cutWorker, /lost touch/),
  ]);
  await chain.goesOn();
  const repeat = site.visits[site.visits.indexOf(hanging) + 1];
  assert.equal(repeat.path, hanging.path);
  assert.ok(hanging.closed < repeat.began, 'the worker that was cut off had dropped its request by then');

  island.heal();
  await logged(cutLeader, /no longer leads[^]*Standing by/);
  await logged(cutWorker, /lost touch[^]*Working for/);
  await nearWorker.kill('SIGTERM');
  await chain.goesOn();
  assert.equal((await ask('a', 'nodes')).filter(({ alive }) => alive).length, 3);

  const urls = chain.end().map((path) => site.origin + path);
  await ctl('a', 'wait');
  assert.deepEqual(
    folder.rows('items.jsonl').map(({ url }) => url),
    urls,
  );
});
