// A folder of pages saved from the web, as one site.
import { compare, prepare } from '../rig/comparison.js';
import { siteOfPages } from '../rig/saved-pages.js';

async function besideScrapy(bench, lead, spider) {
  const site = siteOfPages(bench.folder, bench.pages, bench.size);
  bench.report.note(site.about);
  const { crawld, scrapy } = await compare(bench, await prepare(bench, site, { spider }), ['scrapy']);
  bench.report.targets(
    ["times Scrapy's pages/s", scrapy?.lead, 'at least', lead],
    ['peak MB', crawld.peakMb, 'at most', 400],
  );
}

export const links = (bench) => besideScrapy(bench, 5);

export const fields = (bench) => besideScrapy(bench, 3.5, 'headline');
