// Session ids in URLs. A request is sent with its id, as the site may need it, but no identity, key or item holds one.

/** Whether a parameter of a name that other things have too holds a session id. */
export type IsSessionId = (name: string, value: string) => boolean;

/** Servers' own names, which nothing else has. */
const RESERVED_NAME = /^(?:jsessionid|phpsessid|aspsessionid[a-z]*|oscsid|zenid|cftoken)$/i;
/** Passes over nearly all text that has no session id, whatever its name. */
export const SESSION_HINT = /sess[\w-]{0,20}=|sid=|zenid=|cftoken=|[?&;]s=|\/\([A-Z]\(/i;

const PAIR = String.raw`([\w.-]{1,40})=([\w.,:!+%*~$=-]*)`;
const PARAMETER = new RegExp(`[?&;]${PAIR}`, 'g');
const AFTER_SEMICOLON = new RegExp(`(?<!&amp);${PAIR}`, 'g');
const BEFORE_OTHERS = new RegExp(`(?<=[?&]|&amp;)${PAIR}(?:&amp;|[&;])`, 'g');
const LAST = new RegExp(`(?:&amp;|[?&])${PAIR}`, 'g');
/** ASP.NET without cookies: `/(S(…))/`, or with further parts `/(X(1)S(…))/`. */
const ASP_SEGMENT = /\/\((?:[A-Z]\(\w{1,8}\))?(?:[ASF]\([\w-]{16,}\)){1,3}\)(?=\/)/g;

export const parametersOf = (url: string): (readonly [name: string, value: string])[] =>
  Array.from(url.matchAll(PARAMETER), ([, name, value]) => [name!, value!]);

/** All else stays exactly as it is written. The URL may be relative, or escaped for HTML. */
export function withoutSessionId(url: string, also?: string | IsSessionId): string {
  if (!SESSION_HINT.test(url)) return url;
  const isSessionId: IsSessionId = (name, value) =>
    RESERVED_NAME.test(name) ||
    (/^cfid$/i.test(name) && /cftoken=/i.test(url)) ||
    (typeof also === 'function' ? also(name, value) : name === also);
  const drop = (pair: string, name: string, value: string): string => (isSessionId(name, value) ? '' : pair);
  return url.replace(ASP_SEGMENT, '').replace(AFTER_SEMICOLON, drop).replace(BEFORE_OTHERS, drop).replace(LAST, drop);
}
