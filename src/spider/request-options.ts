// Checks the options of `follow`, `next`, `submit`, `download` and start entries, and turns them into plain data.
import { isUtf8 } from 'node:buffer';
import { isDate } from 'node:util/types';
import type { JsonObject } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { LinkOptions, RenderOptions } from '../model/request.js';
import { duration, headers, proxyUrl, timeLimit } from '../model/setting-types.js';
import { jsonBodyText, jsonObjectText } from './json-text.js';
import { Mistake } from './mistake.js';
import {
  fieldsOf,
  flag,
  listOf,
  recordOf,
  refuse,
  scalar,
  text,
  wholeNumber,
  type Fields,
  type Reader,
} from './shapes.js';

/** A request's options before its step is chosen. */
export interface ResolvedOptions {
  readonly options: Partial<LinkOptions>;
  /** From `form` with GET: to be added to the URL's query. */
  readonly query?: string;
}

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export const mediaTypes: Reader<string[]> = listOf((given) =>
  typeof given === 'string' && /^[\w*.+-]+(\/[\w*.+-]+)?$/.test(given)
    ? given.toLowerCase()
    : refuse(given, 'a media type, such as text/html or image/*, or a file ending, such as pdf'),
);

export const RENDER_OPTIONS = {
  waitFor: text,
  scroll: wholeNumber(0, 10_000),
  click: text,
  times: wholeNumber(1, 10_000),
  screenshot: flag,
};
export const FILTER_OPTIONS = { types: mediaTypes, minBytes: wholeNumber(0, Number.MAX_SAFE_INTEGER) };

export function withClick<Options extends RenderOptions>(options: Options): Options {
  if (options.times !== undefined && options.click === undefined) throw new Mistake('times needs click', ['times']);
  return options;
}

const renderOptions = fieldsOf('option', RENDER_OPTIONS);
const scalars = recordOf(scalar);
const formValues = recordOf((given) =>
  given === null ? [] : Array.isArray(given) ? listOf(scalar)(given) : [scalar(given)],
);

/** By its tag, as naming the global `Headers` would load all of `fetch`. */
const plainHeaders = (given: unknown): unknown =>
  Object.prototype.toString.call(given) === '[object Headers]' ? Object.fromEntries(given as Headers) : given;

function method(given: unknown): string {
  const name = typeof given === 'string' ? given.toUpperCase() : '';
  return TOKEN.test(name) && name !== 'CONNECT' ? name : refuse(given, 'an HTTP method, such as POST');
}

const priority = (given: unknown): number =>
  typeof given === 'number' && Math.abs(given) <= Number.MAX_SAFE_INTEGER ? given : refuse(given, 'a number');

function cookies(given: unknown): Record<string, string> | false | undefined {
  if (typeof given === 'boolean') return given ? undefined : false;
  const pairs = scalars(given);
  for (const [name, value] of Object.entries(pairs)) {
    if (!TOKEN.test(name) || !/^[\x20-\x3a\x3c-\x7e]*$/.test(value))
      throw new Mistake('a cookie has a one-word name and an ASCII value with no ";". Use encodeURIComponent', [name]);
  }
  return pairs;
}

function form(given: unknown): string {
  if (given instanceof URLSearchParams) return given.toString();
  const pairs = Object.entries(formValues(given)).flatMap(([name, values]) =>
    values.map((value): [string, string] => [name, value]),
  );
  return new URLSearchParams(pairs).toString();
}

function date(given: unknown): string | Date {
  if (typeof given === 'number') return new Date(given);
  return typeof given === 'string' || isDate(given) ? given : refuse(given, 'text, a Date or milliseconds');
}

/** Empty text is what a selector gives once it has stopped matching. As a version it would freeze the page. */
function version(given: unknown): string | undefined {
  if (isDate(given)) return given.toJSON() ?? undefined;
  return (Number.isNaN(given) ? '' : scalar(given).trim()) || undefined;
}

const BODY_OPTIONS = {
  method,
  body: (given: unknown) =>
    typeof given === 'string' || given instanceof Uint8Array
      ? given
      : refuse(given, 'text or bytes (for an object, use json or form)'),
  form,
  json: jsonBodyText,
};

const STEP_OPTIONS = {
  step: text,
  data: (given: unknown) => JSON.parse(jsonObjectText(given)) as JsonObject,
  render: (given: unknown) =>
    given === false || given === 'auto' ? given : withClick(renderOptions(given === true ? {} : given)),
};

const FETCH_OPTIONS = {
  priority,
  headers: (given: unknown) => headers.parse(scalars(plainHeaders(given))),
  cookies,
  timeout: (given: unknown) => timeLimit.parse(given),
  connectTimeout: (given: unknown) => timeLimit.parse(given),
  retries: wholeNumber(0, 100),
  retryPause: (given: unknown) => duration.parse(given),
  redirects: wholeNumber(0, 100),
  proxy: (given: unknown) => proxyUrl.parse(given),
  label: text,
  version,
  dedupeKey: scalar,
  dedupe: flag,
  action: (given: unknown) => flag(given) || undefined,
};

const LISTING_OPTIONS = {
  newest: date,
  oldest: date,
  earliest: date,
  overlap: (given: unknown) => duration.parse(given),
  fullEvery: (given: unknown) => duration.parse(given),
  ahead: wholeNumber(1, LIMITS.pagesAhead.value),
};

const REQUEST_OPTIONS = { ...STEP_OPTIONS, ...BODY_OPTIONS, ...FETCH_OPTIONS };

export const readFollowOptions = fieldsOf('option', REQUEST_OPTIONS);
export const readNextOptions = fieldsOf('option', { ...REQUEST_OPTIONS, ...LISTING_OPTIONS });
export const readSubmitOptions = fieldsOf('option', { ...STEP_OPTIONS, ...FETCH_OPTIONS });
export const readDownloadOptions = fieldsOf('option', {
  data: STEP_OPTIONS.data,
  ...BODY_OPTIONS,
  ...FETCH_OPTIONS,
  ...FILTER_OPTIONS,
});

function storedBody(body: string | Uint8Array): Pick<LinkOptions, 'body' | 'bodyEncoding'> {
  if (typeof body === 'string') return { body };
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  return isUtf8(bytes) ? { body: bytes.toString() } : { body: bytes.toString('base64'), bodyEncoding: 'base64' };
}

export function resolveOptions({
  method,
  body,
  form,
  json,
  dedupe,
  ...rest
}: Fields<typeof REQUEST_OPTIONS>): ResolvedOptions {
  if (dedupe === false && rest.dedupeKey !== undefined) throw new Mistake('give dedupeKey or dedupe: false, not both');
  const options: Partial<LinkOptions> = dedupe === false ? { ...rest, dedupe } : rest;
  const [content, another] = [body, form, json].filter((given) => given !== undefined);
  if (another !== undefined) throw new Mistake('give only one of body, form and json');

  const verb = method ?? (content === undefined ? 'GET' : 'POST');
  const withMethod = verb === 'GET' ? options : { ...options, method: verb };
  if (content === undefined) return { options: withMethod };
  if (verb === 'GET' || verb === 'HEAD') {
    if (form !== undefined) return { options: withMethod, query: form };
    throw new Mistake(`a ${verb} request has no body. Use POST, or form for a query`);
  }
  const type =
    form !== undefined ? 'application/x-www-form-urlencoded' : json !== undefined ? 'application/json' : undefined;
  const typed = type && { headers: { 'content-type': type, ...options.headers } };
  return { options: { ...withMethod, ...storedBody(content), ...typed } };
}
