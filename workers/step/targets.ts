import { routeOf } from '../../src/model/url-parts.js';
import { describeValue, Mistake } from '../../src/spider/mistake.js';
import { isSelection, targetsOf } from '../page/selection.js';

/** Calls `take` for each URL in what was given to `follow`, `next` or `download`. */
export function forEachTarget(target: unknown, take: (href: string, anchor: string) => void): void {
  if (target === undefined || target === null || target === '') return;
  if (typeof target === 'string') return take(target, '');
  if (Array.isArray(target)) {
    for (const member of target) forEachTarget(member, take);
  } else if (isSelection(target)) {
    for (const { href, anchor } of targetsOf(target)) take(href, anchor);
  } else if (typeof target === 'object' && 'href' in target && typeof target.href === 'string') {
    take(target.href, 'anchor' in target && typeof target.anchor === 'string' ? target.anchor : '');
  } else if (typeof target === 'object' && Symbol.iterator in target) {
    for (const member of target as Iterable<unknown>) forEachTarget(member, take);
  } else {
    throw new Mistake(`expected a URL, a list or a selection, not ${describeValue(target)}`);
  }
}

/** Adds pairs to a URL's query, ahead of its fragment. */
export function withQuery(href: string, query: string | undefined): string {
  if (!query) return href;
  const [bare = ''] = href.split('#');
  return `${bare}${bare.includes('?') ? '&' : '?'}${query}${routeOf(href)}`;
}
