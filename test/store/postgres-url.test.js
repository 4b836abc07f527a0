// psql is the reference: each URL must connect for the sink and the cluster if it does for psql, and in the same way.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import test from 'node:test';
import { Database } from '#src/cluster/database.js';
import { touchesFiles } from '#src/sinks/spec.js';
import { SILENT } from '../cluster/rig.js';
import { scratchFolder } from '../support/folder.js';
import { makeCertificate } from '../support/network-servers.js';
import { item, Outbox } from '../support/outbox.js';
import { startPostgres } from '../support/postgres.js';
import { findProgram, needs } from '../support/programs.js';

const HOW = `select concat_ws(' ', current_user, current_database(),
  case when ssl then 'tls' when inet_client_addr() is null then 'socket' else 'plain' end) as how
  from pg_stat_ssl where pid = pg_backend_pid()`;
const RULES = `local all all trust
  hostnossl all secure samenet reject
  hostssl all plain samenet reject
  host all all samenet trust\n`;

const byPsql = (url) =>
  spawnSync(findProgram('psql'), ['-XAtc', HOW, url], { encoding: 'utf8' }).stdout.trim() || 'refused';

async function byCluster(url) {
  const database = new Database({ url, log: SILENT });
  return (await database.query(HOW).finally(() => database.close())).rows[0].how;
}

test('PostgreSQL URLs', { skip: needs('postgresql', 'openssl') }, async (suite) => {
  process.env.HOME = scratchFolder(suite).root;
  const [tls, stranger] = [makeCertificate(suite, 'IP:127.0.0.1'), makeCertificate(suite)];
  const [db, bare] = [await startPostgres(suite, { tls, rules: RULES }), await startPostgres(suite)];
  await db.query(`create user secure superuser; create user plain superuser`);
  for (const server of [db, bare]) {
    await server.query(`create function how() returns text language sql as $$${HOW}$$;
      create table t (item_key text, item jsonb, url text, round integer, updated_at timestamp, how text default how())`);
  }

  async function bySink(t, url) {
    const server = url.includes(bare.port) ? bare : db;
    await server.query('truncate t');
    await new Outbox(t).beginRound(item('a')).deliver({ sinks: [`${url}&table=t`] });
    return (await server.query('select how from t'))[0].how;
  }
  const refused = (name) => (error) => (assert.equal(error.name, name, error.stack), 'refused');
  async function compare(t, url) {
    const expected = byPsql(url);
    assert.equal(await bySink(t, url).catch(refused('UsageError')), expected, `the sink at ${url}`);
    assert.equal(await byCluster(url).catch(refused('OperationError')), expected, `the cluster at ${url}`);
    return expected.split(' ').at(-1);
  }
  const as = (user) => db.url.replace('crawld', user);

  await suite.test('each sslmode means what it does in psql', async (t) => {
    const modes = ['application_name=x', ...['disable', 'allow', 'prefer', 'require'].map((mode) => `sslmode=${mode}`)];
    for (const [url, expected] of [
      [db.url, 'tls plain plain tls tls'],
      [as('secure'), 'tls refused tls tls tls'],
      [as('plain'), 'plain plain plain plain refused'],
      [bare.url, 'plain plain plain plain refused'],
    ]) {
      const found = [];
      for (const mode of modes) found.push(await compare(t, `${url}?${mode}`));
      assert.equal(found.join(' '), expected);
    }
  });

  await suite.test('certificates are checked as psql checks them', async (t) => {
    const byName = db.url.replace('127.0.0.1', 'localhost');
    for (const [url, expected] of [
      [`${db.url}?sslmode=verify-full&sslrootcert=${tls.caFile}`, 'tls'],
      [`${byName}?sslmode=verify-full&sslrootcert=${tls.caFile}`, 'refused'],
      [`${byName}?sslmode=verify-ca&sslrootcert=${tls.caFile}`, 'tls'],
      [`${db.url}?sslmode=require&sslrootcert=${stranger.caFile}`, 'refused'],
      [`${db.url}?sslmode=verify-ca`, 'refused'],
      [`${db.url}?sslmode=verify-full`, 'refused'],
    ]) {
      assert.equal(await compare(t, url), expected, url);
    }
    await assert.rejects(bySink(t, `${db.url}?sslmode=verify-full`), /certificate.*\. Name the server's authority/);
    await assert.rejects(bySink(t, `${db.url}?sslmode=requier`), /There is no sslmode "requier"/);
  });

  await suite.test('PGSSLMODE and PGSSLROOTCERT count', async (t) => {
    t.after(() => ['PGSSLMODE', 'PGSSLROOTCERT'].forEach((name) => delete process.env[name]));
    process.env.PGSSLMODE = 'require';
    assert.equal(await compare(t, `${db.url}?application_name=x`), 'tls');
    process.env.PGSSLROOTCERT = stranger.caFile;
    assert.equal(await compare(t, `${db.url}?application_name=x`), 'refused');
  });

  await suite.test('a socket can be named in each of the ways, and needs no TLS', async (t) => {
    const { folder, port } = db;
    for (const url of [
      `postgres://crawld@/postgres?host=${folder}&port=${port}`,
      `postgresql://crawld:p%40ss@:${port}/postgres?host=${folder}&sslmode=require`,
      `postgres:///postgres?host=${folder}&port=${port}&user=secure`,
      `postgres://crawld@?host=${folder}&port=${port}&dbname=postgres`,
      `postgres://crawld@localhost:${port}/postgres?host=${folder}`,
      `postgres://crawld@${encodeURIComponent(folder)}:${port}/postgres?sslmode=verify-full`,
    ]) {
      assert.equal(await compare(t, url), 'socket', url);
      assert.ok(touchesFiles(`${url}&table=t`), url);
    }
  });
});
