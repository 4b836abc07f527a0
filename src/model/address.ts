// Addresses to listen on. `option` names where the address was given, for messages.
import { codeOf, messageOf, OperationError, UsageError } from './errors.js';

/** `HOST:PORT`, with an IPv6 address in brackets. A port alone means loopback. */
export function parseAddress(written: string, option: string): { host: string; port: number } {
  const [, bracketed, plain, digits] = /^(?:(?:\[([\da-f:.]+)\]|([^\s:/[\]]*)):)?(\d{1,5})$/i.exec(written) ?? [];
  const port = Number(digits);
  if (port >= 1 && port <= 65_535) return { host: bracketed ?? (plain || '127.0.0.1'), port };
  throw new UsageError(`${option} takes HOST:PORT, such as 127.0.0.1:9470, and not ${JSON.stringify(written)}.`);
}

const CAUSES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'another program listens there',
  EADDRNOTAVAIL: 'this machine has no such address',
  EACCES: 'this user may not use that port',
  ENOTFOUND: 'that name is unknown',
};

export function explainListenError(error: unknown, written: string, option: string): OperationError {
  const cause = CAUSES[codeOf(error) ?? ''] ?? messageOf(error);
  return new OperationError(`Can't listen on ${written}: ${cause}. Give ${option} another address.`);
}
