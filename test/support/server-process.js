// A database server that runs as a child of the test, in a folder of its own.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { eventually } from './folder.js';
import { findProgram } from './programs.js';

/** Servers refuse to run as root, so root runs them as `account`. */
export function serverProcess(t, account, stopSignal) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), `crawld-${account}-`));
  const id = (flag) => Number(execFileSync('id', [flag, account], { encoding: 'utf8' }));
  const options = { cwd: folder, ...(process.getuid() === 0 && { uid: id('-u'), gid: id('-g') }) };
  if (options.uid) fs.chownSync(folder, options.uid, options.gid);
  let child;
  let exited;

  const server = {
    folder,
    /** Writes a file that only the server may read. */
    write(name, content) {
      fs.writeFileSync(path.join(folder, name), content, { mode: 0o600 });
      if (options.uid) fs.chownSync(path.join(folder, name), options.uid, options.gid);
    },
    prepare: (command, args) => promisify(execFile)(findProgram(command) ?? command, args, options),
    /** Resolves once `probe` does. */
    async start(command, args, probe) {
      let output = '';
      child = spawn(findProgram(command) ?? command, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
      child.stderr.on('data', (chunk) => (output = (output + chunk).slice(-2000)));
      exited = once(child, 'close');
      await eventually(`${command} answers`, () => {
        if (child.exitCode !== null) throw new Error(`${command} exited:\n${output}`);
        return probe().then(
          () => true,
          () => false,
        );
      });
    },
    /** As a crash would: connections break, and the next start recovers. */
    async stop() {
      child?.kill(stopSignal);
      await exited;
    },
  };
  t.after(async () => {
    await server.stop();
    fs.rmSync(folder, { recursive: true, force: true });
  });
  return server;
}
