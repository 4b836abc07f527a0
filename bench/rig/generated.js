// Starts the servers of generated sites.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { DOMAIN } from './generated-web-sites.js';
import { start } from './process.js';
import { execute } from './supplies.js';

// One socket for all of those addresses must take the wildcard address, and SO_BINDTODEVICE (25) then keeps it to the
// loopback device. Node cannot set that option, so Perl, which every Debian has, opens the socket and hands it over.
const ON_LOOPBACK = `use Socket; $^F = 255;
  socket(S, PF_INET, SOCK_STREAM, 0) && setsockopt(S, SOL_SOCKET, 25, "lo\\0") && bind(S, sockaddr_in(0, INADDR_ANY))
    or die "Cannot bind to the loopback device: $!";
  exec @ARGV, fileno(S)`;

/** It answers at every 127.x.y.z address. */
export async function serveGenerated(shape) {
  const command = [process.execPath, path.join(import.meta.dirname, 'generated-server.js'), JSON.stringify(shape)];
  const server = start('perl', ['-e', ON_LOOPBACK, ...command], { stdout: 'pipe' });
  let printed = '';
  server.child.stdout.on('data', (text) => (printed += text));
  const port = await server.until('the server listens', () => printed.endsWith('\n') && Number(printed), 20);
  const originOf = (host) =>
    `http://127.${1 + Math.floor(host / 62_500)}.${Math.floor(host / 250) % 250}.${1 + (host % 250)}:${port}`;
  const ask = async (what) => (await fetch(`${originOf(0)}/${what}`)).json();
  return { originOf, reset: () => ask('reset'), tally: () => ask('tally') };
}

/** Named hosts with TLS and robots.txt, each with `sections` sections. With `rests` they expect those of `delay=auto`. `caFile` is the certificate to trust. */
export async function serveWeb(scratch, sections, rests) {
  const folder = fs.mkdtempSync(path.join(scratch, 'web-'));
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem';
  const certificate = `-days 2 -subj /CN=bench -addext subjectAltName=DNS:*.${DOMAIN} -out cert.pem`;
  execute('openssl', `req -x509 ${key} ${certificate}`.split(' '), folder);
  const shape = {
    sections,
    rests,
    keyFile: path.join(folder, 'key.pem'),
    certificateFile: path.join(folder, 'cert.pem'),
  };
  const script = path.join(import.meta.dirname, 'generated-web-server.js');
  const server = start(process.execPath, [script, JSON.stringify(shape)], { stdout: 'pipe' });
  const lines = readline.createInterface(server.child.stdout)[Symbol.asyncIterator]();
  async function nextLine() {
    const { done, value } = await lines.next();
    if (done) throw await server.ended.then(server.failure);
    return JSON.parse(value);
  }
  const port = await nextLine();
  return {
    caFile: shape.certificateFile,
    originOf: (host) => `https://h${host}.${DOMAIN}:${port}`,
    tally() {
      server.child.stdin.write('\n');
      return nextLine();
    },
    end: server.end,
  };
}

/** Writes a file for `--urls`, and gives its path. */
export function writeUrlList(folder, count, urlOf) {
  const CHUNK = 50_000;
  const file = path.join(folder, 'urls.txt');
  fs.writeFileSync(file, '');
  for (let from = 0; from < count; from += CHUNK) {
    const lines = Array.from({ length: Math.min(CHUNK, count - from) }, (_, i) => `${urlOf(from + i)}\n`);
    fs.appendFileSync(file, lines.join(''));
  }
  return file;
}
