// The link scanner, the tree parser and the XPath evaluator.
import fs from 'node:fs';
import { parseDocument, Tokenizer } from 'htmlparser2';
import { parse } from 'parse5';
import xpath from 'xpath';
import { LinkScan } from '#workers/page/scan/links.js';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { parsedLinks } from '../../test/support/parsed-links.js';
import { referenceTree } from '../../test/support/tree-dom.js';

const FIELDS = Object.values(
  JSON.parse(fs.readFileSync(new URL('../spiders/fields.json', import.meta.url), 'utf8')).javadoc,
);
const LINK_ATTRIBUTES = new Map(Object.entries({ a: 'href', area: 'href', frame: 'src', iframe: 'src' }));
const UNUSED_EVENTS =
  'oncdata oncomment ondeclaration onend onopentagend onprocessinginstruction onselfclosingtag'.split(' ');
const IGNORING = Object.fromEntries(UNUSED_EVENTS.map((event) => [event, () => {}]));

const textOf = ({ bytes }) => bytes.toString();

/** The library's fastest layer, with no stack of elements. It is spared the links' text, which crawld also reads. */
function tokenizedLinks(html) {
  const hrefs = [];
  let title, wanted, value;
  let inTitle = false;
  const addText = (text) => (title += text);
  const tokenizer = new Tokenizer(
    {},
    {
      ...IGNORING,
      onopentagname(start, end) {
        const name = html.slice(start, end).toLowerCase();
        wanted = LINK_ATTRIBUTES.get(name);
        inTitle = name === 'title' && title === undefined;
        if (inTitle) title = '';
      },
      onclosetag: () => (inTitle = false),
      onattribname: (start, end) =>
        (value = wanted && html.slice(start, end).toLowerCase() === wanted ? '' : undefined),
      onattribdata: (start, end) => value !== undefined && (value += html.slice(start, end)),
      onattribentity: (code) => value !== undefined && (value += String.fromCodePoint(code)),
      onattribend: () => value !== undefined && hrefs.push(value),
      ontext: (start, end) => inTitle && addText(html.slice(start, end)),
      ontextentity: (code) => inTitle && addText(String.fromCodePoint(code)),
    },
  );
  tokenizer.write(html);
  tokenizer.end();
  return { title: title?.replace(/[\t\n\f\r ]+/g, ' ').replace(/^ | $/g, ''), hrefs };
}

const titleAndHrefs = ({ title, hrefs }) => ({ title, hrefs: new Set(hrefs) });

const LINK_SIDES = [
  {
    name: 'crawld',
    run: ({ bytes }) => new LinkScan(bytes, false, false),
    view: ({ title, links }) => titleAndHrefs({ title, hrefs: links.map(({ href }) => href) }),
  },
  { name: 'htmlparser2', run: (page) => tokenizedLinks(textOf(page)), view: titleAndHrefs },
  { name: 'parse5', run: (page) => parsedLinks(textOf(page)), view: titleAndHrefs },
];

/** Elements and text as nested arrays. The parsers read a `noscript` in different ways, all of which are allowed. */
function outline(parent, childrenOf, read) {
  return childrenOf(parent).flatMap((node) => {
    const { name, attributes, text } = read(node);
    if (name === undefined) return text?.trim() || [];
    const children = name === 'noscript' ? [] : outline(node, childrenOf, read);
    return [[name.toLowerCase(), attributes, children]];
  });
}

const TREE_SIDES = [
  {
    name: 'crawld',
    run: ({ bytes }) => parseHtml(bytes),
    view: ({ root }) =>
      outline(
        root,
        (node) => node.children(),
        ({ kind, name, attributes, value }) =>
          kind === 'element'
            ? { name, attributes: attributes.filter((_, i) => i % 2) }
            : { text: kind === 'text' ? value : '' },
      ),
  },
  {
    name: 'htmlparser2',
    // It leaves out the elements that HTML implies, such as `tbody`.
    mayDiffer: true,
    run: (page) => parseDocument(textOf(page)),
    view: (root) =>
      outline(
        root,
        (node) => node.children,
        ({ type, name, attribs, data }) =>
          attribs ? { name, attributes: Object.values(attribs) } : { text: type === 'text' ? data : '' },
      ),
  },
  {
    name: 'parse5',
    run: (page) => parse(textOf(page)),
    view: (root) =>
      outline(
        root,
        (node) => node.childNodes,
        ({ tagName, attrs, value }) => ({ name: tagName, attributes: attrs?.map((each) => each.value), text: value }),
      ),
  },
];

const PARSED_FIELDS = FIELDS.map((field) => xpath.parse(field));

function packageTexts(parsed, node) {
  const found = parsed.evaluate({ node, isHtml: true });
  return found.toArray().map((match) => found.stringForNode(match).replace(/\s+/g, ' ').trim());
}

// Each pass gets new trees, so that crawld's indexes are built within the time.
const XPATH_SIDES = [
  {
    name: 'crawld',
    prepare: (page) => selectDocument(parseHtml(page.bytes)),
    run: (page) => FIELDS.map((field) => page.xpath(field).texts()),
  },
  {
    name: 'xpath',
    prepare: (page) => referenceTree(textOf(page)),
    run: (root) => PARSED_FIELDS.map((parsed) => packageTexts(parsed, root)),
  },
];

export const comparisonsOn = (pages) => [
  { part: 'Links and title', inputs: pages, sides: LINK_SIDES },
  { part: 'The tree', inputs: pages, sides: TREE_SIDES },
  { part: 'Three XPath fields', inputs: pages.filter(({ site }) => site === 'jdk'), sides: XPATH_SIDES },
];
