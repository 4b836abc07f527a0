// Chromium as the reference for selectors and forms.
import { chromium } from 'playwright-core';
import { openSelection } from '#workers/page/selection.js';
import { qualifiedName } from '#workers/page/tree/names.js';
import { findProgram } from './programs.js';

/** An emulated GPU makes every click several times slower. */
export const launchChromium = () =>
  chromium.launch({ executablePath: findProgram('chromium'), args: ['--disable-gpu'] });

/** Each match as its place in document order, with the name of an attribute; a value as itself. */
export function places(selection) {
  return openSelection(selection).matches.map((match) => {
    if (typeof match === 'string') return match;
    return match.kind === 'attribute' ? `${match.parent.order}@${qualifiedName(match)}` : match.order;
  });
}

/** The same for each query in Chromium. The markup is only parsed: it loads and runs nothing. */
export function placesInChromium(tab, markup, type, { xpath = [], css = [] }) {
  return tab.evaluate(
    ([markup, type, xpath, css]) => {
      const page = new globalThis.DOMParser().parseFromString(markup, type);
      page.doctype?.remove();
      const orders = new Map();
      for (let walker = page.createTreeWalker(page), node = page; node; node = walker.nextNode()) {
        orders.set(node, orders.size);
      }
      const place = (node) => (node.ownerElement ? `${orders.get(node.ownerElement)}@${node.name}` : orders.get(node));
      const evaluate = (text) => {
        const isNodes = page.evaluate(text, page, page.documentElement).resultType > 3;
        if (!isNodes) return [page.evaluate(text, page, page.documentElement, 2).stringValue];
        const found = page.evaluate(text, page, page.documentElement, 7);
        return Array.from({ length: found.snapshotLength }, (_, i) => place(found.snapshotItem(i)));
      };
      return [...xpath.map(evaluate), ...css.map((text) => Array.from(page.querySelectorAll(text), place))];
    },
    [markup, type, xpath, css],
  );
}
