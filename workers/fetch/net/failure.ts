// Says why no connection was made, and whether the fault seems to lie with the host or with this machine.
import { codeOf, messageOf } from '../../../src/model/errors.js';
import type { ErrorFlags } from '../../../src/model/outcome.js';
import { FetchError } from '../error.js';
import { ResolverFailure } from './dns.js';

const AT_HOST: Readonly<Record<string, string>> = {
  ENOTFOUND: 'its name is not in DNS',
  ENODATA: 'its name has no address in DNS',
  ESERVFAIL: 'its name servers fail',
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was reset',
  EHOSTUNREACH: 'there is no route to it',
  ETIMEDOUT: 'it does not answer',
};

const AT_HOME: Readonly<Record<string, string>> = {
  EAI_AGAIN: 'DNS does not answer',
  ETIMEOUT: 'DNS does not answer',
  ENETDOWN: 'the network is down',
  ENETUNREACH: 'the network is unreachable',
  EADDRNOTAVAIL: 'this machine has no address or port to connect from',
  EMFILE: 'the process has too many open files. Lower concurrency, or raise ulimit -n',
  ENFILE: 'the system has too many open files',
  ENOBUFS: 'the system is out of network buffers',
};

/** Many machines have no IPv6, so the lack of a route there says nothing about their network. */
function lacksIpv6(error: unknown): boolean {
  const { address } = error as { address?: string };
  return Boolean(address?.includes(':')) && /^(ENETUNREACH|EADDRNOTAVAIL|EAFNOSUPPORT)$/.test(codeOf(error) ?? '');
}

/** `peer` names what was dialled: the host, or its proxy. */
export function connectFailure(error: unknown, peer: string, flags?: ErrorFlags): FetchError {
  if (error instanceof FetchError) return error;
  if (error instanceof ResolverFailure)
    return new FetchError('offline', `can't connect to ${peer}: ${error.message}`, { resolverFails: true });
  const errors: unknown[] = error instanceof AggregateError ? error.errors : [error];
  const telling = errors.find((each) => !lacksIpv6(each));
  const code = codeOf(telling) ?? '';
  const cause =
    telling === undefined
      ? 'it has only IPv6 addresses, which this machine has no route to'
      : (AT_HOME[code] ?? AT_HOST[code] ?? messageOf(telling));
  const message = `can't connect to ${peer}: ${cause}${code && ` (${code})`}`;
  return new FetchError(code in AT_HOME ? 'offline' : 'unreachable', message, flags);
}
