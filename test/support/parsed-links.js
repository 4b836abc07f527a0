import { parse } from 'parse5';

const HTML = 'http://www.w3.org/1999/xhtml';

/** The title, base and hrefs in the tree that parse5 builds. An href counts once, as the parser may clone an `a`. */
export function parsedLinks(html) {
  const found = { title: undefined, base: undefined, hrefs: new Set() };
  const visit = (node) => {
    const attribute = (name) => node.attrs.find((candidate) => candidate.name === name)?.value;
    const name = node.namespaceURI === HTML || node.tagName === 'a' ? node.tagName : '';
    if (name === 'a' || name === 'area') found.hrefs.add(attribute('href'));
    if (name === 'frame' || name === 'iframe') found.hrefs.add(attribute('src') || undefined);
    if (name === 'base') found.base ??= attribute('href');
    if (name === 'title') found.title ??= (node.childNodes[0]?.value.match(/[^\t\n\f\r ]+/g) ?? []).join(' ');
    node.childNodes?.forEach(visit);
  };
  visit(parse(html, { scriptingEnabled: false }));
  found.hrefs.delete(undefined);
  return found;
}
