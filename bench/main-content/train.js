// Trains the model that finds a page's main content, and writes its weights. It is seeded: the same pages give the same file.
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { surveyOf } from '#workers/page/main-content/survey.js';
import { withStreamedParts } from '#workers/page/markdown/streamed.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { fit } from './fit.js';
import { matchBlocks } from './labels.js';
import { pagesIn } from './pages.js';

const USAGE = `node bench/main-content/train.js [--hold-back] FOLDER...

Each folder has html/ID.html.gz, and truth.jsonl.gz with {id, url, charset, text} on each line.
Build before and after. --hold-back trains without a fifth of the sites, and lists the ids of their pages.`;
const OUTPUT = new URL('../../workers/page/main-content/weights.ts', import.meta.url);
const CREDIT = `// Written by bench/main-content/train.js. Trained on pages labelled by Zyte (article-extraction-benchmark, MIT)
// and by Murrough Foley (web-content-extraction-benchmark, CC BY 4.0).`;

const { values, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: { 'hold-back': { type: 'boolean' } },
});
if (folders.length === 0) {
  console.error(USAGE);
  process.exit(2);
}

const pages = [];
for (const folder of folders) {
  for (const { truth, html, site, lot } of pagesIn(folder)) {
    if (values['hold-back'] && (lot >>> 8) % 5 === 0) {
      console.log(truth.id);
      continue;
    }
    const sent = parseHtml(html);
    const survey = surveyOf(withStreamedParts(sent)?.document ?? sent);
    pages.push({ survey, site, lot, ...matchBlocks(survey.blocks, truth.text) });
  }
}
const fields = Object.entries(fit(pages)).map(([name, text]) => `  ${name}: \`\n${text}\`,\n`);
fs.writeFileSync(OUTPUT, `${CREDIT}\nexport const WEIGHTS = {\n${fields.join('')}};\n`);
console.error(`Trained on ${pages.length} pages.`);
