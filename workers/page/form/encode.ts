// The three encodings of a form's entries, in any charset that a page can have.
import { createHash } from 'node:crypto';
import { lazyLibrary } from '../tree/library.js';
import type { Entry } from './controls.js';

const encodings = lazyLibrary<typeof import('@exodus/bytes/encoding.js')>('@exodus/bytes/encoding.js');
const whatwg = lazyLibrary<typeof import('@exodus/bytes/whatwg.js')>('@exodus/bytes/whatwg.js');

const RESERVED_IN_FORMS = ' !"#$%&\'()+,/:;<=>?@[\\]^`{|}~';

/** The first charset that `accept-charset` names, else the page's. Forms are never sent as UTF-16. */
export function formCharset(accepted: string | undefined, pageCharset: string): string {
  const labels = [...(accepted?.split(/[\s,]+/) ?? []), pageCharset];
  const name = labels.map((label) => encodings().labelToName(label)).find(Boolean) ?? 'UTF-8';
  return /^(utf-16|replacement)/i.test(name) ? 'UTF-8' : name;
}

export function encodeQuery(entries: readonly Entry[], charset: string): string {
  const encode = (text: string): string =>
    whatwg().percentEncodeAfterEncoding(charset, crlf(text), RESERVED_IN_FORMS, true);
  return entries.map(({ name, value }) => `${encode(name)}=${encode(value)}`).join('&');
}

export function encodeBody(
  entries: readonly Entry[],
  enctype: string | undefined,
  charset: string,
): { contentType: string; body: string | Uint8Array } {
  if (enctype === 'multipart/form-data') return encodeMultipart(entries, charset);
  if (enctype !== 'text/plain') {
    return { contentType: 'application/x-www-form-urlencoded', body: encodeQuery(entries, charset) };
  }
  const lines = entries.map(({ name, value }) => `${crlf(name)}=${crlf(value)}\r\n`);
  return { contentType: enctype, body: inCharset(lines.join(''), charset) };
}

function encodeMultipart(
  entries: readonly Entry[],
  charset: string,
): { contentType: string; body: string | Uint8Array } {
  // Not random: the body is part of a request's identity, so the same form must give the same bytes.
  const boundary = `----crawld${createHash('sha256').update(JSON.stringify(entries)).digest('hex').slice(0, 32)}`;
  const parts = entries.map(({ name, value, isFile }) => {
    const quoted = crlf(name).replace(/["\r\n]/g, encodeURIComponent);
    const file = isFile ? '; filename=""\r\nContent-Type: application/octet-stream' : '';
    return `--${boundary}\r\nContent-Disposition: form-data; name="${quoted}"${file}\r\n\r\n${crlf(value)}\r\n`;
  });
  const body = inCharset(`${parts.join('')}--${boundary}--\r\n`, charset);
  return { contentType: `multipart/form-data; boundary=${boundary}`, body };
}

function crlf(text: string): string {
  return text.replace(/\r\n?|\n/g, '\r\n');
}

/** Goes by way of percent-encoding, which writes a character that the charset lacks as `&#N;`, as browsers do. */
function inCharset(text: string, charset: string): string | Uint8Array {
  if (charset === 'UTF-8') return text;
  const escaped = whatwg().percentEncodeAfterEncoding(charset, text, '%');
  const bytes = escaped.replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return new Uint8Array(Buffer.from(bytes, 'latin1'));
}
