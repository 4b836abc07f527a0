// How a cluster scales with its workers, how long a takeover takes, and what one coordinator and one database can do.
// Usage: node bench/cluster.js [scaling] [takeover] [ceiling] [--seconds 15] [--latency 1]. It reads /proc, so it needs Linux.
// Everything shares this machine, so on a slow one raise --latency, the seconds that a page takes while scaling is measured.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startCluster } from '../test/cluster/rig.js';
import { eventually } from '../test/support/folder.js';
import { logged } from '../test/support/service.js';
import { cpuMs } from './rig/proc.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: 'string', default: '15' }, latency: { type: 'string', default: '1' } },
});
const [windowMs, slowMs] = [values.seconds, values.latency].map((seconds) => Number(seconds) * 1000);

const HOSTS = 64;
const WARM_UP_MS = 3000;
const LEAST_SCALING = { 2: 1.95, 3: 2.9, 8: 7.5 };
const LEASE_MS = 10_000;

/** Sites with no end: each page links to two new ones and to twenty that are known. */
async function startSites(scope, latencyMs) {
  const visits = [];
  const known = Array.from({ length: 20 }, (_, n) => `<a href="/${n + 1}">known</a>`).join('');
  function answer(request, response) {
    const n = Number(request.url.slice(1));
    if (!n) return response.writeHead(404).end();
    const began = performance.now();
    const body = `<title>Page ${n}</title>${known}<a href="/${2 * n}">new</a><a href="/${2 * n + 1}">new</a>`;
    const send = () => {
      visits.push({ began, ended: performance.now() });
      response.writeHead(200, { 'content-type': 'text/html' }).end(body);
    };
    return latencyMs > 0 ? setTimeout(send, latencyMs) : send();
  }
  const urls = [];
  for (let host = 1; host <= HOSTS; host++) {
    const server = http.createServer(answer);
    await once(server.listen(0, `127.0.1.${host}`), 'listening');
    scope.after(() => server.close().closeAllConnections());
    urls.push(`http://127.0.1.${host}:${server.address().port}/1`);
  }

  /** Pages in one window. A visit across its edge counts in part, as slow pages come in waves. */
  async function countPages() {
    const from = performance.now();
    await sleep(windowMs);
    const to = performance.now();
    await sleep(2 * latencyMs);
    const share = ({ began, ended }) => Math.max(0, Math.min(ended, to) - Math.max(began, from)) / (ended - began);
    return visits.reduce((sum, visit) => sum + share(visit), 0);
  }
  return { urls, visits, countPages };
}

async function startCrawl(scope, latencyMs) {
  const cluster = await startCluster(scope, { lease: `${LEASE_MS}ms`, durable: true });
  const sites = await startSites(scope, latencyMs);
  const leader = await cluster.coordinator('0');
  const settings = ['-s', 'delay=0', '-s', 'hostConcurrency=16'];
  await cluster.ctl('0', 'add', ...sites.urls, '--name', 'bench', '-o', 'items.jsonl', ...settings);
  return { ...cluster, ...sites, leader };
}

async function scaling(scope) {
  const { worker, countPages, visits } = await startCrawl(scope, slowMs);
  const rows = {};
  let running = 0;
  for (const workers of [1, 2, 3, 8]) {
    for (; running < workers; running++) await worker({ args: ['-s', 'concurrency=16'] });
    const warm = visits.length + 3 * 16 * workers;
    await eventually('every worker is busy', () => visits.length >= warm);
    const rate = (await countPages()) / (windowMs / 1000);
    const times = rate / (rows[1]?.['pages/s'] ?? rate);
    const target = LEAST_SCALING[workers] ?? 1;
    rows[workers] = { 'pages/s': round(rate), 'times one worker': round(times), target, met: round(times) >= target };
  }
  console.log(`Workers with concurrency=16, against pages that take ${values.latency} s:`);
  console.table(rows);
}

async function takeover(scope) {
  const { coordinator, worker, visits, leader: first } = await startCrawl(scope, 100);
  await worker({ args: ['-s', 'concurrency=16'] });
  const rows = {};
  let leader = first;
  for (const signal of ['SIGKILL', 'SIGSTOP', 'SIGTERM']) {
    const standby = await coordinator(signal);
    await sleep(WARM_UP_MS);
    const struckAt = performance.now();
    leader.child.kill(signal);
    await logged(standby, /Leading/);
    const ledAt = performance.now();
    const { began } = await eventually('it fetches', () => visits.find((visit) => visit.began > ledAt));
    const [leads, fetches] = [ledAt, began].map((at) => round((at - struckAt) / 1000));
    const target = LEASE_MS / 1000 + 2;
    rows[signal] = { 'leads after (s)': leads, 'fetches after (s)': fetches, target, met: fetches <= target };
    leader = standby;
  }
  console.log(`Takeover with a lease of ${LEASE_MS / 1000} s, by what happens to the leader:`);
  console.table(rows);
}

const totalCpuMs = (pids) => pids.reduce((sum, pid) => sum + cpuMs(pid), 0);

async function ceiling(scope) {
  const { db, worker, countPages, leader, visits } = await startCrawl(scope, 0);
  const workers = await Promise.all([1, 2].map(() => worker({ args: ['-s', 'concurrency=256'] })));
  await eventually('the code is warm', () => visits.length >= 10_000, 600_000);
  // The server's first process takes over the CPU time of each of its children that ends.
  const [{ file }] = await db.query(`select pg_read_file('postmaster.pid') as file`);
  const server = parseInt(file);
  const children = () => fs.readFileSync(`/proc/${server}/task/${server}/children`, 'utf8').trim().split(' ');
  const read = () => ({
    leader: totalCpuMs([leader.child.pid]),
    PostgreSQL: totalCpuMs([server, ...children()]),
    workers: totalCpuMs(workers.map(({ child }) => child.pid)),
  });
  const before = read();
  const pages = await countPages();
  const rows = Object.entries(read()).map(([part, used]) => {
    const perPage = (used - before[part]) / pages;
    return [part, { 'CPU-ms a page': round(perPage), 'pages/s that one core could carry': Math.round(1000 / perPage) }];
  });
  console.log(`Pages that take no time, all on this machine: ${Math.round(pages / (windowMs / 1000))} pages/s.`);
  console.table(Object.fromEntries(rows));
}

const round = (value) => Number(value.toFixed(2));

const PARTS = { scaling, takeover, ceiling };
const chosen = positionals.length > 0 ? positionals : Object.keys(PARTS);
if (!(windowMs > 0 && slowMs > 0) || !chosen.every((name) => name in PARTS)) {
  throw new Error(`The parts are ${Object.keys(PARTS).join(', ')}, and --seconds and --latency take positive numbers.`);
}
for (const name of chosen) {
  const cleanups = [];
  try {
    await PARTS[name]({ after: (cleanup) => cleanups.push(cleanup) });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}
