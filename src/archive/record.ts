// WARC 1.1 records.
import { createHash, randomUUID } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { isSecretName, MASK, mask } from '../model/secrets.js';
import { pathOf } from '../model/url-parts.js';
import { VERSION } from '../model/version.js';
import { firstMember, joinMembers, packMember, peekMember, unpackMember } from './member.js';

export interface ArchivedResponse {
  readonly url: string;
  readonly status: number;
  /** Lower-case names. */
  readonly headers: Record<string, string>;
  /** Decompressed. */
  readonly body: Buffer;
  /** Epoch milliseconds. */
  readonly date: number;
  /** Of a rendered page, as JSON: the answers that its scripts fetched. They are stored as a comment after its markup. */
  readonly fetched?: string;
}

export interface ArchivedRequest {
  /** As in the page's record. It tells requests apart that differ only in what is masked. */
  readonly id: string;
  readonly url: string;
  readonly method: string;
  /** Lower-case names. */
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array;
  /** Headers whose values are to be masked, whatever they are called. */
  readonly privateHeaders: readonly string[];
}

type Fields = Readonly<Record<string, string | number>>;

const BLANK_LINE = '\r\n\r\n';
/** They describe the bytes as they were sent, not as they are stored. */
const TRANSPORT_HEADER = /^(content-(encoding|length|md5|digest)|transfer-encoding|(repr-)?digest)$/i;
const SESSION_HEADER = /^(set-cookie2?|(proxy-)?authentication-info|authorization)$/i;
/** Besides the names that are secret everywhere. */
const CREDENTIAL_HEADER = /auth|session|signature|[cx]srf|key$/i;
const HARMLESS_HEADER = /^(accept(-\w+)?|content-type|user-agent)$/;
/** A name with what leads up to its value, and the value: in a form, in JSON, and in a multipart form. */
const BODY_FIELDS = [
  /((?:^|&)([\w%.[\]-]+)=)[^&]+/g,
  /("([\w.-]+)"\s*:\s*")(?:[^"\\]|\\.)+/g,
  /(; name="([^"\r\n]+)"\r\n\r\n)[^\r]+/g,
];

const newRecordId = (): string => `<urn:uuid:${randomUUID()}>`;

const linesOf = (fields: Fields): string =>
  Object.entries(fields)
    .map(([name, value]) => `${name}: ${String(value).replace(/[\r\n]+/g, ' ')}\r\n`)
    .join('');

/** The fields of a head, less its first line. */
function fieldsOf(head: string): Record<string, string> {
  const lines = head.split('\r\n').slice(1);
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.indexOf(':')).toLowerCase(), line.slice(line.indexOf(':') + 2)]),
  );
}

const digestOf = (...parts: Buffer[]): string =>
  `sha256:${parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex')}`;

function encodeRecord(type: string, date: number, fields: Fields, ...block: Buffer[]): Uint8Array {
  const head = linesOf({
    'WARC-Type': type,
    'WARC-Date': new Date(date).toISOString(),
    'WARC-Record-ID': newRecordId(),
    ...fields,
    'WARC-Block-Digest': digestOf(...block),
    'Content-Length': block.reduce((sum, part) => sum + part.length, 0),
  });
  return packMember(Buffer.concat([Buffer.from(`WARC/1.1\r\n${head}\r\n`), ...block, Buffer.from(BLANK_LINE)]));
}

function maskBytes(body: Buffer, secrets: readonly string[]): Buffer {
  const present = secrets.filter((secret) => body.includes(secret));
  if (present.length === 0) return body;
  // Latin-1 keeps every other byte as it is, whatever the page's charset.
  const masked = present.reduce(
    (text, secret) => text.replaceAll(Buffer.from(secret).toString('latin1'), mask(secret, [secret])),
    body.toString('latin1'),
  );
  return Buffer.from(masked, 'latin1');
}

/** Header values arrive with one byte a character. Any that hold more are stored as UTF-8. */
const asHeaderBytes = (value: string): string =>
  /[\u0100-\uffff]/.test(value) ? Buffer.from(value).toString('latin1') : value;

function maskFields(body: Buffer): Buffer {
  const maskValue = (field: string, start: string, name: string): string => (isSecretName(name) ? start + MASK : field);
  const masked = BODY_FIELDS.reduce((text, field) => text.replace(field, maskValue), body.toString('latin1'));
  return Buffer.from(masked, 'latin1');
}

