// Code that runs in the page. It gives the markup that a reader has seen, which can be more than the document holds:
// open shadow roots, and the rows that a list has dropped while it was scrolled.

import { AS_BUILT } from '../page/tree/as-built.js';

export interface Rows {
  /** The text of those that are shown. */
  readonly shown: string;
  readonly hasNew: boolean;
  /** Some in view are blank or alike, as placeholders are. */
  readonly seemUnfilled: boolean;
}

/** Where the page keeps its lists between calls. */
const LISTS = `window[Symbol.for('crawld.lists')]`;

const SHARED = String.raw`
  const elements = [...document.querySelectorAll('*')];
  for (const element of elements) for (const inner of element.shadowRoot?.querySelectorAll('*') ?? []) elements.push(inner);
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const scrolls = (e) => e.clientHeight >= 100 && e.scrollHeight > e.clientHeight && /auto|scroll/.test(getComputedStyle(e).overflowY);

  /** The elements whose own markup would lack something. */
  const composed = new Set();
  const compose = (element) => {
    for (let e = element; e && !composed.has(e); e = parentOf(e)) composed.add(e);
  };
  for (const e of elements) if (e.shadowRoot || (e.localName === 'slot' && e.getRootNode() !== document)) compose(e);

  // Nothing loads or runs in this document.
  const inert = document.implementation.createHTMLDocument('');
  function markupOf(node, listOf) {
    if (node.nodeType !== 1) {
      const holder = inert.createElement('div');
      holder.append(inert.importNode(node));
      return holder.innerHTML;
    }
    if (!composed.has(node)) return node.outerHTML;
    const all = (nodes) => [...nodes].map((child) => markupOf(child, listOf)).join('');
    if (node.localName === 'slot' && node.getRootNode() !== document)
      return all(node.assignedNodes().length > 0 ? node.assignedNodes() : node.childNodes);
    const children = [...(node.shadowRoot ?? node).childNodes];
    const list = listOf?.(node);
    const isRow = (child) => child.localName === list.tag;
    const first = list && Math.max(children.findIndex(isRow), 0);
    let inner = list
      ? all(children.slice(0, first)) + list.rows.map((row) => row.html).join('') + all(children.slice(first).filter((child) => !isRow(child)))
      : all(children);
    const unshown = node.shadowRoot ? all([...node.childNodes].filter((child) => !child.assignedSlot)) : '';
    if (unshown.trim()) inner += '<span hidden>' + unshown + '</span>';
    const tags = inert.importNode(node).outerHTML;
    const end = tags.lastIndexOf('</');
    return tags.slice(0, end) + inner + tags.slice(end);
  }
`;

/** Scripts can nest elements as no parser would, such as a `div` in a `p`. */
const IS_MISNESTED = String.raw`
  const IN_TABLE = { table: /^(?:caption|colgroup|col|thead|tbody|tfoot|tr)$/, tbody: /^tr$/, thead: /^tr$/, tfoot: /^tr$/, tr: /^t[dh]$/ };
  const BLOCK = /^(?:address|article|aside|blockquote|details|dialog|div|d[ldt]|fieldset|figure|figcaption|footer|form|h[1-6r]|header|li|main|menu|nav|[ou]l|p|pre|section|table)$/;
  function isMisnested(e) {
    const name = e.localName;
    if (/^(?:slot|script|style|template)$/.test(name)) return false;
    const above = [];
    for (let p = parentOf(e); p; p = parentOf(p)) if (p.localName !== 'slot') above.push(p.localName);
    if (Object.hasOwn(IN_TABLE, above[0])) return !IN_TABLE[above[0]].test(name);
    if (/^t(?:[rdh]|head|body|foot)$/.test(name) || (/^h\d$/.test(name) && /^h\d$/.test(above[0]))) return true;
    if (name === 'li' && above.find((outer) => /^(?:li|[ou]l|menu)$/.test(outer)) === 'li') return true;
    return (BLOCK.test(name) && above.includes('p')) || (/^(?:a|button|form)$/.test(name) && above.includes(name));
  }
`;

/** The page's markup, or `null` if it has more characters than `most`. */
export const readMarkup = (most: number): string => String.raw`(() => {
  ${SHARED}
  ${IS_MISNESTED}
  const lists = new Map([...(${LISTS}?.values() ?? [])].filter((list) => list.recycles).map((list) => [list.element, list]));
  for (const element of lists.keys()) compose(element);
  const { doctype, documentElement } = document;
  const html = (doctype ? new XMLSerializer().serializeToString(doctype) : '') + (documentElement ? markupOf(documentElement, (e) => lists.get(e)) : '') +
    (document.contentType === 'text/html' && elements.some(isMisnested) ? '${AS_BUILT}' : '');
  return html.length <= ${most} ? html : null;
})()`;

