import { pathOf } from './url-parts.js';

/** Whether `text` as a whole fits a glob in which `*` matches any characters. Linear, so no URL can stall it. */
export function matchesGlob(glob: string, text: string): boolean {
  const [first = '', ...rest] = glob.split('*');
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const part of rest) {
    const at = text.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}

/** Matches the path and query, both as they are sent and as people read them, so `/新闻/*` works. */
export function matchesPath(glob: string, pathAndQuery: string): boolean {
  if (matchesGlob(glob, pathAndQuery)) return true;
  if (!pathAndQuery.includes('%')) return false;
  try {
    return matchesGlob(glob, decodeURI(pathAndQuery));
  } catch {
    return false;
  }
}

/** A glob that starts with a slash is about the path and query, any other about the whole URL. With none, all fit. */
export const fitsUrl = (glob: string | undefined, url: string): boolean =>
  glob === undefined || matchesPath(glob, glob.startsWith('/') ? pathOf(url) : url);
