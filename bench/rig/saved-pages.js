// Any folder of saved pages, as a sample or as a site.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Content } from '#workers/page/content.js';
import { bodySign } from '#workers/step/blocked/body.js';
import { BenchError } from './failure.js';
import { readPage } from './reference.js';
import { figure, progress } from './report.js';

/** Only addresses that end so are followed. The pages' own links are all read, and all skipped. */
const ENDING = '.saved.html';

/** An even sample of the `.html` and `.html.gz` files below a folder. */
export function readPages(folder, most) {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new BenchError(`${folder} is no folder.`);
  const files = fs.readdirSync(folder, { recursive: true }).filter((file) => /\.html?(?:\.gz)?$/.test(file));
  if (files.length === 0) throw new BenchError(`${folder} holds no .html or .html.gz file.`);
  files.sort();
  const count = Math.min(most, files.length);
  return Array.from({ length: count }, (_, i) => {
    const file = path.join(folder, files[Math.floor((i * files.length) / count)]);
    return file.endsWith('.gz') ? gunzipSync(fs.readFileSync(file)) : fs.readFileSync(file);
  });
}

function isBlockPage(bytes) {
  const [url, headers] = ['http://site.test/', { 'content-type': 'text/html; charset=utf-8' }];
  const response = { url, status: 200, headers, body: bytes };
  return bodySign({ url, options: { step: 'page' } }, response, new Content(bytes, headers, url)) !== undefined;
}

/** A site of `size` pages and their list. If the folder has fewer, each is served at several addresses. */
export function siteOfPages(scratch, folder, size) {
  const all = readPages(folder, size);
  // A saved page has lost the header that named its charset. A block page would time crawld's backing off.
  const bodies = all.filter((bytes) => isUtf8(bytes) && !isBlockPage(bytes));
  if (bodies.length === 0) throw new BenchError(`${folder} holds no page in UTF-8.`);
  progress(`reading ${figure(bodies.length)} pages with parse5`);
  const readings = bodies.map((bytes) => readPage(new TextDecoder().decode(bytes)).page);

  const root = fs.mkdtempSync(path.join(scratch, 'site-'));
  const pages = new Map();
  for (let n = 0; n < size; n++) {
    const [file, first] = [n, n % bodies.length].map((each) => path.join(root, each + ENDING));
    if (file === first) fs.writeFileSync(file, bodies[n]);
    else fs.linkSync(first, file);
    pages.set(`/${n}${ENDING}`, readings[n % bodies.length]);
  }
  const list = `<title>Saved pages</title>${[...pages.keys()].map((href, n) => `<a href="${href}">${n}</a>`).join('\n')}`;
  const start = `/list${ENDING}`;
  fs.writeFileSync(root + start, list);
  pages.set(start, readPage(list).page);

  const kb = bodies.reduce((sum, { length }) => sum + length, 0) / bodies.length / 1024;
  const leftOut =
    all.length > bodies.length ? ` ${figure(all.length - bodies.length)} more are block pages or not in UTF-8.` : '';
  const about = `${figure(bodies.length)} pages of ${figure(kb)} KB on average, at ${figure(size)} addresses.${leftOut}`;
  return { root, start, only: ENDING, charset: 'utf-8', pages, about };
}
