// Copies a page's tree into the frame, element by element, leaving behind all that could act or load.
// The frame's sandbox and policy forbid the same things again.
import type { PageTree } from './tree.js';

const LEFT_OUT = new Set(
  'head script noscript template style link meta base title source track param animate set foreignObject'.split(' '),
);
const EMPTIED = new Set('iframe frame frameset object embed video audio'.split(' '));
const KEPT_ATTRIBUTE =
  /^(id|class|lang|dir|title|alt|role|hidden|open|type|value|placeholder|checked|selected|disabled|start|span|(col|row)span|width|height|v?align|border|cell(padding|spacing)|(bg)?color|size|face|viewBox|d|points|transform|[cr]?[xy][12]?|r|fill(-rule)?|stroke[\w-]*|opacity|(data|aria)-[\w-]+)$/;

export interface Copy {
  readonly shownOf: ReadonlyMap<Element, Element>;
  readonly sourceOf: ReadonlyMap<Element, Element>;
}

export function copyInto(frame: Document, { document }: PageTree): Copy {
  const [shownOf, sourceOf] = [new Map<Element, Element>(), new Map<Element, Element>()];

  function copyOf(source: Element): Element {
    const emptied = EMPTIED.has(source.localName) || !/^[a-z][\w-]*$/i.test(source.localName);
    const shown = frame.createElementNS(source.namespaceURI, emptied ? 'span' : source.localName) as HTMLElement;
    for (const { name, value } of source.attributes) {
      if (name === 'style') shown.style.cssText = value;
      else if (KEPT_ATTRIBUTE.test(name) && name !== 'disabled') shown.setAttribute(name, value);
    }
    // It must look like a link. The frame cancels its clicks.
    if (source.matches('a[href]')) shown.setAttribute('href', 'about:srcdoc#');
    if (source.matches('a, button, input, select, textarea, summary')) shown.tabIndex = -1;
    if (source.localName === 'details') shown.setAttribute('open', '');
    shownOf.set(source, shown);
    sourceOf.set(shown, source);
    if (EMPTIED.has(source.localName)) return shown;
    for (const child of source.childNodes) {
      if (child.nodeType === Node.TEXT_NODE) shown.append(child.nodeValue!);
      else if (child instanceof Element && !LEFT_OUT.has(child.localName)) shown.append(copyOf(child));
    }
    return shown;
  }

  frame.documentElement.replaceWith(copyOf(document.documentElement));
  return { shownOf, sourceOf };
}
