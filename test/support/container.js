// Debian with a real systemd and no network, booted for one test. It needs root. Nothing that a test does in it is kept.
import assert from 'node:assert/strict';
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { eventually, PROJECT } from './folder.js';
import { installFromDebian } from './install.js';
import { CACHE, findProgram, installedMark } from './programs.js';

const SUITE = 'bookworm';
const TOOLS = { debootstrap: 'debootstrap', 'systemd-container': 'systemd-nspawn' };
/** debootstrap can't choose among alternatives, so Chromium's need for a session bus is met by name. */
const INCLUDED = 'systemd,systemd-sysv,dbus,dbus-user-session,procps,libstdc++6,chromium';

export function installContainer() {
  installFromDebian(Object.keys(TOOLS).filter((name) => !findProgram(TOOLS[name])));
  const root = path.join(CACHE, SUITE);
  if (fs.existsSync(installedMark(SUITE))) return root;
  fs.mkdirSync(CACHE, { recursive: true });
  execFileSync('rm', ['-rf', '--one-file-system', root]);
  execFileSync(findProgram('debootstrap'), ['--variant=minbase', `--include=${INCLUDED}`, SUITE, root]);
  fs.writeFileSync(installedMark(SUITE), '');
  return root;
}

const childrenOf = (pid) => fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);

/** The project is at /opt/crawld. Gives `sh(script, code = 0)`, which runs as root in there and resolves to all output. */
export async function bootContainer(t) {
  const options = ['--boot', '--private-network', '--volatile=overlay', '--register=no', '--keep-unit', '--quiet'];
  const binds = [`--bind-ro=${PROJECT}:/opt/crawld`, `--bind-ro=${process.execPath}:/usr/local/bin/node`];
  const nspawn = spawn(findProgram('systemd-nspawn'), ['-D', installContainer(), ...options, ...binds], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let complaints = '';
  nspawn.stderr.on('data', (text) => (complaints += text));
  const closed = once(nspawn, 'close');
  t.after(() => (nspawn.kill(), closed));

  const init = await eventually('systemd has started', () => {
    assert.equal(nspawn.exitCode, null, complaints);
    return childrenOf(nspawn.pid).find((pid) => fs.existsSync(`/proc/${pid}/root/run/dbus/system_bus_socket`));
  });
  async function sh(script, code = 0) {
    const args = ['--target', init, '--all', '/bin/sh', '-ec', `exec 2>&1\n${script}`];
    const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin' };
    const [error, output] = await new Promise((done) => execFile('nsenter', args, { env }, (...all) => done(all)));
    assert.equal(error?.code ?? 0, code, `${script}\n${output}`);
    return output.trim();
  }
  await sh('systemctl is-system-running --wait || true');
  return sh;
}
