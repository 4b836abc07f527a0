// The programs that some suites need, and how to find them.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const POSTGRES_MANUAL = '/usr/share/doc/postgresql-doc-15/html';
export const DOKUWIKI = '/usr/share/dokuwiki';

/** By Debian package, the commands that it brings, or a file by its absolute path. */
export const PACKAGES = {
  postgresql: ['initdb', 'postgres', 'pg_ctl', 'psql'],
  pgbouncer: ['pgbouncer'],
  'mariadb-server': ['mariadbd', 'mariadb-install-db'],
  chromium: ['chromium'],
  prometheus: ['prometheus', 'promtool'],
  'nginx-light': ['nginx'],
  tinyproxy: ['tinyproxy'],
  microsocks: ['microsocks'],
  systemd: ['systemd-analyze', 'systemd-notify'],
  iproute2: ['ip'],
  nftables: ['nft'],
  'util-linux': ['prlimit'],
  sqlite3: ['sqlite3'],
  'python3-openpyxl': ['/usr/lib/python3/dist-packages/openpyxl/__init__.py'],
  openssl: ['openssl'],
  curl: ['curl'],
  'python3-aiosmtpd': ['/usr/lib/python3/dist-packages/aiosmtpd/smtp.py'],
  'php-cli': ['php'],
  dokuwiki: [`${DOKUWIKI}/doku.php`],
  'postgresql-doc-15': [`${POSTGRES_MANUAL}/index.html`],
};

/** Outside the clone, so that what is slow to fetch is fetched once. */
export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'crawld-test');

/** What Debian lacks: by the name of its folder in the cache, the package of conda-forge. */
export const CONDA_PACKAGES = {
  'mysql-8.4': 'mysql-server=8.4',
  'mysql-9.6': 'mysql-server=9.6',
  duckdb: 'duckdb-cli',
  seaweedfs: 'seaweedfs',
};

export const condaProgram = (name, command) => path.join(CACHE, name, 'bin', command);
/** It is written last, so an install that was cut short is done again. */
export const installedMark = (name) => path.join(CACHE, name, '.installed');
export const missingFromConda = () => Object.keys(CONDA_PACKAGES).filter((name) => !fs.existsSync(installedMark(name)));

const POSTGRES_VERSIONS = '/usr/lib/postgresql';

/** The path of a command. Debian keeps servers off a user's PATH, so their folders are searched too. */
export function findProgram(command) {
  const versions = fs.existsSync(POSTGRES_VERSIONS) ? fs.readdirSync(POSTGRES_VERSIONS).sort((a, b) => b - a) : [];
  const folders = [
    ...(process.env.PATH ?? '').split(path.delimiter),
    ...versions.map((version) => `${POSTGRES_VERSIONS}/${version}/bin`),
    '/usr/sbin',
    '/sbin',
  ];
  return folders.map((folder) => path.resolve(folder, command)).find((file) => fs.existsSync(file));
}

export const missingPackages = () => Object.keys(PACKAGES).filter((name) => !PACKAGES[name].every(findProgram));

function packageOf(name) {
  const packages = Object.keys(PACKAGES);
  return packages.find((known) => known.split('-')[0] === name || known === name || PACKAGES[known].includes(name));
}

/**
 * For a test's `skip` option: false if all the programs are there, else what to install.
 * Each is named by its package or by a command. In CI nothing is skipped, so a missing program fails its tests.
 */
export function needs(...names) {
  if (process.env.CI) return false;
  const missing = names.flatMap((name) => {
    if (name in CONDA_PACKAGES)
      return missingFromConda().includes(name)
        ? `${CONDA_PACKAGES[name]} (\`npm test\` installs it with micromamba)`
        : [];
    return (PACKAGES[packageOf(name)] ?? [name]).every(findProgram) ? [] : (packageOf(name) ?? name);
  });
  return missing.length > 0 && `needs ${missing.join(' and ')}`;
}
