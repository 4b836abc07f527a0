// CPU time and allocation a page, from a response's bytes to a step's values, with no network and no store.
//   node bench/reading.js FOLDER... [--pages 300] [--runs 7] [--work links] [--against OTHER/dist]
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import v8 from 'node:v8';
import { readPages } from './rig/saved-pages.js';

const HEADERS = { 'content-type': 'text/html' };

/** What the worker asks of each page whose links are followed, whatever its step does. */
const routine = (content) => [content.baseUrl, content.referrerPolicies, content.scriptOnly];

const WORK = {
  links: (content) => [content.title, content.links().map(({ href, anchor }) => href + anchor), routine(content)],
  fields(content, { treeOf, selectDocument, targetsOf }) {
    const { title } = content;
    const page = selectDocument(treeOf(content), () => content.baseUrl);
    const fields = ['//h1', '//meta[@name="description"]/@content'].map((field) => page.xpath(field).text());
    return [title, fields, targetsOf(page.xpath('//a/@href')), routine(content)];
  },
  classes(content, { treeOf, selectDocument }) {
    const page = selectDocument(treeOf(content), () => content.baseUrl);
    return ['.title', '.price', 'div.content p', '[itemprop=name]'].map((field) => page.css(field).texts());
  },
  everything: (content, { treeOf, selectDocument }) =>
    selectDocument(treeOf(content), () => content.baseUrl).html().length,
};

async function loadBuild(dist) {
  const load = (file) => import(pathToFileURL(path.resolve(dist, 'workers/page', file)));
  const modules = await Promise.all(['content.js', 'selection.js', 'tree/parse-html.js'].map(load));
  const build = Object.assign({ dist }, ...modules);
  // Earlier builds parse the decoded text.
  return { ...build, treeOf: (content) => content.tree?.() ?? build.parseHtml(content.text) };
}

function measure(work, build, pages) {
  const collections = new v8.GCProfiler();
  collections.start();
  const heap = v8.getHeapStatistics().used_heap_size;
  const before = process.cpuUsage();
  for (const bytes of pages)
    work(new build.Content(bytes, HEADERS, 'http://site.test/', false, work === WORK.links), build);
  const { user, system } = process.cpuUsage(before);
  let allocated = v8.getHeapStatistics().used_heap_size - heap;
  for (const { beforeGC, afterGC } of collections.stop().statistics)
    allocated += beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
  return { ms: (user + system) / 1000 / pages.length, kb: allocated / 1024 / pages.length };
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

const { values: options, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: {
    pages: { type: 'string', default: '300' },
    runs: { type: 'string', default: '7' },
    work: { type: 'string', multiple: true, default: Object.keys(WORK) },
    against: { type: 'string', multiple: true, default: [] },
  },
});
if (folders.length === 0) throw new Error('Name a folder of saved pages.');
const own = path.join(import.meta.dirname, '../dist');
const builds = await Promise.all([own, ...options.against].map(loadBuild));

for (const folder of folders) {
  const pages = readPages(folder, Number(options.pages));
  const size = pages.reduce((sum, { length }) => sum + length, 0) / pages.length / 1024;
  console.log(`${folder}: ${pages.length} pages of ${size.toFixed(0)} KB on average`);
  for (const name of options.work) {
    const runs = Array.from({ length: Number(options.runs) }, () =>
      builds.map((build) => measure(WORK[name], build, pages)),
    );
    for (const [i, { dist }] of builds.entries()) {
      const [ms, kb] = ['ms', 'kb'].map((key) => median(runs.map((run) => run[i][key])));
      const figures = `${ms.toFixed(2)} CPU-ms (first run ${runs[0][i].ms.toFixed(2)}), ${kb.toFixed(0)} KB allocated`;
      console.log(`  ${name.padEnd(10)} ${figures}${i > 0 ? `, with ${dist}` : ''}`);
    }
  }
}
