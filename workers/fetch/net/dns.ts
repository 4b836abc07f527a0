import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { LIMITS } from '../../../src/model/limits.js';
import { RecentMap } from '../recent.js';

interface Answer {
  readonly addresses: Promise<readonly string[]>;
  readonly expiresAt: number;
}

const LOOPBACK = ['127.0.0.1', '::1'];
/** Lookups under way are in here too, so that the requests to one host share one. */
const answers = new RecentMap<string, Answer>(LIMITS.dnsNames.value);

/** The addresses that a name has without asking anyone: a literal's own, and loopback for `localhost` (RFC 6761). */
export function evidentAddresses(hostname: string): readonly string[] | undefined {
  if (isIP(hostname) !== 0) return [hostname];
  return /(^|\.)localhost\.?$/.test(hostname) ? LOOPBACK : undefined;
}

/** Asks the system's resolver, so the hosts file and a VPN's names count. A failure is not remembered. */
export async function addressesOf(hostname: string): Promise<readonly string[]> {
  const evident = evidentAddresses(hostname);
  if (evident) return evident;
  const known = answers.get(hostname);
  if (known && known.expiresAt > performance.now()) return known.addresses;

  const addresses = lookup(hostname, { all: true }).then((found) => found.map(({ address }) => address));
  answers.set(hostname, { addresses, expiresAt: performance.now() + LIMITS.dnsAge.value });
  addresses.catch(() => answers.delete(hostname));
  return addresses;
}
