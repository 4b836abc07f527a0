// Installs the programs that the tests need: Debian's where apt-get can run without a password, and conda-forge's where
// micromamba is on the PATH. `node test/support/install.js` does only that, and fails if any is still missing.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CACHE, CONDA_PACKAGES, findProgram, installedMark, missingFromConda, missingPackages } from './programs.js';

// The tests start their own servers. So policy-rc.d keeps Debian's from starting now, and systemctl at the next boot.
const SCRIPT = `
  export DEBIAN_FRONTEND=noninteractive
  policy=/usr/sbin/policy-rc.d
  if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    trap 'exit 1' HUP INT TERM
    printf '#!/bin/sh\\nexit 101\\n' > $policy && chmod +x $policy
  fi
  # Slim images tell dpkg to drop /usr/share/doc, where the manual that the tests crawl is.
  manual='DPkg::Options::=--path-include=/usr/share/doc/postgresql-doc-15*'
  install() { apt-get install -y -qq --no-install-recommends -o "$manual" -o DPkg::Lock::Timeout=120 "$@" > /dev/null; }
  apt-get update -qq
  install "$@" || for package; do install "$package"; done
  for package; do
    case $package in
      postgresql | pgbouncer | mariadb-server | prometheus | nginx-light | tinyproxy) systemctl disable "\${package%-*}" > /dev/null 2>&1 ;;
    esac
  done
`;

function rootPrefix() {
  if (process.getuid?.() === 0) return [];
  return spawnSync('sudo', ['-n', 'true'], { stdio: 'ignore' }).status === 0 ? ['sudo', '-n'] : undefined;
}

export function installFromDebian(missing) {
  const prefix = missing.length > 0 && findProgram('apt-get') && rootPrefix();
  if (!prefix) return;
  console.log(`Installing for the tests: ${missing.join(', ')}`);
  const [command, ...args] = [...prefix, 'sh', '-c', SCRIPT, 'sh', ...missing];
  spawnSync(command, args, { stdio: ['ignore', 'inherit', 'inherit'] });
}

function installFromConda(name) {
  console.log(`Installing for the tests: ${CONDA_PACKAGES[name]}`);
  const folder = path.join(CACHE, name);
  fs.rmSync(folder, { recursive: true, force: true });
  const args = ['create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', CONDA_PACKAGES[name]];
  const { status } = spawnSync('micromamba', args, { stdio: ['ignore', 'ignore', 'inherit'] });
  if (status === 0) fs.writeFileSync(installedMark(name), '');
}

/** Gives Debian's packages that are still missing. */
export function installMissing() {
  installFromDebian(missingPackages());
  if (findProgram('micromamba')) missingFromConda().forEach(installFromConda);
  return missingPackages();
}

if (process.argv[1] === import.meta.filename) {
  const missing = [
    ...installMissing(),
    ...missingFromConda().map((name) => `${CONDA_PACKAGES[name]} (needs micromamba)`),
  ];
  if (missing.length > 0) console.error(`Could not install: ${missing.join(', ')}`);
  process.exitCode = missing.length > 0 ? 1 : 0;
}
