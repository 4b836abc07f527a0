// Names and namespaces as the DOM reports them. The tree keeps neither, since few selectors ask.
import type { Token } from 'parse5';
import { parse5 } from './library.js';
import { NAMESPACES, type TreeNode } from './node.js';

const XML_NAMESPACE = 'http://www.w3.org/XML/1998/namespace';
const XLINK_NAMESPACE = 'http://www.w3.org/1999/xlink';

/** With its prefix, and with the capitals that SVG and MathML have. */
export function qualifiedName({ kind, name, language }: TreeNode): string {
  if (kind === 'attribute') return attributeName(name, language);
  if (kind === 'root') return '';
  return language === 'svg' ? (parse5().foreignContent.SVG_TAG_NAMES_ADJUSTMENT_MAP.get(name) ?? name) : name;
}

export function attributeName(name: string, language: TreeNode['language']): string {
  if (language === 'html' || language === 'xml') return name;
  const { adjustTokenSVGAttrs, adjustTokenMathMLAttrs } = parse5().foreignContent;
  const attribute = { name, value: '' };
  (language === 'svg' ? adjustTokenSVGAttrs : adjustTokenMathMLAttrs)({ attrs: [attribute] } as Token.TagToken);
  return attribute.name;
}

export function localName(node: TreeNode): string {
  const name = qualifiedName(node);
  return node.language === 'html' ? name : name.slice(name.indexOf(':') + 1);
}

export function namespaceOf(node: TreeNode): string {
  const { kind, name, language } = node;
  if (kind === 'element' && language !== 'xml') return NAMESPACES[language];
  const prefix = name.slice(0, Math.max(name.indexOf(':'), 0));
  if (kind !== 'element' && (kind !== 'attribute' || !prefix || language === 'html')) return '';
  if (language !== 'xml' && prefix === 'xlink') return XLINK_NAMESPACE;
  return namespacesAt(node).get(prefix) ?? '';
}

export function declaresNamespace(attribute: string): boolean {
  return attribute === 'xmlns' || attribute.startsWith('xmlns:');
}

/** The prefixes in force at a node. The default namespace has the empty one. */
export function namespacesAt(node: TreeNode): Map<string, string> {
  const namespaces = new Map([['xml', XML_NAMESPACE]]);
  for (let element: TreeNode | null = node; element; element = element.parent) {
    const { attributes } = element;
    for (let i = 0; i < attributes.length; i += 2) {
      const prefix = attributes[i]!.slice('xmlns:'.length);
      if (declaresNamespace(attributes[i]!) && !namespaces.has(prefix)) namespaces.set(prefix, attributes[i + 1]!);
    }
  }
  return namespaces;
}
