import assert from 'node:assert/strict';
import test from 'node:test';
import { item, items, Outbox, removal } from '../support/outbox.js';
import { startPostgres } from '../support/postgres.js';
import { needs } from '../support/programs.js';
import { checkMissedRounds } from './missed-contract.js';
import { checkSqlSink, PASSWORD } from './sql-contract.js';
import { checkTypedColumns } from './typed-contract.js';

test('the PostgreSQL sink', { skip: needs('postgresql') }, async (suite) => {
  const db = await startPostgres(suite, { password: PASSWORD });
  await checkSqlSink(suite, db);
  await checkTypedColumns(suite, db);
  await checkMissedRounds(suite, db);

  await suite.test("an operator's crawl can't borrow the daemon's PGPASSWORD", async (t) => {
    process.env.PGPASSWORD = PASSWORD;
    t.after(() => delete process.env.PGPASSWORD);
    const sinks = [`postgres://crawld@127.0.0.1:${db.port}/postgres?table=borrowed`];
    await new Outbox(t).deliver({ sinks });
    await assert.rejects(new Outbox(t).open({ sinks, trusted: false }), /password authentication failed/);
  });

  await suite.test("it fills a user's own table in a schema, and stops at a row that this refuses", async (t) => {
    await db.query(`
      CREATE SCHEMA mine;
      CREATE TABLE mine."Goods" (id serial, item_key text PRIMARY KEY CHECK (item_key <> 'b'), item json, url text,
        round bigint, updated_at timestamp)`);
    const outputs = { sinks: [`${db.url}?table=mine.Goods`] };
    const outbox = await new Outbox(t).beginRound(item('a')).deliver(outputs);
    await assert.rejects(outbox.beginRound(item('a'), item('b')).deliver(outputs), /check constraint.*Fix the table/);
    assert.deepEqual(await db.query('SELECT item, round FROM mine."Goods"'), [{ item: { key: 'a' }, round: '1' }]);
  });

  await suite.test('typed columns may be arrays, domains and enums, and only their owner can add one', async (t) => {
    await db.query(`
      CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE DOMAIN cents AS numeric(6, 2);
      CREATE TABLE mine.rich (item_key text UNIQUE, tags text[], mood mood, price cents, id uuid, twice numeric GENERATED ALWAYS AS (price * 2) STORED);
      CREATE USER clerk PASSWORD 'ink'`);
    const outbox = new Outbox(t).beginRound(item('a', { tags: ['x,y', '"'], mood: 'sad', price: 1.25 }));
    await outbox.deliver({ sinks: [`${db.url}?table=mine.rich&layout=columns`] });
    await db.query('GRANT USAGE ON SCHEMA mine TO clerk; GRANT ALL ON ALL TABLES IN SCHEMA mine TO clerk');
    const outputs = { sinks: [`postgres://clerk:ink@127.0.0.1:${db.port}/postgres?table=mine.rich&layout=columns`] };
    const misfit = { tags: 'x', mood: 'bored', price: 1.255, id: '7' };
    const { message } = await outbox
      .add(item('b', misfit))
      .deliver(outputs)
      .catch((error) => error);
    await db.query(/run again: (.*)/.exec(message)[1]);
    await outbox.deliver(outputs);
    assert.deepEqual(
      await db.query('SELECT tags, mood, twice, item_overflow AS rest FROM mine.rich ORDER BY item_key'),
      [
        { tags: ['x,y', '"'], mood: 'sad', twice: '2.50', rest: null },
        { tags: null, mood: null, twice: null, rest: misfit },
      ],
    );
  });

  const makeAsFirstRelease = (table) =>
    db.query(`CREATE TABLE ${table} (item_key text NOT NULL, item jsonb NOT NULL, url text NOT NULL, round integer NOT NULL,
      updated_at timestamptz NOT NULL DEFAULT now(), EXCLUDE USING hash (item_key WITH =))`);

  await suite.test('a publication stops no table, new or old, even if it is made during a round', async (t) => {
    await makeAsFirstRelease('mine."Old"');
    const outbox = new Outbox(t).beginRound(...items('a', 'b'));
    const delivery = await outbox.open({ sinks: [`${db.url}?table=mine.Old`, `${db.url}?table=young`] });
    await delivery.settled();
    await db.query('CREATE PUBLICATION everything FOR ALL TABLES');
    await delivery.settled(outbox.beginRound(item('a', { price: 2 }), removal('b')).span);
    for (const table of ['mine."Old"', 'young'])
      assert.deepEqual(await db.query(`SELECT item FROM ${table}`), [{ item: { price: 2 } }]);
  });

  await suite.test("a published table that is another user's is refused with the statement to run", async (t) => {
    await makeAsFirstRelease('theirs');
    await db.query("CREATE USER writer PASSWORD 'quill'; GRANT ALL ON theirs, crawld_sinks TO writer");
    const outputs = { sinks: [`postgres://writer:quill@127.0.0.1:${db.port}/postgres?table=theirs`] };
    const { name, message } = await new Outbox(t).open(outputs).catch((error) => error);
    assert.equal(name, 'UsageError');
    await db.query(/its owner must run "(.*)"/.exec(message)[1]);
    await new Outbox(t).beginRound(item('a')).deliver(outputs);
    assert.deepEqual(await db.query('SELECT item_key FROM theirs'), [{ item_key: 'a' }]);
  });
});
