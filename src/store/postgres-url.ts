// Reads a PostgreSQL URL as psql does, where the driver would read it in another way.
import { existsSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { codeOf } from '../model/errors.js';
import { takeTlsMode, waysFor } from '../model/tls-mode.js';

const BEFORE_EMPTY_HOST = /^[a-z]+:\/\/([^/?#]*@)?(?=(:\d+)?([/?]|$))/i;
/** With no `sslmode`, any of these has the driver use TLS by its own rules. */
const DRIVER_TLS_OPTIONS = ['ssl', 'sslcert', 'sslkey', 'sslrootcert', 'sslnegotiation'];

/** Unlike `URL.parse`, it takes a user or a port with no host, as in `postgres://me@/shop?host=/run/postgresql`. */
export function parsePostgresUrl(written: string): URL | null {
  const whole = URL.parse(written);
  const url = whole ?? URL.parse(written.replace(BEFORE_EMPTY_HOST, '$&localhost'));
  if (!url) return null;
  const options = url.searchParams;
  if (!whole) {
    url.hostname = encodeURIComponent(options.get('host') || process.env.PGHOST || 'localhost');
    options.delete('host');
  }
  if (options.has('dbname')) {
    url.pathname = `/${encodeURI(options.get('dbname')!)}`;
    options.delete('dbname');
  }
  return url;
}

function defaultAuthority(): string | undefined {
  const file = path.join(os.homedir(), '.postgresql', 'root.crt');
  return process.env.PGSSLROOTCERT || (existsSync(file) ? file : undefined);
}

/** The driver's connection strings, in the order to try them. */
export function connectionStrings(written: string): string[] {
  const url = parsePostgresUrl(written)!;
  const options = url.searchParams;
  const { PGHOST, PGSSLMODE, PGUSER, USER } = process.env;
  if (!(url.username || options.get('user') || PGUSER || USER)) options.set('user', os.userInfo().username);

  const given = takeTlsMode(options, options.has('ssl') ? undefined : PGSSLMODE || undefined);
  const isSocket = /^(\/|%2f)/i.test(options.get('host') || url.hostname || PGHOST || '');
  const authority = options.get('sslrootcert') ?? defaultAuthority();
  const isLeftToDriver = !given && DRIVER_TLS_OPTIONS.some((option) => options.has(option));
  if (isLeftToDriver && !isSocket && authority !== 'system') return [url.href];
  const mode = isSocket ? 'disable' : (given ?? (authority === 'system' ? 'verify-full' : 'prefer'));

  const withOptions = (added: Record<string, string>, dropped: readonly string[]): string => {
    const copy = new URL(url);
    for (const option of dropped) copy.searchParams.delete(option);
    for (const [option, value] of Object.entries(added)) copy.searchParams.set(option, value);
    return copy.href;
  };
  return waysFor(mode, withOptions({ sslmode: 'disable' }, DRIVER_TLS_OPTIONS), () => {
    const verifies = mode.startsWith('verify');
    if (authority && authority !== 'system') {
      const sslmode = verifies ? mode : 'verify-ca';
      return withOptions({ uselibpqcompat: 'true', sslmode, sslrootcert: authority }, []);
    }
    // Anyone can get a certificate from a public authority, so then the name is checked too.
    const sslmode = verifies || authority ? 'verify-full' : 'require';
    return withOptions({ uselibpqcompat: 'true', sslmode }, ['sslrootcert']);
  });
}

/** `pg_hba.conf` may have other rules for connections with TLS than for those without. */
export const isRefusedByRule = (error: unknown): boolean => codeOf(error) === '28000';
