// Code that runs in the page. It gives the markup that a reader has seen, which can be more than the document holds:
// open shadow roots, and the rows that a list has dropped while it was scrolled.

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

/** The page's markup, or `null` if it has more characters than `most`. */
export const readMarkup = (most: number): string => String.raw`(() => {
  ${SHARED}
  const lists = new Map([...(${LISTS}?.values() ?? [])].filter((list) => list.recycles).map((list) => [list.element, list]));
  for (const element of lists.keys()) compose(element);
  const { doctype, documentElement } = document;
  const html = (doctype ? new XMLSerializer().serializeToString(doctype) : '') + (documentElement ? markupOf(documentElement, (e) => lists.get(e)) : '');
  return html.length <= ${most} ? html : null;
})()`;

/** A measure of how much the page holds. */
export const MEASURE = String.raw`(() => {
  ${SHARED}
  const panels = elements.filter(scrolls).map((e) => e.scrollHeight);
  const rows = [...(${LISTS}?.values() ?? [])].filter((list) => list.recycles).map((list) => list.rows.length);
  return [elements.length, document.scrollingElement?.scrollHeight, ...panels, ...rows].join();
})()`;

/** Also scrolls panels, as many feeds are one. Those of a recycling list are left to `SCROLL_A_SCREEN`. */
export const SCROLL_TO_END = String.raw`(() => {
  ${SHARED}
  const stepped = new Set();
  for (const list of ${LISTS}?.values() ?? []) {
    list.from = list.scroller.scrollTop;
    list.to = list.scroller.scrollHeight - list.scroller.clientHeight;
    if (list.recycles) stepped.add(list.scroller);
  }
  for (const e of [document.scrollingElement, ...elements.filter(scrolls)])
    if (!stepped.has(e)) e?.scrollTo({ top: e.scrollHeight, behavior: 'instant' });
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
 * Notes the rows of each list, and gives the number of new ones. A list is an element with three or more children of one
 * name. It recycles if a jump has taken rows away, and then what lay between is still to be seen. While `stepping`, only
 * such lists are looked at.
 */
export const noteRows = (stepping: boolean): string => String.raw`(() => {
  ${SHARED}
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
    const jumped = shown[0]?.top > list.rows.at(-1)?.top && list.rows.filter(({ text }, i) => text !== shown[i]?.text).length >= 3;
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
    const changed = rest.length;
    if (keepsPlaces) rest = rest.filter((row) => !take(row, (other) => near(row, other, 1)));
    list.rows.push(...rest);
    return changed;
  }

  let added = 0;
  for (const element of elements) {
    const { children } = element.shadowRoot ?? element;
    if (children.length < 3 || element === document.head || element instanceof SVGElement) continue;
    const replaced = lists.get(pathOf(element));
    let list = byElement.get(element) ?? (replaced?.element.isConnected ? undefined : replaced);
    if (${stepping} !== Boolean(list?.recycles)) continue;
    if (!list) {
      const counts = new Map();
      for (const { localName } of children) counts.set(localName, (counts.get(localName) ?? 0) + 1);
      const [tag, count] = [...counts].sort((a, b) => b[1] - a[1])[0];
      if (count < 3) continue;
      lists.set(replaced ? element : pathOf(element), (list = { tag, rows: [] }));
    }
    Object.assign(list, { element, scroller: scrollerOf(element) });
    const shown = rowsOf(list);
    if (list.recycles) added += merge(list, shown);
    else if (hasLostRows(list, shown)) list.recycles = true;
    else list.rows = shown;
  }
  return added;
})()`;
