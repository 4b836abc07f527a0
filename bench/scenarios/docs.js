// Real documentation sites, served by nginx. Times run from the start of a process to its exit.
import fs from 'node:fs';
import path from 'node:path';
import { newCrawl, readRows, STOPPED } from '../rig/crawld.js';
import { BenchError } from '../rig/failure.js';
import { serveFolder } from '../rig/nginx.js';
import { PEERS } from '../rig/peers.js';
import { startMeasured } from '../rig/process.js';
import { referenceFor } from '../rig/reference.js';
import { figure, mediansOf, progress, repeat } from '../rig/report.js';
import { site as siteNamed } from '../rig/supplies.js';

export const PEER_NAMES = Object.keys(PEERS);

const spiderFile = (name) => path.join(import.meta.dirname, '../spiders', name);
const XPATHS = JSON.parse(fs.readFileSync(spiderFile('fields.json'), 'utf8'));

/** One site and what to take from it. Crawlers start at `start`, and their rows must have `checked` right. */
async function prepare(bench, name, { secure, fields, settings } = {}) {
  const site = siteNamed(name);
  const { origin, caFile } = await serveFolder(bench.folder, site.root, { secure });
  const reference = await referenceFor(site, origin, bench.size !== undefined);
  const checked = ['title', ...Object.keys(fields ?? {})];
  return {
    origin,
    start: origin + site.start,
    reference,
    fields,
    checked,
    settings: { ...settings, ...(secure && { caFile }) },
  };
}

function crawlOf(bench, { start, fields, settings }) {
  const { concurrency, size } = bench;
  const params = Object.entries({ start, ...fields }).flatMap((pair) => ['-p', pair.join('=')]);
  const pace = { delay: 0, concurrency, hostConcurrency: concurrency, ...(size && { maxPages: size }) };
  return newCrawl(bench, fields ? [spiderFile('fields.js'), ...params] : [start], { ...pace, ...settings });
}

const perPage = (pages, { seconds, cpuMs, peakMb }) => ({ pages, rate: pages / seconds, cpu: cpuMs / pages, peakMb });
const listed = (faults) =>
  `${figure(faults.length)} differences from parse5's reading: ${faults.slice(0, 3).join('; ')}`;

async function crawlRound(bench, work, crawl) {
  const usage = await crawl.start().usage(bench.size ? [0, STOPPED] : [0]);
  const rows = crawl.rows();
  const faults = await work.reference.faultsIn(rows, work.checked);
  if (faults.length > 0) throw new BenchError(`crawld's rows have ${listed(faults)}.`);
  return perPage(rows.length, usage);
}

async function runCrawld(bench, work) {
  const crawl = crawlOf(bench, work);
  const sample = await crawlRound(bench, work, crawl);
  crawl.remove();
  return { sample, output: 'agrees' };
}

async function runPeer({ folder, concurrency, size }, { origin, start, fields, checked, reference }, peer) {
  const out = path.join(folder, 'peer.jsonl');
  // Should a peer that obeys these ever follow a link off the site, it gets no further than this nginx.
  const env = { HTTP_PROXY: origin, HTTPS_PROXY: origin, NO_PROXY: '127.0.0.1' };
  const command = peer.command({ origin, start, fields, out, concurrency, cap: size });
  const usage = await startMeasured(...command, { cwd: folder, env }).usage();
  const rows = readRows(out);
  if (rows.length === 0) throw new BenchError(`${peer.title} gave no rows.`);
  const faults = await reference.faultsIn(rows, checked);
  const pages = peer.dropsRows ? (reference.pages ?? Math.max(size, rows.length)) : rows.length;
  const credit = pages === rows.length ? '' : `gave ${figure(rows.length)} rows, credited with all; `;
  return { sample: perPage(pages, usage), output: credit + (faults.length > 0 ? listed(faults) : 'agrees') };
}

const columns = ({ pages, rate, cpu, peakMb }) => ({ pages, 'pages/s': rate, 'CPU-ms a page': cpu, 'peak MB': peakMb });

/** The crawlers take turns, so that a drift in the machine's speed falls on all alike. Gives the medians by name. */
async function compare(bench, work, peerNames = []) {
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

export async function jdk(bench) {
  const { crawld, scrapy, 'spider-rs': spiderRs } = await compare(bench, await prepare(bench, 'jdk'), PEER_NAMES);
  bench.report.targets(
    ["times Scrapy's pages/s", scrapy?.lead, 'at least', 7],
    ["times spider-rs's pages/s", spiderRs?.lead, 'at least', 1.4],
    ['CPU-ms a page', crawld.cpu, 'at most', 1.3],
    ['peak MB', crawld.peakMb, 'at most', 300],
  );
}

export async function fields(bench) {
  const { crawld, scrapy } = await compare(bench, await prepare(bench, 'jdk', { fields: XPATHS }), ['scrapy']);
  bench.report.targets(
    ["times Scrapy's pages/s", scrapy?.lead, 'at least', 4],
    ['CPU-ms a page', crawld.cpu, 'at most', 2.2],
  );
}

export async function sites(bench) {
  for (const name of ['postgresql', 'python', 'handbook']) {
    bench.report.note(`### ${name}`);
    // spider-rs can end a short crawl before it has given a single row, which leaves nothing to check.
    await compare(bench, await prepare(bench, name), ['scrapy', 'crawlee']);
  }
}

export const tls = async (bench) => compare(bench, await prepare(bench, 'jdk', { secure: true }));

export const archive = async (bench) => compare(bench, await prepare(bench, 'jdk', { settings: { archive: true } }));

/** A round that `maxPages` stops never ends, so a size is met by keeping to as many pages of java.lang instead. */
function wholeRoundOf(work, size) {
  const folder = '/java.base/java/lang/';
  const files = fs.readdirSync(siteNamed('jdk').root + folder).filter((file) => file.endsWith('.html'));
  const include = files.slice(0, size).map((file) => folder + file);
  return { ...work, start: `${work.origin}${folder}package-summary.html`, settings: { include, maxPages: 'none' } };
}

export async function unchanged(bench) {
  const whole = await prepare(bench, 'jdk');
  const work = bench.size ? wholeRoundOf(whole, bench.size) : whole;
  const firsts = [];
  const seconds = await repeat(bench.runs, async () => {
    const crawl = crawlOf(bench, work);
    firsts.push(await crawlRound(bench, work, crawl));
    const second = await crawlRound(bench, work, crawl);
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
