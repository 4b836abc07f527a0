// The Encoding standard. Node's own decoders differ from it, so a library does all but UTF-8 and ASCII, loaded on need.
import { isAscii } from 'node:buffer';
import { createRequire } from 'node:module';
import type * as Encoding from '@exodus/bytes/encoding.js';
import type * as Whatwg from '@exodus/bytes/whatwg.js';

const load = createRequire(import.meta.url);
let loaded: typeof Encoding | undefined;
const library = (): typeof Encoding => (loaded ??= load('@exodus/bytes/encoding.js') as typeof Encoding);

/** The encoding that a label such as `Latin1` names, in lower case. */
export function encodingNamed(label: string | undefined): string | undefined {
  if (label === undefined) return undefined;
  if (/^utf-?8$/i.test(label)) return 'utf-8';
  if (/^(?:iso-8859-1|windows-1252|us-ascii)$/i.test(label)) return 'windows-1252';
  return library().normalizeEncoding(label) ?? undefined;
}

export function bomEncoding(bytes: Buffer): string | undefined {
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) return 'utf-8';
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  return bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : undefined;
}

/** The same text in UTF-8, with no byte order mark: the very bytes where they need no change. */
export function asUtf8(bytes: Buffer, encoding: string): Buffer {
  if (encoding === 'utf-8') return bomEncoding(bytes) === 'utf-8' ? bytes.subarray(3) : bytes;
  const keepsAscii = !/^(?:utf-16|iso-2022|replacement)/.test(encoding);
  return keepsAscii && isAscii(bytes) ? bytes : Buffer.from(decodeLegacy(bytes, encoding));
}

export const decodeLegacy = (bytes: Uint8Array, encoding: string): string =>
  library().legacyHookDecode(bytes, encoding);

/** A query as a page in this encoding sends it. */
export function encodeQuery(query: string, encoding: string): string {
  // Loading the decoders also registers the multi-byte encoders.
  library();
  return (load('@exodus/bytes/whatwg.js') as typeof Whatwg).percentEncodeAfterEncoding(encoding, query, ` "#'<>`);
}

/** Pages in UTF-16 write their URLs in UTF-8. */
export const urlEncodingOf = (encoding: string): string =>
  encoding.startsWith('utf-16') || encoding === 'replacement' ? 'utf-8' : encoding;

/** Decodes a text that comes in pieces. */
export function streamingDecoder(encoding: string): (piece: Buffer) => string {
  const builtIn = encoding === 'utf-8' || encoding === 'replacement';
  const decoder = builtIn ? new TextDecoder() : new (library().TextDecoder)(encoding);
  return (piece) => decoder.decode(piece, { stream: true });
}
