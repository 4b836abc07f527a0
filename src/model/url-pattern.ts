// What the URLs of one kind have in common.
import { pathOf, withoutQuery } from './url-parts.js';

const MOST_FOLDERS = 3;

/** The segment names one thing among many: it has a number, an escape or the words of a title. */
export const isIdLike = (segment: string): boolean => /\d|-.*-/.test(segment);

/** The URL's folder, with `*` for ids and for what lies deep, and its last segment with any slash after it. */
export function folderPattern(url: string): [folder: string, last: string] {
  const path = withoutQuery(pathOf(url));
  const start = path.lastIndexOf('/', path.length - 2) + 1;
  const folders = path.slice(0, start).split('/').slice(1, -1);
  const shown = folders.map((segment, i) => (i >= MOST_FOLDERS || isIdLike(segment) ? '*/' : `${segment}/`));
  return [`/${shown.join('')}`, path.slice(start)];
}