/** A measure of how much the page holds. */
export const MEASURE = String.raw`(() => {
  ${SHARED}
  const panels = elements.filter(scrolls).map((e) => e.scrollHeight);
  const rows = [...(${LISTS}?.values() ?? [])].filter((list) => list.recycles).map((list) => list.rows.length);
  // A click may only unhide rows, or put one element in another's place. Digits may be a clock's.
  const text = document.body?.innerText.replace(/\d/g, '');
  return [elements.length, text, document.scrollingElement?.scrollHeight, ...panels, ...rows].join();
})()`;

export const SCROLL_TO_TOP = String.raw`(() => {
  ${SHARED}
  for (const e of [document.scrollingElement, ...elements.filter(scrolls)]) e?.scrollTo({ top: 0, behavior: 'instant' });
})()`;

/**
 * Also scrolls panels, as many feeds are one. Those of a recycling list are left to `SCROLL_A_SCREEN`. Each screen on the
 * way is in view for a frame, as lazy parts wait for that, and what loads more may lie well above the end.
 */
export const SCROLL_TO_END = String.raw`(async () => {
  ${SHARED}
  const stepped = new Set();
  for (const list of ${LISTS}?.values() ?? []) {
    list.from = list.scroller.scrollTop;
    list.to = list.scroller.scrollHeight - list.scroller.clientHeight;
    if (list.recycles) stepped.add(list.scroller);
  }
  const MOST_SCREENS = 100;
  const ends = (window[Symbol.for('crawld.ends')] ??= new WeakMap());
  const scrollers = new Set([document.scrollingElement, ...elements.filter(scrolls)]);
  await Promise.all([...scrollers].filter((e) => e && !stepped.has(e)).map(async (e) => {
    const screen = e.clientHeight;
    const end = e.scrollHeight - screen;
    // The browser keeps a footer in view while rows are added above it.
    const before = ends.get(e) ?? Infinity;
    const from = Math.max(Math.min(e.scrollTop + screen, before === end ? end - 3 * screen : before - screen), 0);
    ends.set(e, end);
    for (let top = from; top < end; top += Math.max(screen, (end - from) / MOST_SCREENS)) {
      e.scrollTo({ top, behavior: 'instant' });
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    }
    e.scrollTo({ top: end, behavior: 'instant' });
  }));
  dispatchEvent(new Event('scroll'));
})()`;

/** Moves each recycling list on, so that some rows stay in view. It is false once all are where `SCROLL_TO_END` aimed. */
export const SCROLL_A_SCREEN = String.raw`(() => {
  const tops = new Map();
  for (const list of ${LISTS}?.values() ?? []) {
    if (!list.recycles || !(list.from < list.to)) continue;
    list.from = Math.min(list.from + list.scroller.clientHeight * 0.75, list.to);
    tops.set(list.scroller, list.from);
  }
  for (const [scroller, top] of tops) scroller.scrollTo({ top, behavior: 'instant' });
  return tops.size > 0;
})()`;

/**
 * Notes the rows of each list: an element with two or more children of one name. Gives what it saw as `Rows`.
 * - `jump`: a list recycles if the jump has taken rows away, and then what lay between is still to be seen.
 * - `peek` and `step`: only such lists are looked at, and a `peek` keeps nothing.
 * - `click`: rows that have made way for others like them are kept.
 */
