// The user name and password that a URL carries.
import { FetchError } from '../error.js';

/** Byte for byte. A `%` that starts no escape stands for itself. */
export function unescapeBytes(text: string): Buffer {
  const bytes = Buffer.from(text).toString('latin1');
  return Buffer.from(
    bytes.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16))),
    'latin1',
  );
}

export const userinfoOf = (url: URL): Buffer => unescapeBytes(`${url.username}:${url.password}`);

export function proxyRefusal(proxy: URL): FetchError {
  const problem = proxy.username
    ? 'refused the user name and password'
    : `wants a login. Write it as ${proxy.protocol}//USER:PASSWORD@${proxy.host}`;
  return new FetchError('unreachable', `the proxy ${proxy.host} ${problem}`, { atProxy: true });
}
