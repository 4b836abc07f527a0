// Gives a MySQL URL's TLS options the meaning that they have for the mysql client. The driver would ignore them.
import { readFileSync } from 'node:fs';
import net from 'node:net';
import type { ConnectionOptions, SslOptions } from 'mysql2/promise';
import { UsageError } from '../../model/errors.js';
import { takeTlsMode, waysFor } from '../../model/tls-mode.js';

const DEFAULT_PORT = 3306;
const FILE_OPTIONS = { ca: /^ssl[-_]?(ca|rootcert)$/i, cert: /^ssl[-_]?cert$/i, key: /^ssl[-_]?key$/i };

function takeFiles(options: URLSearchParams): SslOptions {
  const files: Record<string, Buffer> = {};
  for (const [option, file] of [...options]) {
    const [part] = Object.entries(FILE_OPTIONS).find(([, pattern]) => pattern.test(option)) ?? [];
    if (part) {
      files[part] = readFileSync(file);
      options.delete(option);
    } else if (option !== 'ssl' && /ssl|tls/i.test(option)) {
      throw new UsageError(`There is no option ${option}. For TLS, write sslmode, ssl-ca, ssl-cert and ssl-key.`);
    }
  }
  return files;
}

/** The driver tells TLS no host if that is an IP address. Node then checks for `_host`, or else for "localhost". */
function streamToAddress({ hostname, port }: URL): ConnectionOptions {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (!net.isIP(host)) return {};
  const target = { host, port: Number(port) || DEFAULT_PORT, noDelay: true, keepAlive: true };
  return { stream: () => Object.assign(net.connect(target), { _host: host }) };
}

/** The driver's options, in the order to try them. */
export function connectionOptions(written: string): ConnectionOptions[] {
  const url = new URL(written);
  const options = url.searchParams;
  const given = takeTlsMode(options);
  const files = takeFiles(options);
  // `ssl` is the driver's own option: JSON, or the name of a list of authorities.
  const own = options.get('ssl') ?? '';
  const isOwnOn = !['', 'false', '0'].includes(own);
  const verifies = given?.startsWith('verify') ?? false;
  const isOwnAlone = isOwnOn && own !== 'true' && !verifies && Object.keys(files).length === 0;
  if (isOwnAlone && given !== 'disable') return [{ uri: url.href }];
  options.delete('ssl');

  const isOff = options.has('socketPath') || own !== '';
  const mode = given ?? (files.ca || isOwnOn ? 'verify-ca' : isOff ? 'disable' : 'prefer');
  return waysFor<ConnectionOptions>(mode, { uri: url.href }, () => {
    const ssl = { ...(own.startsWith('{') ? (JSON.parse(own) as SslOptions) : {}), ...files };
    // Anyone can get a certificate from a public authority, so then the name is checked too.
    const verifyIdentity = mode === 'verify-full' || (mode === 'verify-ca' && !ssl.ca);
    const rejectUnauthorized = mode.startsWith('verify') || (mode === 'require' && ssl.ca !== undefined);
    return {
      uri: url.href,
      ssl: { ...ssl, rejectUnauthorized, verifyIdentity },
      ...(verifyIdentity && !options.has('socketPath') && streamToAddress(url)),
    };
  });
}
