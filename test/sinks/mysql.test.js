import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';
import { eventually } from '../support/folder.js';
import { startMariadb } from '../support/mariadb.js';
import { item, Outbox } from '../support/outbox.js';
import { needs } from '../support/programs.js';
import { checkMissedRounds } from './missed-contract.js';
import { checkFirstTable } from './mysql-first-table.js';
import { checkSqlSink, PASSWORD } from './sql-contract.js';
import { checkTypedColumns } from './typed-contract.js';

/** Passes traffic on to the server until the client commits. To the server, the client is then frozen. */
async function freezingProxy(t, port) {
  const proxy = { frozen: false };
  const server = net.createServer((client) => {
    const upstream = net.connect(port, '127.0.0.1').on('error', () => {});
    t.after(() => [client, upstream].forEach((socket) => socket.destroy()));
    upstream.pipe(client).on('error', () => {});
    client.on('data', (bytes) => (proxy.frozen ||= bytes.includes('COMMIT')) || upstream.write(bytes));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return Object.assign(proxy, { port: server.address().port });
}

test('the MySQL sink', { skip: needs('mariadb') }, async (suite) => {
  const db = await startMariadb(suite, { password: PASSWORD });
  await db.asRoot('SET GLOBAL innodb_force_primary_key = ON');
  await checkSqlSink(suite, db);
  await checkTypedColumns(suite, db);
  await checkMissedRounds(suite, db, { quick: true });

  await suite.test('a writer that freezes in its transaction does not block the next for good', async (t) => {
    const proxy = await freezingProxy(t, db.port);
    const outbox = new Outbox(t).beginRound(item('a'));
    await outbox.open({ sinks: [`${db.url.replace(db.port, proxy.port)}?table=frozen`] });
    await eventually('it holds its locks', () => proxy.frozen);
    await (await outbox.open({ sinks: [`${db.url}?table=frozen`] })).settled();
    assert.deepEqual(await db.query('SELECT item_key FROM frozen'), [{ item_key: 'a' }]);
  });

  await suite.test('a URL that asks for TLS is refused by a server without it', async (t) => {
    for (const option of ['sslmode=require', 'ssl-mode=REQUIRED', 'sslMode=VERIFY_IDENTITY', 'ssl={}']) {
      await assert.rejects(new Outbox(t).open({ sinks: [`${db.url}?table=plain&${option}`] }), {
        name: 'UsageError',
        message: /does not support secure connection\. Turn TLS on at the server/,
      });
    }
  });

  await db.asRoot('SET GLOBAL innodb_force_primary_key = OFF');
  await checkFirstTable(suite, db, 'LONGTEXT', 'utf8mb4_nopad_bin');
});
