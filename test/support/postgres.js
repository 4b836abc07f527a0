// A PostgreSQL server on loopback that lasts for one test.
import fs from 'node:fs';
import pg from 'pg';
import { serverProcess } from './server-process.js';
import { unusedPort } from './site.js';

/**
 * Gives `{url, port, query(sql, values), stop(), start(), restart()}`. `query` resolves to the rows.
 * With `password`, logins need it. `addresses` are further ones of this machine to listen on.
 * Only with `durable` do commits wait for the disk. With `tls`, a `{key, cert}`, it offers TLS.
 * `rules` replaces `pg_hba.conf`. The server's socket is in `folder`.
 */
export async function startPostgres(t, { password, addresses = [], durable = false, tls, rules } = {}) {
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
    rules ?? `host all all samenet ${password ? 'scram-sha-256' : 'trust'}\n`,
  );

  if (tls) for (const part of ['key', 'cert']) server.write(part, tls[part]);

  async function query(sql, values) {
    const client = new pg.Client({ connectionString: url, ssl: false }).on('error', () => {});
    await client.connect();
    return (await client.query(sql, values).finally(() => client.end())).rows;
  }

  const listen = ['127.0.0.1', ...addresses].join();
  const args = ['-D', 'data', '-p', String(port), '-h', listen, '-k', server.folder, '-c', `fsync=${durable}`];
  if (tls) args.push('--ssl=on', '--ssl_key_file=../key', '--ssl_cert_file=../cert');
  const start = () => server.start('postgres', args, () => query('SELECT 1'));
  await start();
  return {
    url,
    port,
    folder: server.folder,
    query,
    start,
    stop: server.stop,
    restart: () => server.stop().then(start),
  };
}
