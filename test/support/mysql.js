// A server of MySQL itself, on loopback, that lasts for one test.
import mysql from 'mysql2/promise';
import { querying } from './mariadb.js';
import { condaProgram } from './programs.js';
import { serverProcess } from './server-process.js';
import { unusedPort } from './site.js';

/** Gives `{url, port, socket, query(sql, values), asRoot(sql)}`. Logins are as they are by default. `tls` is a `{key, cert}`. */
export async function startMysql(t, version, { password, tls }) {
  // Root's cache is closed to other users.
  const server = serverProcess(t, 'root', 'SIGKILL');
  const { folder } = server;
  const [port, socket] = [await unusedPort(), `${folder}/socket`];
  const mysqld = condaProgram(`mysql-${version}`, 'mysqld');
  for (const part of ['key', 'cert']) server.write(part, tls[part]);

  const common = [
    '--no-defaults',
    ...(process.getuid() === 0 ? ['--user=root'] : []),
    `--datadir=${folder}/data`,
    `--ssl-key=${folder}/key`,
    `--ssl-cert=${folder}/cert`,
    '--skip-log-bin',
    '--skip-innodb-doublewrite',
    '--innodb-flush-method=nosync',
    '--innodb-redo-log-capacity=64M',
  ];
  await server.prepare(mysqld, [...common, '--initialize-insecure']);
  const asRoot = querying({ socketPath: socket, user: 'root', multipleStatements: true });
  const listening = [`--port=${port}`, '--bind-address=127.0.0.1', `--socket=${socket}`, '--skip-name-resolve'];
  await server.start(mysqld, [...common, ...listening, '--mysqlx=OFF'], () => asRoot('SELECT 1'));
  await asRoot(`
    CREATE DATABASE crawld;
    CREATE USER crawld IDENTIFIED BY ${mysql.escape(password)};
    GRANT ALL ON crawld.* TO crawld`);

  const url = `mysql://crawld:${encodeURIComponent(password)}@127.0.0.1:${port}/crawld`;
  // As root, or the server would remember the password, and ask less of the sink's login.
  const query = querying({ socketPath: socket, user: 'root', database: 'crawld' });
  return { url, port, socket, query, asRoot };
}
