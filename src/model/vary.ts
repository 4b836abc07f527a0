// `Vary` names the request headers that chose a response. What is stored of a page holds only while they stay the same.
import { digest } from './identity.js';

export interface Variant {
  /** In lower case and sorted. `*` stands for all headers. */
  readonly names: readonly string[];
  /** The digest of their values in the request. Left out where that is not known, which matches no request. */
  readonly sent?: string;
}

/** Nothing, where no header matters. `Accept-Encoding` doesn't, as bodies are compared decoded. */
export function varyNames(header: string | undefined): string[] | undefined {
  if (header === undefined || header === 'Accept-Encoding') return undefined;
  const names = new Set(header.toLowerCase().match(/[^\s,]+/g));
  names.delete('accept-encoding');
  if (names.size === 0) return undefined;
  return names.has('*') ? ['*'] : [...names].sort();
}

export function digestOfHeaders(names: readonly string[], headers: Readonly<Record<string, unknown>>): string {
  const named = names[0] === '*' ? Object.keys(headers).sort() : names;
  return digest(JSON.stringify(named.map((name) => [name, headers[name]])));
}
