// A response's status line and header fields, read as leniently as a browser reads them.
import { FetchError } from '../error.js';

export interface ResponseHead {
  readonly status: number;
  /** Names in lower case; values with one character a byte; repeats joined by ", ". `Set-Cookie` is not among them. */
  readonly headers: Record<string, string>;
  readonly setCookies: string[];
}

/** How the end of a body is found: after so many bytes, after its last chunk, or when the connection closes. */
export type Framing = number | 'chunked' | 'close';

/** Fields that are no list, so that joining repeats would garble them. The first counts. */
const SINGLE = new Set(['location', 'etag', 'last-modified', 'date', 'retry-after', 'content-disposition', 'refresh']);
const FIELD_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const STATUS_LINE = /^HTTP(?:\/?(\d+)(?:\.(\d+))?)?\S*(?:[ \t]+(\d{3}))?/i;
// eslint-disable-next-line no-control-regex
const CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/g;

export function addField({ status, headers, setCookies }: ResponseHead, name: string, value: string): void {
  if (name === 'set-cookie') setCookies.push(value);
  else if (!Object.hasOwn(headers, name)) headers[name] = value;
  else if (!SINGLE.has(name)) headers[name] += `, ${value}`;
  else if (headers[name] === '') headers[name] = value;
  else if (name === 'location' && status >= 300 && status < 400 && value !== headers[name] && value !== '')
    throw new FetchError('network', 'the redirect has Location headers that differ');
}

const isBlank = (code: number): boolean => code === 32 || code === 9;

/** `trim` would also take the byte A0, which ends many a UTF-8 character. */
function trimBlanks(text: string, from = 0): string {
  let end = text.length;
  while (from < end && isBlank(text.charCodeAt(from))) from++;
  while (end > from && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(from, end);
}

/** `text` is the head as Latin-1, from "HTTP" on. A line that is no field is passed over. */
export function parseHead(text: string): { head: ResponseHead; keepAlive: boolean } {
  const lines = text.replace(CONTROLS, ' ').split(/\r\n?|\n/);
  const [, major = '1', minor = '0', status = '200'] = STATUS_LINE.exec(lines[0]!) ?? [];
  const head: ResponseHead = { status: Number(status), headers: {}, setCookies: [] };
  for (let at = 1; at < lines.length; at++) {
    let line = lines[at]!;
    while (at + 1 < lines.length && isBlank(lines[at + 1]!.charCodeAt(0))) line += ` ${trimBlanks(lines[++at]!)}`;
    const colon = line.indexOf(':');
    if (colon < 1) continue;
    const name = line.slice(0, colon).trim().toLowerCase();
    if (FIELD_NAME.test(name)) addField(head, name, trimBlanks(line, colon + 1));
  }
  const connection = head.headers.connection ?? head.headers['proxy-connection'] ?? '';
  const persistentByDefault = major !== '1' || minor !== '0';
  return { head, keepAlive: !/close/i.test(connection) && (persistentByDefault || /keep-alive/i.test(connection)) };
}

/** A malformed `Content-Length` is ignored. Two that differ leave no way to tell a whole body from a cut one. */
export function declaredLength(headers: Readonly<Record<string, string>>): number | undefined {
  let written = headers['content-length'];
  if (written?.includes(',')) {
    const lengths = new Set(written.split(',').map((part) => part.trim()));
    if (lengths.size > 1) throw new FetchError('network', 'the response has Content-Length headers that differ');
    [written] = lengths;
  }
  return written !== undefined && /^\d{1,15}$/.test(written) ? Number(written) : undefined;
}

/** The length of a 206 that nobody asked for. Some servers send a whole file so; a part must not pass for one. */
export function wholeLength(headers: Readonly<Record<string, string>>): number {
  const range = headers['content-range'];
  const [, last, length] = /^bytes[ =]0-(\d+)\/(\d+)$/i.exec(range ?? '') ?? [];
  if (Number(last) + 1 === Number(length)) return Number(length);
  const part = range?.slice(0, 100) ?? 'no Content-Range';
  throw new FetchError('network', `the server sent only a part (status 206, ${part}), though the whole was asked for`);
}

export const hasNoBody = (status: number, method: string): boolean =>
  method === 'HEAD' || status === 204 || status === 304;

/** RFC 9112 section 6.3. */
export function framingOf({ status, headers }: ResponseHead, method: string): Framing {
  if (hasNoBody(status, method)) return 0;
  const transfer = headers['transfer-encoding'];
  if (transfer !== undefined && /chunked/i.test(transfer)) return 'chunked';
  return declaredLength(headers) ?? 'close';
}
