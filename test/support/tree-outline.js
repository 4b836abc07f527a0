// Trees as indented lines, so that crawld's and parse5's can be compared.
import { defaultTreeAdapter, parse, parseFragment } from 'parse5';
import { attributeName, qualifiedName } from '#workers/page/tree/names.js';

const LANGUAGES = { 'http://www.w3.org/2000/svg': 'svg', 'http://www.w3.org/1998/Math/MathML': 'math' };

export function outline(document, parent = document.root, indent = '') {
  return parent.children().flatMap((node) => {
    if (node.kind !== 'element') return `${indent}${node.kind} ${JSON.stringify(node.value)}`;
    const attributes = node.attributes.map((text, i) => (i % 2 ? text : attributeName(text, node.language)));
    const line = `${indent}${node.language} ${qualifiedName(node)} ${JSON.stringify(attributes)}`;
    return [line, ...outline(document, document.templates.get(node) ?? node, `${indent} `)];
  });
}

/** As crawld does, this reads the text of a `noscript` as a fragment. */
export function parse5Outline(html) {
  const [, body] = parse('').childNodes[0].childNodes;
  const page = parse(html);
  const treeAdapter = { ...defaultTreeAdapter, getDocumentMode: () => page.mode };
  const lines = (parent, indent, inNoscript) =>
    parent.childNodes.flatMap((node) => {
      if (node.nodeName === '#documentType') return [];
      if (!node.tagName) return `${indent}${node.nodeName.slice(1)} ${JSON.stringify(node.value ?? node.data)}`;
      const language = LANGUAGES[node.namespaceURI] ?? 'html';
      const attributes = node.attrs.flatMap(({ prefix, name, value }) => [prefix ? `${prefix}:${name}` : name, value]);
      const isText = node.tagName === 'noscript' && language === 'html' && !inNoscript;
      const content = isText
        ? parseFragment(body, node.childNodes[0]?.value ?? '', { scriptingEnabled: false, treeAdapter })
        : (node.content ?? node);
      const line = `${indent}${language} ${node.tagName} ${JSON.stringify(attributes)}`;
      return [line, ...lines(content, `${indent} `, inNoscript || isText)];
    });
  return lines(page, '', false);
}
