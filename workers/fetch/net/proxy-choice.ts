// The proxy that the environment names, for a request that neither a setting nor its spider gives one.
import { isIP } from 'node:net';
import { proxyUrl } from '../../../src/model/setting-types.js';
import { FetchError } from '../error.js';
import { rangeTest } from './guard.js';

type Environment = Readonly<Record<string, string | undefined>>;
type Choice = (origin: string) => string | undefined;
type Exemption = (hostname: string, port: string) => boolean;

let fromProcess: Choice | undefined;

export const proxyFromEnvironment: Choice = (origin) => (fromProcess ??= proxyChoice(process.env))(origin);

export function proxyChoice(environment: Environment): Choice {
  const plain = proxyIn(environment, 'http_proxy') ?? proxyIn(environment, 'all_proxy');
  const secure = proxyIn(environment, 'https_proxy') ?? proxyIn(environment, 'all_proxy') ?? plain;
  const entries = (environment.no_proxy || environment.NO_PROXY || '').toLowerCase().split(/[\s,]+/);
  const exemptions = entries.filter(Boolean).map(exemptionOf);
  return (origin) => {
    const isSecure = origin.startsWith('https');
    const proxy = isSecure ? secure : plain;
    if (proxy === undefined) return undefined;
    const { hostname, port } = new URL(origin);
    const bare = hostname.replace(/^\[|[\].]$/g, '');
    return exemptions.some((fits) => fits(bare, port || (isSecure ? '443' : '80'))) ? undefined : proxy;
  };
}

function proxyIn(environment: Environment, lowerName: string): string | undefined {
  const name = [lowerName, lowerName.toUpperCase()].find((spelling) => environment[spelling]?.trim());
  try {
    return name && proxyUrl.parse(environment[name]!.trim());
  } catch {
    throw new FetchError('setup', `the environment variable ${name} is no http://, https:// or socks5:// URL`, {
      unsent: true,
    });
  }
}

/** `*`, an address, a range such as `10.0.0.0/8`, or a domain with its subdomains; a port may follow. */
function exemptionOf(entry: string): Exemption {
  if (entry === '*') return () => true;
  const [, bracketed, plain, wantedPort] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(entry) ?? [];
  const host = bracketed ?? plain ?? entry;
  const domain = host.replace(/^\*?\.|\.$/g, '');
  const fits =
    isIP(host.split('/')[0]!) === 0
      ? (hostname: string) => hostname === domain || (hostname.endsWith(`.${domain}`) && isIP(hostname) === 0)
      : addressTest(host);
  return (hostname, port) => (wantedPort ?? port) === port && fits(hostname);
}

function addressTest(written: string): (hostname: string) => boolean {
  try {
    const holds = rangeTest([written.includes('/') ? written : `${written}/${isIP(written) === 4 ? 32 : 128}`]);
    return (hostname) => isIP(hostname) !== 0 && holds(hostname);
  } catch {
    // Other programs read this variable too, and pass over what they don't understand.
    return () => false;
  }
}
