import { lookup, Resolver } from 'node:dns/promises';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf } from '../../../src/model/errors.js';
import { LIMITS } from '../../../src/model/limits.js';
import { BoundedMap } from '../../../src/model/bounded-map.js';

interface Answer {
  readonly addresses: Promise<readonly string[]>;
  readonly expiresAt: number;
  found?: readonly string[];
}

/** The resolver answers SERVFAIL whatever it is asked, as a local one does when it is cut off. */
export class ResolverFailure extends Error {}

const LOOPBACK = ['127.0.0.1', '::1'];
/** Node runs this many system lookups at once, so two dead domains would hold up every other. */
const SYSTEM_LANES = 2;
const LONGEST_SYSTEM_QUEUE = 32;
/** How long IPv4 addresses wait for the IPv6 ones. */
const IPV6_GRACE_MS = 50;
/** Either the domain's name servers or this machine's resolver may be at fault. The system gives EAI_AGAIN for both. */
const AMBIGUOUS = new Set(['EAI_AGAIN', 'ETIMEOUT', 'ESERVFAIL']);
const RESOLVER_OPTIONS = { timeout: 1500, tries: 2 };

/** Lookups under way are in here too, so that the requests to one host share one. */
const answers = new BoundedMap<string, Answer>(LIMITS.dnsNames.value);
let systemLookups = 0;
let resolver: Resolver | undefined;
let rootQuery: Promise<string | undefined> | undefined;
let hostsFileNames: Set<string> | undefined;

/** The addresses that a name has without asking anyone: a literal's own, and loopback for `localhost` (RFC 6761). */
export function evidentAddresses(hostname: string): readonly string[] | undefined {
  if (isIP(hostname) !== 0) return [hostname];
  return /(^|\.)localhost\.?$/.test(hostname) ? LOOPBACK : undefined;
}

/** A failure is not remembered. */
export async function addressesOf(hostname: string): Promise<readonly string[]> {
  const evident = evidentAddresses(hostname);
  if (evident) return evident;
  const known = answers.get(hostname);
  if (known && known.expiresAt > performance.now()) return known.addresses;

  const addresses = resolve(hostname).catch(attribute);
  const answer: Answer = { addresses, expiresAt: performance.now() + LIMITS.dnsAge.value };
  answers.set(hostname, answer);
  addresses.then(
    (found) => (answer.found = found),
    () => answers.delete(hostname),
  );
  return addresses;
}

/** The answer by which this thread last connected, however old. */
export const lastAddressesOf = (hostname: string): readonly string[] | undefined => answers.get(hostname)?.found;

/** The system's resolver comes first, as it also knows the hosts file and a VPN's names. While it is busy, its name servers are asked directly. */
async function resolve(hostname: string): Promise<readonly string[]> {
  if (systemLookups < SYSTEM_LANES || isLocalName(hostname)) return askSystem(hostname);
  try {
    return await askNameServers(hostname);
  } catch (error) {
    if (systemLookups >= LONGEST_SYSTEM_QUEUE) throw error;
    return askSystem(hostname);
  }
}

/** A resolver that can answer for the root zone works, so the fault lies with the domain. */
async function attribute(error: unknown): Promise<never> {
  if (!AMBIGUOUS.has(codeOf(error) ?? '')) throw error;
  const code = await (rootQuery ??= askForRoot().finally(() => (rootQuery = undefined)));
  if (code === 'ESERVFAIL') throw new ResolverFailure('DNS fails for this name and for others (SERVFAIL)');
  const works = code === undefined || code === 'ENODATA' || code === 'ENOTFOUND';
  throw Object.assign(new Error(messageOf(error)), { code: works ? 'ESERVFAIL' : 'EAI_AGAIN' });
}

/** Gives the error's code, if any. The resolver is a new one, so that it has no cached answer. */
const askForRoot = (): Promise<string | undefined> =>
  new Resolver(RESOLVER_OPTIONS).resolveNs('.').then(() => undefined, codeOf);

async function askSystem(hostname: string): Promise<string[]> {
  systemLookups++;
  try {
    return (await lookup(hostname, { all: true })).map(({ address }) => address);
  } finally {
    systemLookups--;
  }
}

async function askNameServers(hostname: string): Promise<string[]> {
  resolver ??= new Resolver(RESOLVER_OPTIONS);
  const ipv6 = resolver.resolve6(hostname).catch((): string[] => []);
  try {
    const ipv4 = await resolver.resolve4(hostname);
    return [...ipv4, ...(await Promise.race([ipv6, sleep(IPV6_GRACE_MS, [])]))];
  } catch (error) {
    if ((await ipv6).length === 0) throw error;
    return ipv6;
  }
}

function isLocalName(hostname: string): boolean {
  try {
    hostsFileNames ??= new Set(readFileSync('/etc/hosts', 'latin1').toLowerCase().split(/\s+/));
  } catch {
    // With no way to tell, only the system's resolver is trusted.
    return true;
  }
  return !hostname.includes('.') || hostname.endsWith('.local') || hostsFileNames.has(hostname);
}
