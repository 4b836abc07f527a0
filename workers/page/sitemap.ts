// Sitemaps in every form that sitemaps.org allows: XML, an index, plain text, RSS and Atom, each perhaps gzipped.
import { Readable } from 'node:stream';
import { LIMITS } from '../../src/model/limits.js';
import { formatSize } from '../../src/model/units.js';
import { isGzip } from '../fetch/http/codings.js';
import { decodeStream } from '../fetch/http/decode-stream.js';
import { chooseEncoding } from './charset/choose.js';
import { streamingDecoder } from './charset/encodings.js';
import { declaredType } from './media-type.js';
import { hasSitemapName, isSitemapXml, sitemapRootIn } from './sitemap-signs.js';

export interface SitemapEntry {
  /** `sitemap`: an index lists it. */
  readonly kind: 'page' | 'sitemap';
  readonly href: string;
}

type Take = (entry: SitemapEntry) => void;
/** Is told an entry's `lastmod`, as it is written. */
type TakeDate = (href: string, date: string) => void;

interface Reader {
  write(text: string): void;
  end(): void;
}

const PIECE_BYTES = 64 * 1024;
const LONGEST_DATE = 64;

/** Where the URLs are, as paths of element names that share the prefix of the entry's parent. */
const KIND_BY_PATH = new Map<string, SitemapEntry['kind']>([
  ['urlset/url/loc', 'page'],
  ['urlset/sitemap/loc', 'sitemap'],
  ['sitemapindex/sitemap/loc', 'sitemap'],
  ['sitemapindex/url/loc', 'sitemap'],
  ['rss/channel/item/link', 'page'],
  ['rdf/item/link', 'page'],
]);

async function* unpacked(bytes: Buffer): AsyncGenerator<Buffer> {
  if (!isGzip(bytes)) {
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
    return;
  }
  const limit = LIMITS.sitemapSize.value;
  let size = 0;
  // Some servers pack a packed file again without saying so. The second pass leaves other bytes alone.
  for await (const piece of decodeStream(Readable.from(bytes), ['gzip', 'gzip'])) {
    size += piece.length;
    if (size > limit) throw new RangeError(`the sitemap unpacks to more than ${formatSize(limit)} (limit sitemapSize)`);
    yield piece;
  }
}

function textReader(take: Take): Reader {
  let unended = '';
  const read = (line: string): void => {
    if (/^\s*https?:\/\//i.test(line)) take({ kind: 'page', href: line.trim() });
  };
  return {
    write(text) {
      const lines = (unended + text).split(/[\r\n]/);
      // What is cut off here is still too long to be followed.
      unended = lines.pop()!.slice(0, LIMITS.urlLength.value + 1);
      lines.forEach(read);
    },
    end: () => read(unended),
  };
}

async function xmlReader(take: Take, takeDate?: TakeDate): Promise<Reader> {
  const { Parser } = await import('htmlparser2');
  const open: { prefix: string; path: string }[] = [];
  let text = '';
  let ended = false;
  let entry: { href?: string; date?: string } = {};
  const parser = new Parser(
    {
      onopentag(name, { href, rel = 'alternate' }) {
        if (open.length === LIMITS.nesting.value) {
          throw new RangeError(`the sitemap nests more than ${LIMITS.nesting.value} elements (limit nesting)`);
        }
        const colon = name.indexOf(':') + 1;
        const [prefix, local] = [name.slice(0, colon), name.slice(colon).toLowerCase()];
        const parent = open.at(-1);
        // An extension's `image:loc` or `atom:link` is not the entry's own.
        const isExtension = open.length > 1 && prefix !== parent!.prefix;
        const path = parent === undefined ? local : isExtension ? '' : `${parent.path}/${local}`;
        open.push({ prefix, path });
        text = '';
        if (path === 'feed/entry/link' && href && rel === 'alternate') take({ kind: 'page', href });
      },
      ontext(piece) {
        if (text.length <= LIMITS.urlLength.value) text += text === '' ? piece.trimStart() : piece;
      },
      onclosetag(_name, isImplied) {
        const path = open.pop()?.path ?? '';
        if (path === 'urlset/url/lastmod') entry.date = text.trimEnd().slice(0, LONGEST_DATE);
        else if (path === 'urlset/url') {
          if (entry.href && entry.date) takeDate?.(entry.href, entry.date);
          entry = {};
        }
        const kind = KIND_BY_PATH.get(path);
        // Where the file breaks off, half a URL would be another page.
        if (!kind || text === '' || (isImplied && ended)) return;
        const href = (entry.href = text.trimEnd());
        // Some sites list further sitemaps among their pages.
        take({ kind: hasSitemapName(href) ? 'sitemap' : kind, href });
      },
    },
    { xmlMode: true },
  );
  return {
    write: (piece) => parser.write(piece),
    end() {
      ended = true;
      parser.end();
    },
  };
}

/** Hands each entry to `take`, with no more than a piece of the text in memory. The content decides the form, not the type. */
export async function readSitemap(
  bytes: Buffer,
  contentType: string | undefined,
  take: Take,
  takeDate?: TakeDate,
): Promise<void> {
  let decode: ((piece: Buffer) => string) | undefined;
  let reader: Reader | undefined;
  for await (const piece of unpacked(bytes)) {
    // Sitemaps must be UTF-8, so there is no guessing: the first bytes hold any mark or declaration that says otherwise.
    decode ??= streamingDecoder(chooseEncoding(declarationOf(piece), declaredType(contentType)?.charset, 'text/xml'));
    let text = decode(piece);
    if (reader === undefined && text.trim() === '') continue;
    // Scripts print their warnings ahead of the XML.
    if (reader === undefined && isSitemapXml(piece)) text = text.slice(Math.max(sitemapRootIn(text), 0));
    // Many sites answer with a web page where they have no sitemap.
    if (reader === undefined && /^\s*<(?:!doctype html|html)\b/i.test(text)) return;
    reader ??= text.trimStart().startsWith('<') ? await xmlReader(take, takeDate) : textReader(take);
    reader.write(text);
  }
  reader?.end();
}

function declarationOf(head: Buffer): Buffer {
  return head.subarray(0, Math.max(8, head.subarray(0, 200).indexOf('?>')));
}
