// A PostgreSQL server on loopback that lasts for one test.
import fs from 'node:fs';
import pg from 'pg';
import { serverProcess } from './server-process.js';
import { unusedPort } from './site.js';

/**
 * Gives `{url, port, query(sql, values), stop(), start(), restart()}`. `query` resolves to the rows.
 * With `password`, logins need it. `addresses` are further ones of this machine to listen on.
 * Only with `durable` do commits wait for the disk.
 */
export async function startPostgres(t, { password, addresses = [], durable = false } = {}) {
  const server = serverProcess(t, 'postgres', 'SIGQUIT');
  const port = await unusedPort();
  const url = `postgres://crawld${password ? `:${encodeURIComponent(password)}` : ''}@127.0.0.1:${port}/postgres`;

  fs.writeFileSync(`${server.folder}/password`, password ?? 'unused');
  await server.prepare('initdb', [
    '-D',
    'data',
    '-U',
    'crawld',
    '--pwfile=password',
    '-A',
    'trust',
    '-E',
    'UTF8',
    '--locale=C',
    '--no-sync',
  ]);
  fs.writeFileSync(
    `${server.folder}/data/pg_hba.conf`,
    `host all all samenet ${password ? 'scram-sha-256' : 'trust'}\n`,
  );

  async function query(sql, values) {
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    return (await client.query(sql, values).finally(() => client.end())).rows;
  }

  const listen = ['127.0.0.1', ...addresses].join();
  const args = ['-D', 'data', '-p', String(port), '-h', listen, '-k', '', '-c', `fsync=${durable}`];
  const start = () => server.start('postgres', args, () => query('SELECT 1'));
  await start();
  return { url, port, query, start, stop: server.stop, restart: () => server.stop().then(start) };
}
