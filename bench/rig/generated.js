// Starts the server of generated sites, which answers at every 127.x.y.z address.
import fs from 'node:fs';
import path from 'node:path';
import { start } from './process.js';

// One socket for all of those addresses must take the wildcard address, and SO_BINDTODEVICE (25) then keeps it to the
// loopback device. Node cannot set that option, so Perl, which every Debian has, opens the socket and hands it over.
const ON_LOOPBACK = `use Socket; $^F = 255;
  socket(S, PF_INET, SOCK_STREAM, 0) && setsockopt(S, SOL_SOCKET, 25, "lo\\0") && bind(S, sockaddr_in(0, INADDR_ANY))
    or die "Cannot bind to the loopback device: $!";
  exec @ARGV, fileno(S)`;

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
