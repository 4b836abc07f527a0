// Serves one folder on loopback, until the scenario ends.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { start } from './process.js';
import { execute, nginxProgram } from './supplies.js';

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function makeCertificate(folder) {
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem';
  const certificate = '-days 2 -subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -out cert.pem';
  execute('openssl', `req -x509 ${key} ${certificate}`.split(' '), folder);
}

/** Writes a .gz beside each page, once, so that nginx spends no time on compression. */
function compress(root) {
  const mark = path.join(root, '.compressed');
  if (fs.existsSync(mark)) return;
  execute('find', ['.', '-type', 'f', '-name', '*.html', '-exec', 'gzip', '-kf', '{}', '+'], root);
  fs.writeFileSync(mark, '');
}

/** With `secure`, pages go gzipped over TLS, and `caFile` is the certificate to trust. */
export async function serveFolder(scratch, root, { secure = false, charset = 'off' } = {}) {
  const folder = fs.mkdtempSync(path.join(scratch, 'nginx-'));
  if (secure) {
    makeCertificate(folder);
    compress(root);
  }
  const port = await freePort();
  const tls = 'ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_protocols TLSv1.2 TLSv1.3; gzip_static on;';
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  const config = `daemon off; master_process off; pid nginx.pid;
    events { worker_connections 4096; }
    http {
      access_log off; log_not_found off; sendfile on; tcp_nopush on; keepalive_requests 1000000; ${temporary.join(' ')}
      types { text/html html; image/svg+xml svg; image/png png; } default_type application/octet-stream; charset ${charset};
      server { listen 127.0.0.1:${port} ${secure ? `ssl; ${tls}` : ';'} root ${JSON.stringify(root)}; autoindex on; }
    }`;
  fs.writeFileSync(path.join(folder, 'nginx.conf'), config);
  const nginx = start(nginxProgram(), ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  await nginx.until('nginx listens', () => fs.existsSync(path.join(folder, 'nginx.pid')), 20);
  return { origin: `${secure ? 'https' : 'http'}://127.0.0.1:${port}`, caFile: path.join(folder, 'cert.pem') };
}
