// Whole crawls of a site that nginx serves, by crawld and its peers. Times run from the start of a process to its exit.
import fs from 'node:fs';
import path from 'node:path';
import { newCrawl, readRows, STOPPED } from './crawld.js';
import { BenchError } from './failure.js';
import { serveFolder } from './nginx.js';
import { PEERS } from './peers.js';
import { startMeasured } from './process.js';
import { referenceFor } from './reference.js';
import { figure, mediansOf, progress, repeat } from './report.js';

const spiderFile = (name) => path.join(import.meta.dirname, '../spiders', name);
const XPATHS = JSON.parse(fs.readFileSync(spiderFile('fields.json'), 'utf8'));

/** One site and what to take from it: titles, and the fields of `spider`. Each row must have `checked` right. */
export async function prepare(bench, site, { secure, spider, settings } = {}) {
  const { origin, caFile } = await serveFolder(bench.folder, site.root, { secure, charset: site.charset });
  const cap = site.only ? undefined : bench.size;
  const fields = spider && XPATHS[spider];
  return {
    origin,
    start: origin + site.start,
    only: site.only,
    cap,
    reference: await referenceFor(site, origin, cap !== undefined),
    spider,
    fields,
    checked: ['title', ...Object.keys(fields ?? {})],
    settings: { ...settings, ...(secure && { caFile }), ...(site.only && { include: `/*${site.only}` }) },
  };
}

function crawlOf(bench, { start, spider, fields, cap, settings }) {
  const { concurrency } = bench;
  const params = Object.entries({ start, ...fields }).flatMap((pair) => ['-p', pair.join('=')]);
  const pace = { delay: 0, concurrency, hostConcurrency: concurrency, ...(cap && { maxPages: cap }) };
  return newCrawl(bench, spider ? [spiderFile(`${spider}.js`), ...params] : [start], { ...pace, ...settings });
}

const perPage = (pages, { seconds, cpuMs, peakMb }) => ({ pages, rate: pages / seconds, cpu: cpuMs / pages, peakMb });
const listed = (faults) =>
  `${figure(faults.length)} differences from parse5's reading: ${faults.slice(0, 3).join('; ')}`;

async function crawlRound(work, crawl) {
  const usage = await crawl.start().usage(work.cap ? [0, STOPPED] : [0]);
  const rows = crawl.rows();
  const faults = await work.reference.faultsIn(rows, work.checked);
  if (faults.length > 0) throw new BenchError(`crawld's rows have ${listed(faults)}.`);
  return perPage(rows.length, usage);
}

async function runCrawld(bench, work) {
  const crawl = crawlOf(bench, work);
  const sample = await crawlRound(work, crawl);
  crawl.remove();
  return { sample, output: 'agrees' };
}

async function runPeer({ folder, concurrency }, { origin, start, only, cap, fields, checked, reference }, peer) {
  const out = path.join(folder, 'peer.jsonl');
  // Should a peer that obeys these ever follow a link off the site, it gets no further than this nginx.
  const env = { HTTP_PROXY: origin, HTTPS_PROXY: origin, NO_PROXY: '127.0.0.1' };
  const command = peer.command({ origin, start, only, fields, out, concurrency, cap });
  const usage = await startMeasured(...command, { cwd: folder, env }).usage();
  const rows = readRows(out);
  if (rows.length === 0) throw new BenchError(`${peer.title} gave no rows.`);
  const faults = await reference.faultsIn(rows, checked);
  const pages = peer.dropsRows ? (reference.pages ?? Math.max(cap, rows.length)) : rows.length;
  const credit = pages === rows.length ? '' : `gave ${figure(rows.length)} rows, credited with all; `;
  return { sample: perPage(pages, usage), output: credit + (faults.length > 0 ? listed(faults) : 'agrees') };
}

const columns = ({ pages, rate, cpu, peakMb }) => ({
  pages,
  'pages/s': rate,
  'CPU-ms a page': cpu,
  'peak MB': peakMb,
});

/** The crawlers take turns, so that a drift in the machine's speed falls on all alike. Gives the medians by name. */
export async function compare(bench, work, peerNames = []) {
  const peers = peerNames.filter((name) => bench.peers.includes(name)).map((name) => ({ name, ...PEERS[name]() }));
  const crawlers = [{ name: 'crawld', title: 'crawld' }, ...peers].map((crawler) => ({ ...crawler, samples: [] }));
  for (let run = 1; run <= bench.runs; run++) {
    for (const crawler of crawlers) {
      const { sample, output } = await (crawler.command ? runPeer : runCrawld)(bench, work, crawler);
      crawler.samples.push(sample);
      crawler.output = output;
      progress(`run ${run}, ${crawler.title}:`, sample);
    }
  }
  const medians = Object.fromEntries(crawlers.map(({ name, samples }) => [name, mediansOf(samples)]));
  for (const each of Object.values(medians)) each.lead = medians.crawld.rate / each.rate;
  const ratios = ({ lead, cpu }) => ({
    "crawld's speed, times": lead,
    "crawld's CPU, times": medians.crawld.cpu / cpu,
  });
  bench.report.table(
    crawlers.map(({ name, title, output }) => ({
      crawler: title,
      ...columns(medians[name]),
      ...(peers.length > 0 && ratios(medians[name])),
      'output of the last run': output,
    })),
  );
  return medians;
}

/** A first round, and a second that finds nothing changed. */
export async function compareRounds(bench, work) {
  const firsts = [];
  const seconds = await repeat(bench.runs, async () => {
    const crawl = crawlOf(bench, work);
    firsts.push(await crawlRound(work, crawl));
    const second = await crawlRound(work, crawl);
    const counts = crawl.finalCounts();
    if (counts.unchanged < second.pages)
      throw new BenchError(`Only ${counts.unchanged} of ${second.pages} pages were unchanged.`);
    crawl.remove();
    return second;
  });
  const [first, second] = [firsts, seconds].map(mediansOf);
  bench.report.table([
    { round: 1, ...columns(first) },
    { round: 2, ...columns(second) },
  ]);
  bench.report.targets(["share of the first round's CPU", second.cpu / first.cpu, 'at most', 0.5]);
}
