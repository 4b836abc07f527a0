// What every SQL sink promises. Each database's test file runs it.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { LIMITS } from '#src/model/limits.js';
import { eventually, IMPOLITE, scratchFolder } from '../support/folder.js';
import { item, items, Outbox, removal } from '../support/outbox.js';
import { checkRestores, restorable } from '../support/restoring.js';
import { branching, startSite, unusedPort } from '../support/site.js';

export const PASSWORD = 'p@ss/wörd#1';

const hasNoPassword = (text) => !text.includes(PASSWORD) && !text.includes(encodeURIComponent(PASSWORD));

/** `quick` leaves out the tests that take seconds. */
export async function checkSqlSink(suite, db, { quick = false } = {}) {
  const into = (table, url = db.url) => ({ sinks: [`${url}?table=${table}`] });
  async function rowsOf(table) {
    const rows = await db.query(`SELECT * FROM ${table}`);
    const parsed = rows.map((row) => ({
      ...row,
      item: typeof row.item === 'string' ? JSON.parse(row.item) : row.item,
    }));
    return parsed.sort((a, b) => (a.item_key < b.item_key ? -1 : 1));
  }
  const keysOf = async (table) => (await rowsOf(table)).map((row) => row.item_key).join('');

  await suite.test('when a later table is refused, no table or cursor is made', async (t) => {
    await db.query('CREATE TABLE misshapen (id integer PRIMARY KEY)');
    const outbox = new Outbox(t);
    const sinks = [...into('unborn').sinks, ...into('misshapen').sinks];
    const made =
      "SELECT table_name FROM information_schema.tables WHERE table_name = 'unborn' OR table_name LIKE 'crawld%'";
    const before = await db.query(made);
    await assert.rejects(outbox.open({ sinks }), /has another shape/);
    assert.deepEqual([await db.query(made), [...outbox.store.entries.keys()]], [before, []]);
  });

  await suite.test('it upserts and removes, and updated_at moves only with the item', async (t) => {
    const outbox = new Outbox(t);
    await outbox.beginRound(...items('a', 'b', 'c')).deliver(into('goods'));
    const before = await rowsOf('goods');
    assert.deepEqual(Object.keys(before[0]), ['item_key', 'item', 'url', 'round', 'updated_at']);
    await outbox
      .beginRound(item('a'), item('b', { price: 2 }), removal('c'), removal('d'))
      .add(item('d'))
      .deliver(into('goods'));
    const after = await rowsOf('goods');
    assert.deepEqual(
      after.map((row) => [row.item_key, row.item, row.round]),
      [
        ['a', { key: 'a' }, 2],
        ['b', { price: 2 }, 2],
        ['d', { key: 'd' }, 2],
      ],
    );
    assert.deepEqual(
      [0, 1].map((i) => after[i].updated_at > before[i].updated_at),
      [false, true],
    );
    await assert.rejects(
      db.query(`INSERT INTO goods (item_key, item, url, round) VALUES ('a', '{}', '', 1)`),
      /conflicting key|Duplicate/,
    );
  });

  await suite.test('awkward keys stay apart, and awkward items arrive', async (t) => {
    const long = randomBytes(30_000).toString('hex');
    const plain = ['a', 'A', 'a ', 'á', '', '😀', '😁', `'"\\{,}`, 'NULL', 'x\ufffd', `${long}1`, `${long}2`];
    const keys = [...plain, 'x\0', 'x\ud800', 'x\ud801'];
    const deep = JSON.parse(`${'['.repeat(60)}${']'.repeat(60)}`);
    const outbox = new Outbox(t);
    await outbox
      .beginRound(...keys.map((key) => item(key, { text: '😀\0\udc00\\u0000', deep })))
      .deliver(into('awkward'));
    const rows = await rowsOf('awkward');
    assert.deepEqual(
      rows.map((row) => row.item_key).filter((key) => !key.includes(' #')),
      plain.toSorted(),
    );
    assert.deepEqual(
      rows.map((row) => row.item),
      keys.map(() => ({ text: '😀\ufffd\ufffd\\u0000', deep })),
    );
    await outbox.beginRound(...keys.slice(1).map(removal)).deliver(into('awkward'));
    assert.equal(await keysOf('awkward'), 'a');
  });

  await suite.test('a leader that was replaced cannot put an older item back', async (t) => {
    const outbox = new Outbox(t).beginRound();
    const stale = await outbox.open(into('takeover'));
    await stale.settled();
    const lastSeen = outbox.add(item('a', { price: 1 })).span;
    await outbox.add(item('a', { price: 2 })).deliver(into('takeover'));
    await stale.settled(lastSeen);
    assert.deepEqual(
      (await rowsOf('takeover')).map((row) => row.item),
      [{ price: 2 }],
    );
  });

  await suite.test('a table belongs to one crawl, which may start afresh', async (t) => {
    const old = new Outbox(t).beginRound(item('a')).add(item('b'));
    await old.deliver(into('owned'));
    await assert.rejects(new Outbox(t, 'news').open(into('owned')), {
      name: 'UsageError',
      message: /belongs to the crawl "shop"/,
    });
    const stale = await old.open(into('owned'));
    await new Outbox(t)
      .beginRound(item('c'))
      .deliver(into('owned', db.url.replace(/^postgres/, 'postgresql').replace(/^mysql/, 'mariadb')));
    await assert.rejects(stale.settled(old.add(item('x')).span), /has taken over/);
    assert.equal(await keysOf('owned'), 'abc');
  });

  await suite.test('a table that is dropped is filled again', async (t) => {
    const outbox = new Outbox(t).beginRound(item('a'));
    const delivery = await outbox.open(into('dropped'));
    await delivery.settled();
    await db.query('DROP TABLE dropped');
    await delivery.settled(outbox.add(item('b')).span);
    assert.equal(await keysOf('dropped'), 'ab');
  });

  await suite.test('a wrong password, database, server or table is refused', async (t) => {
    await db.query('CREATE TABLE people (id int PRIMARY KEY, name text)');
    const wrong = [
      [into('t', db.url.replace('%231@', '%232@')), 'UsageError', /password|denied/],
      [into('t', db.url.replace(/:[^:]*@/, '@')), 'UsageError', /password|denied/],
      [into('t', `${db.url}2`), 'UsageError', /database/],
      [into('people'), 'UsageError', /another shape: it has no column item_key/],
      [into('t', db.url.replace(db.port, await unusedPort())), 'OperationError', /ECONNREFUSED/],
    ];
    for (const [outputs, name, message] of wrong) {
      const error = await new Outbox(t).open(outputs).catch((thrown) => thrown);
      assert.match(error.message, message);
      assert.deepEqual([error.name, hasNoPassword(error.message)], [name, true]);
    }
  });

  if (quick) return;

  await suite.test('items at the size limit arrive', async (t) => {
    const text = '"'.repeat(LIMITS.itemSize.value / 2 - 20);
    await new Outbox(t).beginRound(item('a', { text }), item('b', { text })).deliver(into('large'));
    assert.deepEqual(
      (await rowsOf('large')).map((row) => row.item.text === text),
      [true, true],
    );
  });

  await suite.test('a server that is down shows in status, holds no stop up, and misses nothing', async (t) => {
    const outbox = new Outbox(t).beginRound(item('a'));
    const first = await outbox.open(into('outage'));
    await first.settled();
    await db.stop();
    first.committed(outbox.add(item('b')).span);
    await eventually('it shows as down', () => first.status()[0].state === 'retrying');
    assert.ok(first.backlog > 0 && hasNoPassword(JSON.stringify([first.status(), outbox.logs])));
    await first.close();
    const resumed = await outbox.open(into('outage'));
    await db.start();
    await resumed.settled();
    assert.deepEqual([await keysOf('outage'), resumed.status()[0].state], ['ab', 'ok']);
  });

  const pricesIn = async (table) =>
    Object.fromEntries((await rowsOf(table)).map((row) => [row.item_key, row.item.price]));

  await suite.test('after a restore it agrees with the state by the end of the next round, through crashes', (t) => {
    let tables = 0;
    return checkRestores(t, 3, () => {
      const table = `restored${++tables}`;
      return { ...into(table), read: () => pricesIn(table) };
    });
  });

  await suite.test('a restore is noticed though the server is down until the state has overtaken it', async (t) => {
    const outbox = await new Outbox(t).beginRound(item('a')).deliver(into('overtaken'));
    const backup = { entries: new Map(outbox.store.entries), span: outbox.span };
    await outbox.add(item('lost')).deliver(into('overtaken'));
    outbox.store.entries.clear();
    for (const [key, value] of backup.entries) outbox.store.entries.set(key, value);
    outbox.span = backup.span;
    await db.stop();
    await (await outbox.open(into('overtaken'))).close();
    await db.start();
    const delivery = await outbox.add(item('b')).add(item('c')).open(into('overtaken'));
    await delivery.settled();
    assert.deepEqual([await keysOf('overtaken'), delivery.outOfStep], ['abclost', true]);
  });

  await suite.test('an older backup and then a newer one can be restored, with many rows', async (t) => {
    const many = (from) => Object.fromEntries(Array.from({ length: 5200 }, (_, n) => [`k${from + n}`, 1]));
    const shop = await restorable(t, into('twice').sinks);
    await shop.round({ a: 1 });
    const older = await shop.backUp();
    await shop.round({ a: 2, b: 1 });
    const newer = await shop.backUp();
    await shop.restore(older);
    await shop.round(many(0));
    await shop.restore(newer);
    await shop.round({ a: 2, k7: 1 });
    assert.deepEqual(
      [await pricesIn('twice'), shop.applyFeed()],
      [
        { a: 2, k7: 1 },
        { a: 2, k7: 1 },
      ],
    );
  });

  await suite.test('every row arrives once when the crawler is killed and the server restarts', async (t) => {
    const size = 400;
    const pages = branching(size);
    let gate;
    const site = await startSite(t, async (visit) => (await gate, pages(visit)), { latency: 10 });
    const folder = scratchFolder(t);
    const args = ['run', `${site.origin}/n/0`, '-o', ...into('crawled').sinks, ...IMPOLITE];
    async function crawlUpTo(visits) {
      const run = folder.crawld(args);
      await eventually('the crawl goes on', () => run.code !== undefined || site.visits.length >= visits);
      assert.equal(run.code, undefined, run.stderr);
      return run;
    }
    for (const visits of [60, 150]) await (await crawlUpTo(visits)).kill();
    const run = await crawlUpTo(240);
    await (gate = db.stop());
    await eventually('the sink is found down', () => run.stderr.includes('tried again'));
    await db.start();
    await run.expect(0);
    const titles = (await rowsOf('crawled')).map((row) => row.item.title);
    assert.deepEqual(titles.sort(), Array.from({ length: size }, (_, n) => `Node ${n}`).sort());
    assert.ok(hasNoPassword(run.stderr), run.stderr);
  });
}
