// What a site holds, read with parse5 and none of crawld's code. Every crawler's rows are held to it.
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse, parseFragment } from 'parse5';
import { progress } from './report.js';

const HTML = 'http://www.w3.org/1999/xhtml';

const collapsed = (text) => text.replace(/\s+/g, ' ').trim();
const attribute = (element, name) => element.attrs.find((each) => each.name === name)?.value;
const rawText = (node) => node.value ?? node.childNodes?.map(rawText).join('') ?? '';
const textOf = (element) => (element ? collapsed(rawText(element)) : '');

function elementsOf(node, found = [], inNoscript = false) {
  if (node.tagName) found.push(node);
  // parse5 leaves it as text, but to a crawler that runs no scripts it is markup.
  if (node.tagName === 'noscript' && node.namespaceURI === HTML && !inNoscript)
    node.childNodes = parseFragment(rawText(node), { scriptingEnabled: false }).childNodes;
  for (const child of node.childNodes ?? []) elementsOf(child, found, inNoscript || node.tagName === 'noscript');
  return found;
}

/** The fields are those of spiders/fields.json. */
export function readPage(html) {
  const elements = elementsOf(parse(html));
  const all = (tag, name) =>
    elements.filter((each) => each.tagName === tag && (!name || attribute(each, 'class') === name));
  const targets = (tags, name) => tags.flatMap((tag) => all(tag)).flatMap((element) => attribute(element, name) ?? []);
  const descriptions = all('meta').filter((each) => attribute(each, 'name') === 'description');
  const page = {
    title: textOf(all('title').find((each) => each.namespaceURI === HTML)),
    heading: textOf(all('h1')[0]),
    description: collapsed(descriptions.flatMap((each) => attribute(each, 'content') ?? [])[0] ?? ''),
    summary: textOf(all('div', 'block')[0]),
    members: all('a', 'member-name-link').map(textOf),
  };
  return { page, hrefs: [...targets(['a', 'area'], 'href'), ...targets(['frame', 'iframe'], 'src')] };
}

/** Reads from the disk what nginx would send. Only a folder's listing has to be fetched. */
async function htmlAt({ root }, url) {
  const file = path.join(root, decodeURIComponent(url.pathname));
  if (!fs.existsSync(file)) return undefined;
  if (url.pathname.endsWith('/')) return (await fetch(url)).text();
  return file.endsWith('.html') ? fs.readFileSync(file, 'utf8') : undefined;
}

const pathOf = (url) => url.pathname + url.search;

async function readSite(site, origin) {
  const pages = new Map();
  const targets = new Set([site.start]);
  for (const target of targets) {
    const url = new URL(origin + target);
    const html = await htmlAt(site, url);
    if (html === undefined) continue;
    const { page, hrefs } = readPage(html);
    pages.set(target, page);
    for (const href of new Set(hrefs.map((each) => each.split('#')[0]))) {
      const link = URL.parse(href, url.href);
      if (link?.origin === origin) targets.add(pathOf(link));
    }
  }
  return pages;
}

async function wholeSite(site, origin) {
  const file = path.join(site.folder, 'parse5.json');
  if (!fs.existsSync(file)) {
    progress('reading the whole site with parse5, once');
    fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify([...(await readSite(site, origin))]));
    fs.renameSync(`${file}.${process.pid}`, file);
  }
  return new Map(JSON.parse(fs.readFileSync(file, 'utf8')));
}

/** Crawlers differ in which characters they count as white space, and in how they write a missing value. */
const comparable = (value) => (Array.isArray(value) ? value.map(comparable) : collapsed(value ?? ''));

/** Gives `{pages, faultsIn(rows, fields)}`. If the crawls are `capped`, only the pages that they give are read. */
export async function referenceFor(site, origin, capped) {
  const pages = site.pages ?? (capped ? new Map() : await wholeSite(site, origin));
  async function pageAt(url) {
    if (capped && !pages.has(pathOf(url))) {
      const html = await htmlAt(site, url);
      if (html !== undefined) pages.set(pathOf(url), readPage(html).page);
    }
    return pages.get(pathOf(url));
  }
  async function faultsIn(rows, fields) {
    const faults = rows.length === 0 ? ['there are no rows'] : [];
    const given = new Set();
    for (const row of rows) {
      const url = new URL(row.url);
      const page = await pageAt(url);
      const wrong = page && fields.find((field) => !isDeepStrictEqual(comparable(row[field]), page[field]));
      if (!page) faults.push(`${pathOf(url)} is no page of the site`);
      else if (given.has(pathOf(url))) faults.push(`${pathOf(url)} is given twice`);
      else if (wrong) faults.push(`${pathOf(url)} has another ${wrong}`);
      given.add(pathOf(url));
    }
    const missing = capped ? [] : [...pages.keys()].filter((target) => !given.has(target));
    return [...faults, ...missing.map((target) => `${target} is missing`)];
  }
  return { pages: capped ? undefined : pages.size, faultsIn };
}
