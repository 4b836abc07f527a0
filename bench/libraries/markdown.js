// A whole page as Markdown. The two sides write tables and code differently, so only their time is compared.
import Turndown from 'turndown';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';

const turndown = new Turndown().remove(['head', 'script', 'style']);

const SIDES = [
  { name: 'crawld', run: ({ bytes, url }) => selectDocument(parseHtml(bytes.toString()), () => url).markdown() !== '' },
  { name: 'Turndown', run: ({ bytes }) => turndown.turndown(bytes.toString()) !== '' },
];

const table = (rows) => ({ bytes: Buffer.from(`<table>${'<tr><td>green tea<td><b>12.50</b>'.repeat(rows)}`) });

export const comparisonsOn = (pages) => [
  { part: 'Markdown', inputs: pages, sides: SIDES },
  { part: 'Markdown of a table of 40,000 rows', inputs: [table(40_000)], sides: SIDES },
];
