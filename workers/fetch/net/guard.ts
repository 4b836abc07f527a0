// The private-address guard: which addresses a crawl may reach only with leave.
import { BlockList, isIP } from 'node:net';
import { FetchError } from '../error.js';

export type AddressClass = 'loopback' | 'private' | 'link-local' | 'reserved';

// From IANA's registries of special-purpose addresses.
// prettier-ignore
const RANGES: Readonly<Record<AddressClass, readonly string[]>> = {
  // A connection to the unspecified address reaches this machine.
  loopback: ['127.0.0.0/8', '0.0.0.0/8', '::/127'],
  private: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7', 'fec0::/10', '64:ff9b:1::/48'],
  'link-local': ['169.254.0.0/16', 'fe80::/10'],
  reserved: [
    '192.0.0.0/24', '192.0.2.0/24', '198.18.0.0/15', '198.51.100.0/24', '203.0.113.0/24', '224.0.0.0/3',
    '100::/64', '2001:2::/48', '2001:db8::/32', 'ff00::/8',
  ],
};

const familyOf = (address: string): 'ipv4' | 'ipv6' => (address.includes(':') ? 'ipv6' : 'ipv4');

/** Whether an address lies in a range such as `10.0.0.0/8`. Throws if a range is malformed. */
export function rangeTest(ranges: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [network = '', bits] = range.split('/');
    list.addSubnet(network, Number(bits), familyOf(network));
  }
  return (address) => list.check(address, familyOf(address));
}

let classes: (readonly [AddressClass, (address: string) => boolean])[] | undefined;

/** Nothing, for a public address. An IPv6 address that carries an IPv4 one is judged by that too. */
export function classOf(address: string): AddressClass | undefined {
  classes ??= Object.entries(RANGES).map(([name, ranges]) => [name as AddressClass, rangeTest(ranges)] as const);
  const bare = address.split('%')[0]!;
  if (isIP(bare) === 0) return 'reserved';
  const forms = familyOf(bare) === 'ipv6' ? [bare, ...embeddedIpv4(bare)] : [bare];
  return classes.find(([, holds]) => forms.some(holds))?.[0];
}

function groupsOf(address: string): number[] {
  // The URL parser writes a dotted tail as groups.
  const [before = [], after = []] = new URL(`http://[${address}]`).hostname
    .slice(1, -1)
    .split('::')
    .map((half) => (half === '' ? [] : half.split(':').map((group) => parseInt(group, 16))));
  return [...before, ...Array<number>(8 - before.length - after.length).fill(0), ...after];
}

function embeddedIpv4(address: string): string[] {
  const groups = groupsOf(address);
  const startsWith = (...prefix: number[]): boolean => prefix.every((group, at) => groups[at] === group);
  const dotted = (at: number, mask = 0): string =>
    [groups[at]! ^ mask, groups[at + 1]! ^ mask].flatMap((group) => [group >> 8, group & 255]).join('.');

  const found: string[] = [];
  const compatibleOrMapped = startsWith(0, 0, 0, 0, 0, 0) || startsWith(0, 0, 0, 0, 0, 0xffff);
  const translated = startsWith(0, 0, 0, 0, 0xffff, 0) || startsWith(0x64, 0xff9b, 0, 0, 0, 0);
  const isatap = (groups[4]! & ~0x0300) === 0 && groups[5] === 0x5efe;
  if (compatibleOrMapped || translated || isatap) found.push(dotted(6));
  // 6to4 names its gateway. Teredo names its server and, inverted, its client.
  if (startsWith(0x2002)) found.push(dotted(1));
  if (startsWith(0x2001, 0)) found.push(dotted(2), dotted(6, 0xffff));
  return found;
}

/** The public ones among a host's addresses. Throws if there is none. */
export function publicAddresses(host: string, addresses: readonly string[]): string[] {
  const allowed = addresses.filter((address) => classOf(address) === undefined);
  if (allowed.length > 0) return allowed;
  const address = addresses[0]!;
  throw new FetchError(
    'private',
    `${host} is at a ${classOf(address)} address (${address}). To allow it, name the host in full in hosts, or set privateHosts=true`,
  );
}
