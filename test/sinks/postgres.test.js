import assert from 'node:assert/strict';
import test from 'node:test';
import { item, Outbox } from '../support/outbox.js';
import { startPostgres } from '../support/postgres.js';
import { needs } from '../support/programs.js';
import { checkSqlSink, PASSWORD } from './sql-contract.js';

test('the PostgreSQL sink', { skip: needs('postgresql') }, async (suite) => {
  const db = await startPostgres(suite, { password: PASSWORD });
  await checkSqlSink(suite, db);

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
});
