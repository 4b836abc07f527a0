// A folder of pages saved from the web, as one site.
import { compare, compareRounds, prepare } from '../rig/comparison.js';
import { siteOfPages } from '../rig/saved-pages.js';

function serve(bench, spider) {
  const site = siteOfPages(bench.folder, bench.pages, bench.size);
  bench.report.note(site.about);
  return prepare(bench, site, { spider });
}

async function besideScrapy(bench, lead, spider) {
  const { crawld, scrapy } = await compare(bench, await serve(bench, spider), ['scrapy']);
  bench.report.targets(
    ["times Scrapy's pages/s", scrapy?.lead, 'at least', lead],
    ['peak MB', crawld.peakMb, 'at most', 400],
  );
}

export const links = (bench) => besideScrapy(bench, 5);

export const fields = (bench) => besideScrapy(bench, 3.5, 'headline');

export const unchanged = async (bench) => compareRounds(bench, await serve(bench));