export const noteRows = (after: 'jump' | 'peek' | 'step' | 'click'): string => String.raw`(() => {
  ${SHARED}
  const after = '${after}';
  const seen = { shown: '', hasNew: false, seemUnfilled: false };
  const lists = (${LISTS} ??= new Map());
  const byElement = new Map([...lists.values()].map((list) => [list.element, list]));
  const paths = new Map();
  function pathOf(e) {
    if (!e) return '';
    if (!paths.has(e)) [...e.parentNode.children].forEach((sibling, i) => paths.set(sibling, pathOf(parentOf(e)) + '/' + i));
    return paths.get(e);
  }
  function scrollerOf(e) {
    while (e && !scrolls(e)) e = parentOf(e);
    return e ?? document.scrollingElement;
  }
  function rowsOf({ element, tag, scroller }) {
    const origin = (scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top) - scroller.scrollTop;
    const rows = [...(element.shadowRoot ?? element).children].filter((child) => child.localName === tag).map((child) => {
      const { top, height } = child.getBoundingClientRect();
      const html = markupOf(child);
      const text = html.replace(/<[^>]*?\s(?:href|src)="([^"]*)"[^>]*>|<[^>]*>/g, '$1').trim();
      return { element: child, top: top - origin, height, html, text };
    });
    const isInView = ({ top, height }) => height > 0 && top >= scroller.scrollTop && top + height <= scroller.scrollTop + scroller.clientHeight;
    const inView = rows.filter(isInView).map(({ text }) => text);
    seen.seemUnfilled ||= new Set(inView).size < inView.length;
    // An empty one only holds the place of those that are out of view.
    return rows.filter(({ text, height }) => text && height > 0).sort((a, b) => a.top - b.top);
  }
  function hasLostRows(list, shown) {
    const texts = new Set(shown.map(({ text }) => text));
    const lost = list.rows.filter(({ text }) => !texts.has(text));
    const removed = lost.filter(({ element }) => !element.isConnected);
    const kinds = (rows) => new Set(rows.map(({ text }) => text)).size;
    // Parts that have only been filled in leave the first row where it was.
    const moved = shown[0]?.top > list.rows[0]?.top;
    // Where rows repeat, only their order shows that they are others.
    const jumped = shown[0]?.top > list.rows.at(-1)?.top && list.rows.filter(({ text }, i) => text !== shown[i]?.text).length >= Math.min(list.rows.length, 3);
    return moved ? jumped || kinds(lost) >= 3 : kinds(removed) >= 3 && shown.length > 0;
  }
  function merge(list, shown) {
    const taken = new Set();
    const take = (row, fits) => {
      const known = list.rows.findLast((other) => !taken.has(other) && fits(other));
      if (known) taken.add(Object.assign(known, row));
      return known !== undefined;
    };
    const near = (a, b, distance = a.height / 2) => Math.abs(a.top - b.top) < distance;
    let rest = shown.filter((row) => !take(row, (other) => other.text === row.text && near(row, other)));
    // Most lists keep each row at its place. There, equal rows far apart are two, and other text in one place is an update.
    const keepsPlaces = rest.length < shown.length;
    const isPinned = (row) => /sticky|fixed/.test(getComputedStyle(row.element).position);
    const reach = (row) => (keepsPlaces && !isPinned(row) ? list.scroller.clientHeight / 2 : Infinity);
    rest = rest.filter((row) => !take(row, (other) => other.text === row.text && near(row, other, reach(row))));
    if (keepsPlaces) rest = rest.filter((row) => !take(row, (other) => near(row, other, 1)));
    list.rows.push(...rest);
  }
  /** Parts of a layout differ in shape, and a list that only grows or scrolls drops nothing for good. */
  function noteReplaced(list, shown) {
    const before = list.rows.filter(({ top }) => top > -Infinity);
    const kept = list.rows.filter(({ top }) => top === -Infinity);
    const texts = new Set(shown.map(({ text }) => text));
    const lost = before.filter(({ text }) => !texts.has(text));
    const shapeOf = ({ html }) => html.match(/<[\w-]+(?: class="[a-z]*)?/gi).slice(0, 3).join();
    const shapes = new Set(shown.map(shapeOf));
    const areAlike = new Set(lost.map(shapeOf)).size <= lost.length / 2 && lost.some((row) => shapes.has(shapeOf(row)));
    const hasGrown = shown.length > before.length && !texts.has(before.at(-1)?.text);
    const isReplaced = areAlike && (lost.length >= 3 || lost.length === before.length) && !hasGrown && !(shown[0].top > before[0].top + before[0].height);
    // While the next rows load, there may be none.
    if (shown.length === 0) return;
    if (isReplaced) kept.push(...lost.map((row) => ({ ...row, top: -Infinity })));
    list.recycles ||= isReplaced;
    list.rows = [...kept.filter(({ text }) => !texts.has(text)), ...shown];
  }

  for (const element of elements) {
    const { children } = element.shadowRoot ?? element;
    if (children.length < (byElement.has(element) ? 1 : 2) || element === document.head || element instanceof SVGElement) continue;
    const replaced = lists.get(pathOf(element));
    let list = byElement.get(element) ?? (replaced?.element.isConnected ? undefined : replaced);
    if (after !== 'click' && (after === 'jump') === Boolean(list?.recycles)) continue;
    if (!list) {
      const counts = new Map();
      for (const { localName } of children) counts.set(localName, (counts.get(localName) ?? 0) + 1);
      const [tag, count] = [...counts].sort((a, b) => b[1] - a[1])[0];
      if (count < 2) continue;
      lists.set(replaced ? element : pathOf(element), (list = { tag, rows: [] }));
    }
    Object.assign(list, { element, scroller: scrollerOf(element) });
    const shown = rowsOf(list);
    if (after === 'click') noteReplaced(list, shown);
    else if (after === 'peek') {
      const known = new Set(list.rows.map(({ text }) => text));
      seen.shown += shown.map(({ text }) => text).join();
      seen.hasNew ||= shown.some(({ text }) => !known.has(text));
    } else if (list.recycles) merge(list, shown);
    else if (hasLostRows(list, shown)) list.recycles = true;
    else list.rows = shown;
  }
  return seen;
})()`;
