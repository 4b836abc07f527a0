import { isDeepStrictEqual } from 'node:util';
import { digest } from '../../model/identity.js';
import { kindOfItem } from '../../model/kinds.js';
import type { EmittedItem } from '../../model/outcome.js';
import { mask } from '../../model/secrets.js';
import type { CrawlRequest } from '../../model/request.js';
import { withoutSessionId } from '../../model/session-id.js';
import { finalUrlOf, itemsOf, type PageResult } from '../result.js';

const LONGEST_READABLE_BODY = 200;

export interface KeyedItem extends Pick<EmittedItem, 'estimates'> {
  readonly key: string;
  /** The key's digest, under which the ledger stores it. */
  readonly slot: string;
  readonly kind: string;
  readonly json: string;
}

/** The step, the final URL, and whatever else tells the request apart. */
function defaultStem(request: CrawlRequest, url: string): string {
  const { id, options, hook, parentUrl } = request;
  const { step, method, body, bodyEncoding, dedupeKey, dedupe } = options;
  let stem = `${step}${hook ? `.${hook.name}` : ''} ${method === undefined ? '' : `${method} `}${url}`;
  if (body) stem += ` ${bodyEncoding || body.length > LONGEST_READABLE_BODY ? digest(body) : body}`;
  if (dedupeKey !== undefined) stem += ` as ${dedupeKey}`;
  // Several requests may share the parent's URL too, and only the id tells those apart.
  if (dedupe === false) stem += ` via ${withoutSessionId(parentUrl ?? 'the start')} (${id})`;
  return stem;
}

export const keyItems = (result: PageResult, secrets: readonly string[]): KeyedItem[] =>
  withKeys(itemsOf(result), result.request, finalUrlOf(result), secrets);

/** `url` is the request's, after redirects. */
export function withKeys(
  items: readonly EmittedItem[],
  request: CrawlRequest,
  url: string,
  secrets: readonly string[],
): KeyedItem[] {
  let stem: string | undefined;
  return items.map((item, place) => {
    const { key: given, json, estimates } = item;
    const key = given ?? `${(stem ??= mask(defaultStem(request, url), secrets))} #${place}`;
    return { key, slot: digest(key), kind: kindOfItem(item, request.options), json, estimates };
  });
}

/** Numbers are read as their text, as two long ids may round to one. */
const parseExactly = (json: string): unknown =>
  JSON.parse(
    json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/g, (token) =>
      token.startsWith('"') ? token : `{"\\u0000":"${token}"}`,
    ),
  );

/** The order of an object's keys is no change. Texts of one length are all that can differ only by it. */
export const isSameJson = (a: string, b: string): boolean =>
  a === b || (a.length === b.length && isDeepStrictEqual(parseExactly(a), parseExactly(b)));
