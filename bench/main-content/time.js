// CPU-ms a page for the parts of `page.article()`. Usage: node bench/main-content/time.js FOLDER...
import { metadataOf } from '#workers/page/article.js';
import { articleMarkdownOf } from '#workers/page/markdown.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { pagesIn } from './pages.js';

/** These pages only warm the code up. */
const WARM_UP = 200;
const baseUrl = 'http://pages.test/';
const micros = { tree: 0, metadata: 0, body: 0 };
let count = -WARM_UP;

function timed(part, run) {
  const before = process.cpuUsage();
  const result = run();
  const { user, system } = process.cpuUsage(before);
  if (count > 0) micros[part] += user + system;
  return result;
}

for (const folder of process.argv.slice(2)) {
  for (const { html } of pagesIn(folder)) {
    count++;
    const document = timed('tree', () => parseHtml(html));
    const { title } = timed('metadata', () => metadataOf({ document, url: baseUrl, baseUrl, headers: {} }));
    timed('body', () => articleMarkdownOf(document, baseUrl, title));
  }
}
if (count <= 0)
  throw new Error(`Give folders with more than ${WARM_UP} pages in all, in the form that train.js reads.`);
for (const [part, sum] of Object.entries(micros)) console.log(`${part}: ${(sum / count / 1000).toFixed(1)}`);
