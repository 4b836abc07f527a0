// Twenty scheduled crawls of flaky sites under `crawld serve`: do memory, descriptors and disk stay level?
// Usage: node bench/soak.js [--minutes 15] [--crawls 20]. It reads /proc, so it needs Linux.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { binOf } from './rig/crawld.js';
import { memoryMb } from './rig/proc.js';
import { PLAIN_ENV } from './rig/process.js';
import { median } from './rig/report.js';

const { values } = parseArgs({
  options: { minutes: { type: 'string', default: '15' }, crawls: { type: 'string', default: '20' } },
});
const [minutes, crawls] = [Number(values.minutes), Number(values.crawls)];
if (!(minutes > 0 && crawls >= 1 && crawls <= 250))
  throw new Error('--minutes takes a positive number, and --crawls 1 to 250.');

const PAGES = 40;
const SAMPLES = 30;
const MB = 2 ** 20;
/** The last third's median may exceed the middle third's by this share, plus an allowance. LevelDB's log alone swings by 16 MB. */
const GROWTH = 0.15;
const ALLOWANCE = { memoryMB: 20, descriptors: 15, diskMB: 20 };

function answer(request, response) {
  const luck = Math.random();
  if (luck < 0.02) return request.socket.destroy();
  if (luck < 0.03) return; // It hangs until the crawler's time-out.
  if (luck < 0.07) return response.writeHead(503).end();
  const n = Number(/^\/n\/(\d+)$/.exec(request.url)?.[1]);
  if (!(n < PAGES)) return response.writeHead(404).end();
  const links = [1, 2, 3].map((i) => `<a href="/n/${3 * n + i}">more</a>`).join('');
  const title = n % 5 === 0 ? `Page ${n} at ${Date.now()}` : `Page ${n}`;
  const body = `<!doctype html><title>${title}</title><p>${`Words of page ${n}. `.repeat(300)}</p>${links}`;
  setTimeout(
    () => response.writeHead(200, { 'content-type': 'text/html', 'set-cookie': `visit=${luck}` }).end(body),
    luck * 30,
  );
}

async function listen(server, address) {
  await once(server.listen(0, address), 'listening');
  return `${address}:${server.address().port}`;
}

function bytesIn(folder) {
  const sizeOf = (file) => fs.statSync(path.join(folder, file), { throwIfNoEntry: false })?.size ?? 0;
  return fs.readdirSync(folder, { recursive: true }).reduce((sum, file) => sum + sizeOf(file), 0);
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-soak-'));
const sites = Array.from({ length: crawls }, () => http.createServer(answer));
const hosts = await Promise.all(sites.map((site, i) => listen(site, `127.0.0.${i + 1}`)));
const probe = http.createServer();
const metrics = await listen(probe, '127.0.0.1');
await once(probe.close(), 'close');

const declared = hosts.map((host, i) => {
  const schedule = i % 2 === 0 ? `${10 + i}s` : '*/15 * * * * *';
  return [`site${i}`, { start: `http://${host}/n/0`, out: `out/site${i}.${i % 3 === 0 ? 'csv' : 'jsonl'}`, schedule }];
});
const settings = { delay: '0', timeout: '2s', retryPause: '100ms', keepRounds: 2 };
fs.writeFileSync(
  path.join(folder, 'crawld.json'),
  JSON.stringify({ metrics, settings, crawls: Object.fromEntries(declared) }),
);

const args = [binOf('crawld'), 'serve', '--config', 'crawld.json', '--state', 'state', '--log-level', 'error'];
const daemon = spawn(process.execPath, args, { cwd: folder, env: PLAIN_ENV, stdio: 'inherit' });
const exited = once(daemon, 'exit');

async function sample() {
  const lines = (await (await fetch(`http://${metrics}/metrics`)).text()).split('\n');
  const total = (name) =>
    lines.filter((line) => line.startsWith(`${name}{`)).reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  return {
    rounds: total('crawld_round'),
    requests: total('crawld_requests_total'),
    crashes: total('crawld_crawl_crashes_total'),
    threads: total('crawld_pool_threads'),
    heapMB: Math.round(lines.find((line) => line.startsWith('nodejs_heap_size_total_bytes')).split(' ')[1] / MB),
    memoryMB: Math.round(memoryMb(daemon.pid, 'VmRSS')),
    descriptors: fs.readdirSync(`/proc/${daemon.pid}/fd`).length,
    diskMB: Number((bytesIn(folder) / MB).toFixed(1)),
  };
}

const samples = [];
try {
  while (daemon.exitCode === null && !(await sample().catch(() => undefined))?.requests) await sleep(500);
  const began = Date.now();
  for (let n = 1; n <= SAMPLES; n++) {
    await sleep(Math.max(0, began + (n * minutes * 60_000) / SAMPLES - Date.now()));
    samples.push(await sample());
    const facts = Object.entries(samples.at(-1)).map(([name, value]) => `${name} ${value}`);
    console.log(`${String(Math.round((Date.now() - began) / 1000)).padStart(5)}s  ${facts.join('  ')}`);
  }
} finally {
  daemon.kill('SIGTERM');
  await exited;
  for (const site of sites) site.close().closeAllConnections();
  fs.rmSync(folder, { recursive: true, force: true });
}

const verdicts = Object.entries(ALLOWANCE).map(([name, allowance]) => {
  const third = (index) =>
    median(samples.slice((index * SAMPLES) / 3, ((index + 1) * SAMPLES) / 3).map((each) => each[name]));
  const level = third(2) <= third(1) * (1 + GROWTH) + allowance;
  console.log(`${name}: ${[0, 1, 2].map(third).join(', ')} by thirds: ${level ? 'level' : 'GROWING'}`);
  return level;
});
const [middle, last] = [samples[SAMPLES / 2], samples.at(-1)];
const healthy = last.crashes === 0 && last.rounds > middle.rounds && daemon.exitCode === 0;
console.log(`${last.rounds} rounds, ${last.requests} requests, ${last.crashes} crashes, exit code ${daemon.exitCode}`);
process.exitCode = healthy && verdicts.every(Boolean) ? 0 : 1;
