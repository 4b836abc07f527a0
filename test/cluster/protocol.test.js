// The rules that keep a cluster safe, each against PostgreSQL and BullMQ themselves.
import assert from 'node:assert/strict';
import test from 'node:test';
import { builtinBundle } from '#src/bundle/bundle.js';
import { fencedStore } from '#src/cluster/leader/backend.js';
import { Database } from '#src/cluster/database.js';
import { Term } from '#src/cluster/lease.js';
import { Mailbox, send } from '#src/cluster/mailbox.js';
import { listNodes } from '#src/cluster/nodes.js';
import { openProducer } from '#src/cluster/queues.js';
import { prepareDatabase } from '#src/cluster/schema.js';
import { decodeOutcome, packBatches } from '#src/cluster/wire.js';
import { work } from '#src/cluster/worker/worker.js';
import { resolveSettings } from '#src/model/settings.js';
import { globalKeys } from '#src/store/keys.js';
import { eventually, scratchFolder } from '../support/folder.js';
import { startPostgres } from '../support/postgres.js';
import { needs } from '../support/programs.js';
import { startSite } from '../support/site.js';
import { SILENT } from './rig.js';

test('the rules of the cluster', { skip: needs('postgresql') }, async (t) => {
  const db = await startPostgres(t);
  const database = new Database({ url: db.url, log: SILENT });
  t.after(() => database.close());
  await Promise.all([prepareDatabase(database), prepareDatabase(database)]);
  const claim = (id) => Term.claim(database, id, 60_000, database.closed);
  const enqueue = openProducer(database);
  const count = async (rows) => Number((await db.query(`select count(*) from ${rows}`))[0].count);

  await t.test('one node holds the lease, and one that has lost it unawares commits nothing', async () => {
    const claims = (await Promise.all(['a', 'b', 'c'].map(claim))).filter(Boolean);
    assert.equal(claims.length, 1);
    await db.query('update crawld.lease set expires_at = now()');
    const successor = await claim('d');
    await assert.rejects(fencedStore(claims[0]).batch([{ key: 'stale', value: '1' }]), /no longer leads/);
    await assert.rejects(fencedStore(claims[0]).getMany(['stale']), /no longer leads/);
    assert.deepEqual(await fencedStore(successor).getMany(['stale']), [undefined]);
    await successor.resign();
  });

  const term = await claim('leader');

  await t.test(
    'a transaction takes effect once, whether its connection breaks before or after the commit',
    async () => {
      await db.query('create table public.marks (moment text)');
      for (const moment of ['before', 'after']) {
        let broken = false;
        await term.transact(async (client) => {
          await client.query('insert into public.marks values ($1)', [moment]);
          if (broken) return;
          broken = true;
          const query = client.query.bind(client);
          client.query = async (commit) => {
            if (moment === 'after') await query(commit);
            throw new Error('Connection terminated unexpectedly');
          };
        });
        assert.equal(await count(`marks where moment = '${moment}'`), 1);
      }
    },
  );

  await t.test('BullMQ queues a job batch inside our transaction, and its failure fails that', async () => {
    const batch = { leader: 'leader', startBy: 0, hosts: [], contexts: [], jobs: [] };
    const abandoned = term.transact(async (sql) => {
      await enqueue(sql, [{ worker: 'w', batch }]);
      assert.equal((await sql.query('select id from bullmq.job')).rows.length, 1);
      throw new Error('thought better of it');
    });
    await assert.rejects(abandoned, /thought better/);
    const unfit = { ...batch, hosts: ['\0'] };
    await assert.rejects(
      term.transact((sql) => enqueue(sql, [{ worker: 'w', batch: unfit }])),
      /Unicode/,
    );
    assert.equal(await count('bullmq.job'), 0);
  });

  await t.test('a worker fetches nothing for a job batch that is late or has been handed out before', async (t) => {
    const site = await startSite(t, () => 'User-agent: *');
    const stop = new AbortController();
    const settings = resolveSettings();
    const options = {
      ...settings,
      url: db.url,
      leaseMs: 60_000,
      log: SILENT,
      bundleFolder: scratchFolder(t).root,
      onIncarnation() {},
    };
    const working = work(options, stop.signal);
    const outcomes = {};
    const collect = ({ outcomes: texts = [] }) =>
      texts
        .map((text) => decodeOutcome(text, 0))
        .forEach(({ attempt, kind, unsent }) => (outcomes[attempt] = unsent ? `${kind}, unsent` : kind));
    new Mailbox(database, 'leader', collect, term.over, SILENT);
    const bundle = builtinBundle('site');
    await fencedStore(term).batch([{ key: globalKeys.bundles.key(bundle.hash), value: JSON.stringify(bundle) }]);
    const { id: worker } = await eventually('it has joined', async () => (await listNodes(database))[0]);

    const context = JSON.stringify({ crawl: 'c', bundle: bundle.hash, settings, params: {}, secrets: [] });
    const route = { allowPrivate: true, sendCredentials: false };
    for (const attempt of ['again', 'late', 'timely']) {
      const job = { kind: 'robots', attempt, context, url: `${site.origin}/${attempt}`, route, restMs: 0 };
      await term.transact(async (sql, nowMs) => {
        const [batch] = packBatches([job], 'leader', attempt === 'late' ? nowMs : nowMs + 60_000);
        await enqueue(sql, [{ worker, batch }]);
        if (attempt === 'again') await sql.query('update bullmq.job set attempts_started = 1');
      });
    }
    await eventually('each has its outcome', () => Object.keys(outcomes).length === 3);
    stop.abort();
    await working;
    assert.deepEqual(outcomes, { again: 'lost, unsent', late: 'lost, unsent', timely: 'robots' });
    assert.deepEqual(site.paths(), ['/timely']);
  });

  await t.test('a state of a newer format is refused', async () => {
    await fencedStore(term).batch([{ key: globalKeys.format, value: '999' }]);
    await assert.rejects(prepareDatabase(database), /newer.*Upgrade/);
  });
  await term.resign();
});

test("an outcome that a worker has sent outlasts the database's crash", { skip: needs('postgresql') }, async (t) => {
  const db = await startPostgres(t);
  const database = new Database({ url: db.url, log: SILENT, asyncCommit: true });
  t.after(() => database.close());
  await prepareDatabase(database);
  await db.query("alter system set wal_writer_delay = '10s'");
  await db.query('checkpoint');
  await db.restart();
  await send(database, 'leader', { kind: 'outcomes', outcomes: [] });
  await db.restart();
  assert.equal((await db.query('select id from crawld.messages')).length, 1);
});
