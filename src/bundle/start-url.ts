import { UsageError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { routeOf, withoutFragment } from '../model/url-parts.js';

/** A URL that the URL standard would write just so, which spares most lines of a long list the parser. */
const PLAIN_URL = /^https?:\/\/(?!.*(?:xn--|\/\.))(?:[a-z\d-]+\.)+[a-z]+\/[\w\-./]*(?:\?[\w\-.=&]*)?$/;
const AUTHORITY = /^(?:\/\/)?(\[[\da-f:.]+\]|[^\s/?#:@,;|"]+)(:\d+)?(?:[/?#]|$)/i;
const THIS_NETWORK = /^(?:\[.*\]|\d+\.\d+\.\d+\.\d+|(?:.*\.)?localhost)$/i;
const DOMAIN = /.\.(?:\p{L}[\p{L}\p{M}]+|xn--[\w-]+)\.?$/u;

export const hasScheme = (text: string): boolean => /^https?:[/\\]/i.test(text);

/** A URL may hold others, as in `/proxy?urls=http://a,http://b`. After a bare separator, though, a second one starts. */
function holdsSeveral(text: string): boolean {
  if (/\s(?:https?:\/\/|www\.)/i.test(text)) return true;
  return /^[,;|]/.test(
    /(?:[,;|]["']?|[^,;|"'])(?:https?:\/\/|(?<=[,;|])www\.)/i.exec(text.replace(/^\W+/, ''))?.[0] ?? '',
  );
}

/** Adds the scheme that a browser's address bar would try. Other words are no address. */
function withScheme(text: string): string | undefined {
  if (hasScheme(text)) return text;
  const [, host, port] = AUTHORITY.exec(text) ?? [];
  if (host === undefined || /\s/.test(text)) return undefined;
  const local = THIS_NETWORK.test(host);
  if (!local && port === undefined && !DOMAIN.test(host)) return undefined;
  const secure = port === undefined ? !local : /^:8?443$/.test(port);
  return `${secure ? 'https' : 'http'}://${text.replace(/^\/\//, '')}`;
}

/** The http(s) URL that a person means by `text`, with no fragment but an app's route. */
export function startUrlOf(text: string): string | undefined {
  if (text.length > LIMITS.urlLength.value) return undefined;
  if (PLAIN_URL.test(text)) return text;
  const bare = text.replace(/[\u200b\ufeff]/g, '').trim();
  const written = withScheme(/^(?:<.*>|".*"|'.*'|“.*”)$/.test(bare) ? bare.slice(1, -1).trim() : bare);
  // U+FFFD stands for bytes that were no UTF-8.
  if (written === undefined || written.includes('\ufffd') || holdsSeveral(written)) return undefined;
  const url = URL.parse(written)?.href;
  return url && withoutFragment(url) + routeOf(url);
}

/** Why `startUrlOf` gave nothing. */
export function whyNoUrl(text: string): string {
  const shown = JSON.stringify(text.replace(/\/\/[^/@]*@/, '//***@').slice(0, 100));
  const limit = LIMITS.urlLength.value;
  if (text.length > limit) return `${shown}… has more than ${limit} characters (limit urlLength).`;
  if (/[\ufffd\0]/.test(text)) return `${shown} is not UTF-8 text. Save the file as UTF-8.`;
  if (holdsSeveral(text))
    return `${shown} holds more than a URL. Give each URL alone. If it is one URL, write its comma as %2C.`;
  return `${shown} is not an http or https URL, such as https://example.com/page.`;
}

export function parseStartUrl(text: string): string {
  const url = startUrlOf(text);
  if (url === undefined) throw new UsageError(whyNoUrl(text));
  return url;
}