function encodeRequest(
  request: ArchivedRequest,
  secrets: readonly string[],
  date: number,
  responseId: string,
): Uint8Array {
  const { id, url, method, headers, privateHeaders } = request;
  const body = maskFields(maskBytes(Buffer.from(request.body ?? ''), secrets));
  const isPrivate = (name: string): boolean =>
    isSecretName(name, privateHeaders) ? !HARMLESS_HEADER.test(name) : CREDENTIAL_HEADER.test(name);
  const kept = Object.entries({ host: new URL(url).host, ...headers })
    .filter(([name]) => !TRANSPORT_HEADER.test(name))
    .map(([name, value]): [string, string] => [name, isPrivate(name) ? MASK : asHeaderBytes(mask(value, secrets))]);
  if (request.body !== undefined) kept.push(['content-length', String(body.length)]);
  const head = `${method} ${mask(pathOf(url), secrets)} HTTP/1.1\r\n${linesOf(Object.fromEntries(kept))}\r\n`;
  const fields = {
    'WARC-Target-URI': mask(url, secrets),
    'WARC-Concurrent-To': responseId,
    'Crawld-Request-ID': id,
    'Content-Type': 'application/http; msgtype=request',
    'WARC-Payload-Digest': digestOf(body),
  };
  return encodeRecord('request', date, fields, Buffer.from(head, 'latin1'), body);
}

/** A gzipped `response` record, and after it the `request` record. They hold no cookies and no secrets. */
export function encodeResponse(
  response: ArchivedResponse,
  secrets: readonly string[],
  request?: ArchivedRequest,
): Uint8Array {
  const page = maskBytes(response.body, secrets);
  const comment = response.fetched && Buffer.from(`<!--${response.fetched.replaceAll('>', '\\u003e')}-->`);
  const body = comment ? Buffer.concat([page, comment]) : page;
  const kept = Object.entries(response.headers)
    .filter(([name]) => !TRANSPORT_HEADER.test(name) && !SESSION_HEADER.test(name))
    .map(([name, value]): [string, string] => [name, asHeaderBytes(mask(value, secrets))]);
  const statusLine = `HTTP/1.1 ${response.status} ${STATUS_CODES[response.status] ?? 'Unknown'}\r\n`;
  const head = `${statusLine}${linesOf({ ...Object.fromEntries(kept), 'content-length': body.length })}\r\n`;
  const id = newRecordId();
  const fields = {
    'WARC-Record-ID': id,
    'WARC-Target-URI': mask(response.url, secrets),
    'Content-Type': 'application/http; msgtype=response',
    'WARC-Payload-Digest': digestOf(body),
    ...(comment && { 'Crawld-Page-Length': page.length }),
  };
  const record = encodeRecord('response', response.date, fields, Buffer.from(head, 'latin1'), body);
  return request ? joinMembers(record, encodeRequest(request, secrets, response.date, id)) : record;
}

/** The gzipped record that a WARC file begins with. */
export function encodeWarcinfo(fileName: string): Uint8Array {
  const about = linesOf({
    software: `crawld/${VERSION}`,
    format: 'WARC File Format 1.1',
    description: 'Bodies are decompressed. Cookies are left out or masked, and secrets are masked.',
  });
  const fields = { 'WARC-Filename': fileName, 'Content-Type': 'application/warc-fields' };
  return encodeRecord('warcinfo', Date.now(), fields, Buffer.from(about));
}

export function decodeResponse(record: Uint8Array): ArchivedResponse {
  const bytes = unpackMember(firstMember(record));
  const warcEnd = bytes.indexOf(BLANK_LINE);
  const warc = fieldsOf(bytes.toString('utf8', 0, warcEnd));
  const block = bytes.subarray(warcEnd + BLANK_LINE.length, -BLANK_LINE.length);
  const httpEnd = block.indexOf(BLANK_LINE);
  const head = block.toString('latin1', 0, httpEnd);
  const body = block.subarray(httpEnd + BLANK_LINE.length);
  const pageLength = Number(warc['crawld-page-length'] ?? body.length);
  return {
    url: warc['warc-target-uri'] ?? '',
    status: Number(head.split(' ', 2)[1]),
    headers: fieldsOf(head),
    body: body.subarray(0, pageLength),
    ...(pageLength < body.length && { fetched: body.subarray(pageLength + '<!--'.length, -'-->'.length).toString() }),
    date: Date.parse(warc['warc-date'] ?? ''),
  };
}

/** A record's type and date, without inflating its body. A damaged record has no type. */
export function peekRecord(record: Uint8Array): { type: string | undefined; date: number } {
  const warc = fieldsOf(peekMember(record)?.toString('latin1').split(BLANK_LINE, 1)[0] ?? '');
  return { type: warc['warc-type'], date: Date.parse(warc['warc-date'] ?? '') };
}
