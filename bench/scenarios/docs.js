// Real documentation sites.
import fs from 'node:fs';
import { compare, compareRounds, prepare as prepareSite } from '../rig/comparison.js';
import { PEERS } from '../rig/peers.js';
import { site as siteNamed } from '../rig/supplies.js';

const prepare = (bench, name, options) => prepareSite(bench, siteNamed(name), options);

export async function jdk(bench) {
  const work = await prepare(bench, 'jdk');
  const { crawld, scrapy, 'spider-rs': spiderRs } = await compare(bench, work, Object.keys(PEERS));
  bench.report.targets(
    ["times Scrapy's pages/s", scrapy?.lead, 'at least', 7],
    ["times spider-rs's pages/s", spiderRs?.lead, 'at least', 1.4],
    ['CPU-ms a page', crawld.cpu, 'at most', 1.3],
    ['peak MB', crawld.peakMb, 'at most', 300],
  );
}

export async function fields(bench) {
  const { crawld, scrapy } = await compare(bench, await prepare(bench, 'jdk', { spider: 'javadoc' }), ['scrapy']);
  bench.report.targets(
    ["times Scrapy's pages/s", scrapy?.lead, 'at least', 4],
    ['CPU-ms a page', crawld.cpu, 'at most', 2.2],
  );
}

export async function handbookFields(bench) {
  const { scrapy } = await compare(bench, await prepare(bench, 'handbook', { spider: 'headline' }), ['scrapy']);
  bench.report.targets(["times Scrapy's pages/s", scrapy?.lead, 'at least', 4]);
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
  await compareRounds(bench, bench.size ? wholeRoundOf(whole, bench.size) : whole);
}
