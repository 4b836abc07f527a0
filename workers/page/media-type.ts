// A response's media type, by the Fetch and MIME Sniffing standards.
import { lazyLibrary } from './tree/library.js';

export interface MediaType {
  /** In lower case, with no parameters. */
  readonly type: string;
  readonly charset?: string;
}

export type ContentKind = 'html' | 'xml' | 'json' | 'text' | 'binary';

const VALUES = /(?:[^",]|"(?:[^"\\]|\\.)*"?)+/g;
/** A browser ends the type at a blank, as in `text/html charset=utf-8`, where the standard refuses the whole value. */
const AFTER_TYPE = /^( ?[^ ;]+) [^;]*/;
/** The last so many are read. A header has room for 100,000 bad values, on which the library would spend seconds. */
const MOST_VALUES = 64;
const UNKNOWN = ['unknown/unknown', 'application/unknown'];
const SNIFFED_BYTES = 1445;

/* eslint-disable no-control-regex -- these are patterns of bytes */
const HTML_START =
  /^(?:\xef\xbb\xbf)?[\t\n\f\r ]*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|meta)[\t\n\f\r >])/i;
const BINARY_BYTE = /[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]/;
const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [HTML_START, 'text/html'],
  [/^(?:\xef\xbb\xbf)?[\t\n\f\r ]*<\?xml/, 'text/xml'],
  [/^%PDF-/, 'application/pdf'],
  [/^%!PS-Adobe-/, 'application/postscript'],
  [/^(?:\xfe\xff|\xff\xfe|\xef\xbb\xbf)/, 'text/plain'],
  [/^\x00\x00[\x01\x02]\x00/, 'image/x-icon'],
  [/^BM/, 'image/bmp'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBPVP/s, 'image/webp'],
  [/^\x89PNG\r\n\x1a\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^.{4}ftypavi[fs]/s, 'image/avif'],
  [/^FORM.{4}AIFF/s, 'audio/aiff'],
  [/^ID3/, 'audio/mpeg'],
  [/^OggS\x00/, 'application/ogg'],
  [/^MThd\x00\x00\x00\x06/, 'audio/midi'],
  [/^RIFF.{4}AVI /s, 'video/avi'],
  [/^RIFF.{4}WAVE/s, 'audio/wave'],
  [/^\x00.{3}ftyp/s, 'video/mp4'],
  [/^\x1a\x45\xdf\xa3/, 'video/webm'],
  [/^\x1f\x8b\x08/, 'application/x-gzip'],
  [/^PK\x03\x04/, 'application/zip'],
  [/^Rar!\x1a\x07/, 'application/x-rar-compressed'],
];
/* eslint-enable no-control-regex */

interface Parsed {
  readonly essence: string;
  readonly parameters: { get(name: string): string | undefined };
}

const library = lazyLibrary<{ MIMEType: { parse(value: string): Parsed | null } }>('whatwg-mimetype');

/** Runs of blanks are shortened first, as the library takes time by the square of their length. */
const parse = (value: string): Parsed | null =>
  library().MIMEType.parse(value.replace(/[\t ]+/g, ' ').replace(AFTER_TYPE, '$1'));

function extract(header: string): MediaType | undefined {
  let found: MediaType | undefined;
  for (const value of header.match(VALUES)?.slice(-MOST_VALUES) ?? []) {
    const parsed = parse(value);
    if (parsed === null || parsed.essence === '*/*') continue;
    const type = parsed.essence;
    found = { type, charset: parsed.parameters.get('charset') ?? (type === found?.type ? found.charset : undefined) };
  }
  return found && UNKNOWN.includes(found.type) ? undefined : found;
}

// A site sends the same header on page after page.
let last: { header: string; declared: MediaType | undefined } = { header: '', declared: undefined };

/** What `Content-Type` says. Of several values the last counts. Nothing where the body has to be sniffed. */
export function declaredType(header = ''): MediaType | undefined {
  if (header !== last.header) last = { header, declared: extract(header) };
  return last.declared;
}

/** The type of a body that came with none. Under `nosniff` it is never one that holds links. */
export function sniffType(bytes: Buffer, nosniff: boolean): string {
  const head = bytes.toString('latin1', 0, SNIFFED_BYTES);
  const type = SIGNATURES.slice(nosniff ? 3 : 0).find(([signature]) => signature.test(head))?.[1];
  return type ?? (BINARY_BYTE.test(head) ? 'application/octet-stream' : 'text/plain');
}

/** The types of web pages. XHTML is of the kind `xml`, but has a title and links. */
export const HTML_TYPES: readonly string[] = ['text/html', 'application/xhtml+xml'];

const PROLOG = /^(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--(?:(?!-->)[^])*-->|<!doctype (?!html)[^>[]*(?:\[[^\]]*\])?>)*/i;
const FEED_ROOT = /^<(?:rss|(?:\w+:)?feed|rdf:RDF|opml|urlset|sitemapindex)[\s>]/;
const FRAGMENT_ROOT = /^<(?:article|section|main|span|form|link|[uod]l|li|t[rd]|h\d)[\s>]/i;

/** Whether the body is a feed, or declares itself XML and has no HTML element at its root, whatever its type says. */
export function isFeedOrXml(bytes: Buffer): boolean {
  const head = bytes.toString('latin1', 0, SNIFFED_BYTES);
  const prolog = PROLOG.exec(head)![0];
  const root = head.slice(prolog.length);
  if (FEED_ROOT.test(root)) return true;
  return /<\?xml\s+version/.test(prolog) && /^<\w/.test(root) && !HTML_START.test(root) && !FRAGMENT_ROOT.test(root);
}

export function kindOf(type: string): ContentKind {
  if (type === 'text/html') return 'html';
  if (/[/+]xml$/.test(type)) return 'xml';
  if (/[/+]json$/.test(type)) return 'json';
  return /^text\/|(?:java|ecma)script$|[/-](?:ndjson|yaml)$/.test(type) ? 'text' : 'binary';
}
