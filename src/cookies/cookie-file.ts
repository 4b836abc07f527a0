// The Netscape cookies.txt format, which browser extensions, curl and wget write.
import { UsageError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { type Cookie, isSendable } from './cookie.js';

const HTTP_ONLY = '#HttpOnly_';
const SHAPE = 'domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value, with tabs between them';

const asHeaderBytes = (text: string): string => Buffer.from(text).toString('latin1');

/** Gives the cookie, or what is wrong with the line. That never quotes it, as it holds a secret. */
function parseLine(line: string): Cookie | string {
  const httpOnly = line.startsWith(HTTP_ONLY);
  const record = httpOnly ? line.slice(HTTP_ONLY.length) : line;
  // Copying from a window turns tabs into spaces.
  const separator = record.includes('\t') ? '\t' : / +/;
  const [host = '', subdomains = '', path = '', secure = '', expiry = '', name, ...rest] = record.split(separator);
  if (name === undefined || ![subdomains, secure].every((flag) => /^(?:true|false)$/i.test(flag.trim()))) {
    return `this is no cookie. A line holds ${SHAPE}`;
  }
  const bare = host.trim().replace(/^\./, '');
  const domain = (URL.parse(`http://${bare}`) ?? URL.parse(`http://[${bare}]`))?.hostname;
  if (!domain) return 'the first field is no domain';
  const seconds = Number(expiry);
  if (!Number.isFinite(seconds)) return 'the fifth field is no expiry time. Give seconds since 1970, or 0';
  const cookie: Cookie = {
    name: asHeaderBytes(name.trim()),
    value: asHeaderBytes(rest.join(' ').trim()),
    domain,
    hostOnly: /false/i.test(subdomains),
    path: path.trim() || '/',
    secure: /true/i.test(secure),
    httpOnly,
    expires: seconds > 0 ? seconds * 1000 : undefined,
  };
  if (isSendable(cookie)) return cookie;
  return `the cookie is empty, has a control character, or is over ${LIMITS.cookieSize.value} bytes (limit cookieSize)`;
}

export function parseCookieFile(text: string, file: string): Cookie[] {
  if (text.trim() === '') throw new UsageError(`${file} is empty. Export the cookies again.`);
  if (/^\s*[[{]\s*["{]/.test(text)) {
    throw new UsageError(`${file} holds JSON. Export the cookies in the Netscape format (cookies.txt).`);
  }
  return text.split('\n').flatMap((written, index) => {
    const line = written.trimStart();
    if (line === '' || (line.startsWith('#') && !line.startsWith(HTTP_ONLY))) return [];
    const cookie = parseLine(line);
    if (typeof cookie === 'string') throw new UsageError(`${file}:${index + 1}: ${cookie}.`);
    return [cookie];
  });
}
