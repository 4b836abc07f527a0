// Finds the mostStable selector for some elements, and what a selector matches.
import { textOf, type PageTree } from '../frame/tree.js';
import { positionOf, tagOf, traitsOf, type Trait } from './traits.js';

export interface Selector {
  readonly css?: string;
  readonly xpath?: string;
}

type Scope = Document | Element;

const [ANCESTORS_TRIED, CANDIDATES_TRIED, MEMBERS_COMPARED] = [8, 600, 50];
/** What a selector costs more if it also matches later elements. Positions cost more still. */
const AMBIGUITY = 3;
const POSITIONAL = 9;

/** A selector that only the engine understands matches nothing here. The preview still shows its values. */
export function matchesOf({ css, xpath }: Selector, scope: Scope): Element[] {
  try {
    if (css !== undefined) return [...scope.querySelectorAll(css.replace(/^\s*>/, ':scope >'))];
    if (xpath === undefined) return scope instanceof Element ? [scope] : [];
    const found = (scope.ownerDocument ?? scope).evaluate(xpath, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, at) => found.snapshotItem(at)).filter(
      (node) => node instanceof Element,
    );
  } catch {
    return [];
  }
}

/** From the element up, without the scope. */
export function lineOf(element: Element, scope?: Scope): Element[] {
  const line = [];
  for (let at: Element | null = element; at && at !== scope; at = at.parentElement) line.push(at);
  return line;
}

const joined = (outer: Trait, inner: Trait, direct: boolean): Trait => ({
  css: `${outer.css}${direct ? ' > ' : ' '}${inner.css}`,
  xpath: `${outer.xpath}${direct ? '/' : '//'}${inner.xpath}`,
  cost: outer.cost + inner.cost + (direct ? 0.2 : 0.1),
});

/** Selectors that match all the elements and perhaps more, mostStable first. */
function candidatesFor(elements: readonly Element[], scope: Scope, url: string): Trait[] {
  const lines = [...elements.slice(0, MEMBERS_COMPARED), elements.at(-1)!].map((element) => lineOf(element, scope));
  const [own = [], ...above] = lines[0]!
    .slice(0, ANCESTORS_TRIED + 1)
    .map((element, level) =>
      traitsOf(element, url).filter(({ css }) => lines.every((line) => line[level]?.matches(css))),
    );
  const outer = (from: number, inner: Trait[]): Trait[] =>
    above
      .slice(from)
      .flatMap((traits, level) =>
        traits.flatMap((trait) =>
          inner.flatMap((one) =>
            level === 0 ? [joined(trait, one, false), joined(trait, one, true)] : [joined(trait, one, false)],
          ),
        ),
      );
  const withParent = (above[0] ?? []).flatMap((parent) => own.map((one) => joined(parent, one, true)));
  return [...own, ...outer(0, own), ...outer(1, withParent)].sort((a, b) => a.cost - b.cost).slice(0, CANDIDATES_TRIED);
}

function byPositions(element: Element, scope: Scope): Trait {
  const top: Trait = { css: scope instanceof Element ? ':scope' : ':root', xpath: 'html', cost: POSITIONAL };
  const line = lineOf(element, scope instanceof Element ? scope : scope.documentElement);
  return line.reduceRight((outer, inner) => joined(outer, positionOf(inner), true), top);
}

const quotable = (text: string): boolean => /^[^"\u00A0]{1,40}$/.test(text);

/** A value that stands after its label is found by the label, as rows come and go. */
function byLabel(element: Element): Selector | undefined {
  const label = element.previousElementSibling;
  if (!label?.matches('dt, th') || !element.matches('dd, td') || !quotable(label.textContent.trim())) return undefined;
  return { xpath: `//${tagOf(label)}[normalize-space()="${textOf(label)}"]/following-sibling::${tagOf(element)}[1]` };
}

function mostStable(element: Element, scope: Scope, url: string, isSame: (other: Element) => boolean): Trait {
  let best = { ...byPositions(element, scope), cost: Infinity };
  for (const candidate of candidatesFor([element], scope, url)) {
    if (candidate.cost >= best.cost) break;
    const matches = matchesOf({ css: candidate.css }, scope);
    const cost = candidate.cost + (matches.every(isSame) ? 0 : AMBIGUITY);
    if (matches[0] && isSame(matches[0]) && cost < best.cost) best = { ...candidate, cost };
  }
  return best;
}

/** Its first match in the scope is the element. `xpath` is for a field outside the rows, which CSS can't reach. */
export function selectorOfOne(element: Element, scope: Scope, { url }: PageTree, as: keyof Selector = 'css'): Selector {
  if (element === scope) return {};
  const best = mostStable(element, scope, url, (other) => other === element);
  const labelled = scope instanceof Element || best.cost < 2 ? undefined : byLabel(element);
  if (labelled && matchesOf(labelled, scope)[0] === element) return labelled;
  return as === 'css' ? { css: best.css } : { xpath: `//${best.xpath}` };
}

/** Every match leads where the link does. A pager's links change places from page to page, so its text beats a position. */
export function selectorOfLink(link: Element, { document, url }: PageTree): Selector {
  const leadsThere = (other: Element): boolean => other.getAttribute('href') === link.getAttribute('href');
  const named = candidatesFor([link], document, url).find(
    ({ css, cost }) =>
      cost < 4 && /[.[]/.test(css) && matchesOf({ css }, document).every(leadsThere) && /next|more|older|\[/i.test(css),
  );
  if (named) return { css: named.css };
  const byText = { xpath: `//a[normalize-space()="${textOf(link)}"]` };
  const found = quotable(textOf(link)) ? matchesOf(byText, document) : [];
  return found.length > 0 && found.every(leadsThere) ? byText : selectorOfAll([link], { document, url });
}

/** It matches just these, if any selector does, else as few more as can be. `holding` is inside the first of them. */
export function selectorOfAll(
  elements: readonly Element[],
  { document, url }: Pick<PageTree, 'document' | 'url'>,
  holding?: Element,
): Selector {
  // A bare tag may fit this page by luck, and match anything on the next.
  const plain = candidatesFor(elements, document, url).map((one) =>
    /^\w+$/.test(one.css) ? { ...one, cost: one.cost + 2 } : one,
  );
  const inner = holding
    ? lineOf(holding, elements[0])
        .flatMap((element) => traitsOf(element, url))
        .filter(({ cost }) => cost < 4)
    : [];
  const narrowed = plain
    .slice(0, 20)
    .flatMap((outer) => inner.map((one) => ({ css: `${outer.css}:has(${one.css})`, cost: outer.cost + one.cost + 2 })));
  let best = { css: byPositions(elements[0]!, document).css, count: Infinity };
  for (const { css } of [...plain, ...narrowed].sort((a, b) => a.cost - b.cost)) {
    const matches = new Set(matchesOf({ css }, document));
    if (matches.size < best.count && elements.every((element) => matches.has(element)))
      best = { css, count: matches.size };
    if (best.count === elements.length) break;
  }
  return { css: elements.length === 1 && best.count > 1 ? byPositions(elements[0]!, document).css : best.css };
}
