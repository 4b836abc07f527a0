import type { html, Token, TreeAdapter, TreeAdapterTypeMap } from 'parse5';
import type { Draft } from './document.js';
import { parse5 } from './library.js';
import { type Language, NAMESPACES, TreeNode } from './node.js';
import { foldName, FORM_CONTROL, tagNamed } from './tags.js';

type Nodes = { [Role in keyof TreeAdapterTypeMap]: TreeNode };

/** Reads any HTML with parse5, into the draft or, as a fragment, into `container`. */
export function parseFully(source: string, draft: Draft, container?: TreeNode): void {
  const treeAdapter = adapterFor(draft, container === undefined);
  if (!container) {
    parse5().parse<Nodes>(source, { treeAdapter });
    return;
  }
  const context = new TreeNode('element', 'div');
  const fragment = parse5().parseFragment<Nodes>(context, source, { treeAdapter, scriptingEnabled: false });
  for (const child of fragment.children()) {
    child.detach();
    container.insert(child);
  }
}

function languageOf(namespace: string): Language {
  return namespace === NAMESPACES.html ? 'html' : namespace === NAMESPACES.svg ? 'svg' : 'math';
}

function flatten(attributes: Token.Attribute[]): string[] {
  const flat: string[] = [];
  for (const { prefix, name, value } of attributes) flat.push(prefix ? `${prefix}:${name}` : foldName(name), value);
  return flat;
}

function listAttributes({ attributes }: TreeNode): Token.Attribute[] {
  const list: Token.Attribute[] = [];
  for (let i = 0; i < attributes.length; i += 2) list.push({ name: attributes[i]!, value: attributes[i + 1]! });
  return list;
}

function adapterFor(draft: Draft, isWholePage: boolean): TreeAdapter<Nodes> {
  const { DOCUMENT_MODE } = parse5().html;
  const svgNames = parse5().foreignContent.SVG_TAG_NAMES_ADJUSTMENT_MAP;
  /** A page may repeat `<body …>` any number of times, each adding to the first. */
  const adopted = new Map<TreeNode, { names: Set<string>; attributes: string[] }>();
  return {
    createDocument: () => draft.root,
    createDocumentFragment: () => new TreeNode('root'),
    createCommentNode: (text) => new TreeNode('comment', '', text),
    createTextNode: (text) => new TreeNode('text', '', text),
    createElement(name, namespace, attributes) {
      draft.countElement();
      return new TreeNode('element', foldName(name), '', flatten(attributes), languageOf(namespace));
    },
    onElementCreated(element, { formElement }) {
      if (element.language !== 'html') return;
      if (element.name === 'noscript' && isWholePage) draft.noscripts.push(element);
      if (formElement && tagNamed(element.name).traits & FORM_CONTROL) draft.formOwners.set(element, formElement);
    },
    adoptAttributes(element, offered) {
      const own = adopted.get(element) ?? {
        names: new Set(listAttributes(element).map(({ name }) => name)),
        attributes: [...element.attributes],
      };
      adopted.set(element, own);
      element.attributes = own.attributes;
      for (const { name, value } of offered) {
        if (!own.names.has(name)) own.attributes.push(name, value);
        own.names.add(name);
      }
    },

    appendChild: (parent, node) => parent.insert(node),
    insertBefore: (parent, node, before) => parent.insert(node, before),
    insertText: (parent, text) => parent.insertText(text),
    insertTextBefore: (parent, text, before) => parent.insertText(text, before),
    detachNode: (node) => node.detach(),
    setTemplateContent: (template, content) => void draft.templates.set(template, content),
    getTemplateContent: (template) => draft.templates.get(template)!,
    setDocumentMode: (_document, mode) => void (draft.quirks = mode === DOCUMENT_MODE.QUIRKS),
    getDocumentMode: () => (draft.quirks ? DOCUMENT_MODE.QUIRKS : DOCUMENT_MODE.NO_QUIRKS),

    getAttrList: listAttributes,
    getChildNodes: (node) => node.children(),
    getFirstChild: (node) => node.firstChild,
    getParentNode: (node) => node.parent,
    getTagName: ({ name, language }) => (language === 'svg' ? (svgNames.get(name) ?? name) : name),
    getNamespaceURI: ({ language }) => NAMESPACES[language === 'xml' ? 'html' : language] as html.NS,
    getCommentNodeContent: (node) => node.value,
    getTextNodeContent: (node) => node.value,
    isCommentNode: (node): node is TreeNode => node.kind === 'comment',
    isElementNode: (node): node is TreeNode => node.kind === 'element',
    isTextNode: (node): node is TreeNode => node.kind === 'text',

    // No selector sees the doctype or a place in the source.
    isDocumentTypeNode: (_node): _node is TreeNode => false,
    setDocumentType() {},
    getDocumentTypeNodeName: () => '',
    getDocumentTypeNodePublicId: () => '',
    getDocumentTypeNodeSystemId: () => '',
    getNodeSourceCodeLocation: () => null,
    setNodeSourceCodeLocation() {},
    updateNodeSourceCodeLocation() {},
  };
}
