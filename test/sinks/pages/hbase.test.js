import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import test from 'node:test';
import { UsageError } from '#src/model/errors.js';
import { LIMITS } from '#src/model/limits.js';
import { HbaseGateway } from '#src/sinks/pages/hbase-gateway.js';
import { startHbase } from '../../support/hbase.js';
import { page } from '../../support/site.js';
import { assertMirrors, checkPageStore, replaceRoutes, routesOf, storedSite } from './contract.js';

const md5 = (url) => hash('md5', url);
const NUMBERS = ['status', 'depth', 'items', 'position'];

function valueOf(name, text) {
  if (name === 'fetched_at') return new Date(text);
  return NUMBERS.includes(name) ? Number(text) : text === '' && name !== 'text' ? null : text;
}

const rowOf = (cells) =>
  Object.fromEntries(
    Object.entries(cells).map(([column, text]) => [column.split(':').at(-1), valueOf(column.split(':').at(-1), text)]),
  );

/** Reading also checks the keys, and that the backlinks are the links. */
async function startStore(t) {
  const gateway = await startHbase(t);
  function read(table, keyOf) {
    return gateway.rows(table).map(({ key, ...cells }) => {
      const row = rowOf(cells);
      assert.equal(key, keyOf(row));
      return row;
    });
  }
  return Object.assign(gateway, {
    pages: async (table) => read(`${table}_pages`, ({ url }) => md5(url)),
    async links(table) {
      const links = read(`${table}_links`, (row) => md5(row.from_url) + md5(row.to_url));
      const backlinks = read(`${table}_backlinks`, (row) => md5(row.to_url) + md5(row.from_url));
      assert.deepEqual(
        backlinks.map((row) => JSON.stringify(row)).sort(),
        links.map((row) => JSON.stringify(row)).sort(),
      );
      return links;
    },
    drop: (table) => gateway.tables.delete(table),
  });
}

test('the page store in HBase', { concurrency: true }, async (suite) => {
  const db = await startStore(suite);
  await checkPageStore(suite, db);
  assert.deepEqual(db.takenOffline, []);
});

test('a table that several sinks want at once is made once, and never taken offline', async (t) => {
  const db = await startHbase(t);
  const sinks = Array.from({ length: 4 }, () => new HbaseGateway({ url: db.url.replace('hbase', 'http') }, 5000));
  t.after(() => sinks.forEach((sink) => sink.disconnect()));
  await Promise.all(sinks.map((sink) => sink.create('crawld_sinks', ['cf'])));
  assert.deepEqual([[...db.tables.keys()], db.takenOffline], [['crawld_sinks'], []]);
});

test('its tables keep one version of a cell, and the HTML in a family of its own', async (t) => {
  const db = await startStore(t);
  const stored = await storedSite(t, db, { '/': page('Home') }, { options: '&html=true' });
  await stored.rig.run();
  const familiesOf = (name) => Object.fromEntries(db.tables.get(`${stored.table}_${name}`).families);
  const one = { VERSIONS: '1' };
  assert.deepEqual(['pages', 'links', 'backlinks'].map(familiesOf), [{ cf: one, html: one }, { cf: one }, { cf: one }]);
  assert.equal(db.rows(`${stored.table}_pages`)[0]['html:html'], page('Home'));
  assert.equal(db.scanners.size, 0);
});

test('a write that stops at any call is made good, even if the state is then restored', async (t) => {
  const before = { '/': ['/a', '/b'], '/a': ['/b', '/x'], '/b': ['/a'] };
  /** Tells whether the round ended before that many writes. It leaves the site and the tables as they were. */
  async function stoppingAfter(most, { db, routes, stored }) {
    const backup = await stored.backUp();
    replaceRoutes(routes, { '/': ['/c', '/a'], '/a': ['/y'], '/c': ['/a'] });
    const crawl = await stored.rig.open();
    let writes = 0;
    const stopped = new Promise((resolve) => {
      db.interfere = (method, path) => {
        if (method === 'PUT' && !path.includes('crawld_sinks') && ++writes > most) resolve(false);
        return writes > most;
      };
    });
    await crawl.start();
    const isWhole = await Promise.race([stopped, crawl.settled().then(Boolean, () => false)]);
    await crawl.close();
    db.interfere = undefined;
    await stored.restore(backup);
    replaceRoutes(routes, before);
    await stored.rig.run();
    await assertMirrors(stored, before);
    return isWhole;
  }
  const ended = [];
  let next = 0;
  async function takeTurns() {
    const [db, routes] = [await startStore(t), routesOf(before)];
    const stored = await storedSite(t, db, routes, { settings: { traps: false } });
    await stored.rig.run();
    for (let most; !ended.includes(true) && (most = next++) < 20;)
      ended[most] = await stoppingAfter(most, { db, routes, stored });
  }
  // They mostly wait.
  await Promise.all(Array.from({ length: 4 }, takeTurns));
  // How many writes a round makes depends on how its pages fall into batches.
  assert.equal(ended[8], false);
});

test('HTML that a cell could not hold is left out, and the summary says so', async (t) => {
  const db = await startStore(t);
  const routes = { '/': page('Large', ' '.repeat(LIMITS.storedHtml.value + 2 ** 22)) };
  const stored = await storedSite(t, db, routes, { options: '&html=true' });
  const { findings } = await stored.rig.run();
  assert.match(Object.keys(findings.notes).join(), /limit storedHtml/);
  const { title, html = null } = (await stored.rows())['/'];
  assert.deepEqual([title, html], ['Large', null]);
});

test('a wrong gateway is refused with its cause, and without the password', async (t) => {
  const db = await startStore(t);
  const stored = await storedSite(t, db, { '/': page('Home') });
  async function refusalOf(pages) {
    stored.pages = pages;
    const error = await stored.rig.open().then(
      () => assert.fail(pages),
      (error) => error,
    );
    assert.ok(error instanceof UsageError, error.stack);
    assert.doesNotMatch(error.message, /s3cr/);
    return error.message;
  }
  const withLogin = (password) => `${db.url.replace('//', `//ann:${password}@`)}?table=`;
  assert.match(await refusalOf(`${stored.site.origin.replace('http', 'hbase')}?table=t`), /not HBase's REST gateway/);
  assert.match(await refusalOf(`${db.url}?table=nowhere:t`), /NamespaceNotFoundException: nowhere/);
  Object.assign(db, { login: 'ann:s3cr/t', namespaces: ['web'], readOnly: true });
  assert.match(await refusalOf(`${withLogin('s3cret')}web:t`), /answers 401/);
  assert.match(await refusalOf(`${withLogin('s3cr%2Ft')}web:t`), /answers 403/);
  db.readOnly = false;
  await stored.rig.run();
  assert.deepEqual([...db.tables.keys()].sort(), ['web:crawld_sinks', 'web:t_backlinks', 'web:t_links', 'web:t_pages']);
});
