import assert from 'node:assert/strict';
import test from 'node:test';
import { Database } from '#src/cluster/database.js';
import { prepareDatabase } from '#src/cluster/schema.js';
import { eventually, IMPOLITE, scratchFolder } from '../support/folder.js';
import { startPgbouncer } from '../support/network-servers.js';
import { item, Outbox } from '../support/outbox.js';
import { startPostgres } from '../support/postgres.js';
import { needs } from '../support/programs.js';
import { branching, startSite } from '../support/site.js';
import { SILENT, startCluster } from './rig.js';

function prepare(url) {
  const database = new Database({ url, log: SILENT });
  return prepareDatabase(database).finally(() => database.close());
}

test(
  'a cluster of the first release crawls in a database that publishes all tables',
  { skip: needs('postgresql') },
  async (t) => {
    const cluster = await startCluster(t);
    const { db } = cluster;
    await prepare(db.url);
    for (const { name } of await db.query("select oid::regclass as name from pg_class where relreplident = 'f'"))
      await db.query(`alter table ${name} replica identity default`);
    await db.query('create publication everything for all tables');

    const site = await startSite(t, branching(10));
    await Promise.all([cluster.coordinator('a'), cluster.worker()]);
    await cluster.ctl('a', 'add', `${site.origin}/n/0`, '-o', `${db.url}?table=pages`, ...IMPOLITE);
    await eventually('all rows are there', async () => (await cluster.count('pages')) === 10);
  },
);

test('through PgBouncer', { skip: needs('postgresql', 'pgbouncer') }, async (suite) => {
  const db = await startPostgres(suite);
  const byTransaction = await startPgbouncer(suite, db, 'pool_mode = transaction');

  await suite.test('a node refuses transaction mode, and has made nothing', async (t) => {
    const folder = scratchFolder(t);
    for (const command of ['serve', 'work']) {
      const { stderr } = await folder.crawld([command, '--cluster', byTransaction]).expect(2);
      assert.match(stderr, /is a pooler in transaction or statement mode.*pool_mode = session/);
    }
    assert.deepEqual(await db.query("select to_regnamespace('crawld') as made"), [{ made: null }]);
  });

  await suite.test("a sink works in transaction mode, in sessions that the refused nodes didn't change", async (t) => {
    await new Outbox(t).beginRound(item('a')).deliver({ sinks: [`${byTransaction}?table=pooled`] });
    assert.deepEqual(await db.query('select item_key from public.pooled'), [{ item_key: 'a' }]);
  });

  await suite.test('statement mode is refused too, and a pooler that takes its sessions in turn', async (t) => {
    await assert.rejects(prepare(await startPgbouncer(t, db, 'pool_mode = statement')), /is a pooler/);
    const inTurn = await startPgbouncer(t, db, 'pool_mode = transaction', 'server_round_robin = 1');
    const opening = ['x', 'y', 'z'].map((table) => new Outbox(t).deliver({ sinks: [`${inTurn}?table=${table}`] }));
    await Promise.all(opening);
    await assert.rejects(prepare(inTurn), /is a pooler/);
  });

  await suite.test('session mode is accepted', async (t) => {
    await prepare(await startPgbouncer(t, db, 'pool_mode = session'));
    assert.deepEqual(await db.query('select epoch from crawld.lease'), [{ epoch: 0 }]);
  });
});
