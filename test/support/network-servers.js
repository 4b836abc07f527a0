// Real nginx, tinyproxy and microsocks on loopback, with a certificate authority of the test's own.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { scratchFolder } from './folder.js';
import { serverProcess } from './server-process.js';
import { unusedPort } from './site.js';

/** A certificate for `localhost` and 127.0.0.1. */
export function makeCertificate(t, names = 'DNS:localhost,IP:127.0.0.1') {
  const folder = scratchFolder(t);
  const create = (name, ...more) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const args = [
      'req',
      '-x509',
      ...key,
      '-out',
      `${name}.pem`,
      '-subj',
      `/CN=${name}/O=${path.basename(folder.root)}`,
      ...more,
    ];
    execFileSync('openssl', args, { cwd: folder.root, stdio: 'pipe' });
  };
  create('ca');
  create('site', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', `subjectAltName=${names}`);
  return { caFile: folder.path('ca.pem'), key: folder.read('site.key'), cert: folder.read('site.pem') };
}

/** `filesFor(port)` gives the files of its folder, and `argsFor(port, folder)` its arguments. */
async function startServer(t, command, filesFor, argsFor) {
  const server = serverProcess(t, 'nobody', 'SIGKILL');
  const port = await unusedPort();
  for (const [name, content] of Object.entries(filesFor(port)))
    fs.writeFileSync(path.join(server.folder, name), content);
  await server.start(command, argsFor(port, server.folder), async () => {
    const socket = net.connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
  });
  return port;
}

/** Serves `files` over TLS with HTTP/2 and gzip. `X-Seen` tells the protocol, the connection's number and the server name. `directives` go in its `server` block. */
export function startNginx(t, { key, cert }, files, directives = '') {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path temp;`);
  const config = (port) => `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
    http { access_log off; ${temporary.join(' ')} types { text/html html; } gzip on; keepalive_requests 20;
      server { listen 127.0.0.1:${port} ssl http2; ssl_certificate site.pem; ssl_certificate_key site.key; root .;
        add_header X-Seen "$server_protocol $connection $ssl_server_name"; ${directives} } }`;
  return startServer(
    t,
    'nginx',
    (port) => ({ ...files, 'site.key': key, 'site.pem': cert, 'nginx.conf': config(port) }),
    (_, folder) => ['-e', 'stderr', '-p', folder, '-c', 'nginx.conf'],
  );
}

export function startTinyproxy(t, user, password) {
  const config = (port) => `Port ${port}\nListen 127.0.0.1\nBasicAuth ${user} ${password}\nLogLevel Critical\n`;
  return startServer(
    t,
    'tinyproxy',
    (port) => ({ config: config(port) }),
    () => ['-d', '-c', 'config'],
  );
}

/** It connects onwards from 127.0.0.9, so that a site can tell. */
export function startMicrosocks(t, user, password) {
  const args = (port) => ['-i', '127.0.0.1', '-p', String(port), '-b', '127.0.0.9', '-u', user, '-P', password];
  return startServer(t, 'microsocks', () => ({}), args);
}

/** PgBouncer before a server of `startPostgres`. Gives its URL. `settings` are lines of its config file. */
export async function startPgbouncer(t, db, ...settings) {
  const config = (port) => `[databases]\npostgres = host=127.0.0.1 port=${db.port} user=crawld\n[pgbouncer]
listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any\n${settings.join('\n')}\n`;
  const port = await startServer(
    t,
    'pgbouncer',
    (port) => ({ 'pgbouncer.ini': config(port) }),
    () => ['pgbouncer.ini'],
  );
  return db.url.replace(db.port, port);
}
