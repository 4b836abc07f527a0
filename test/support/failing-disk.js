// Two ways to make writes fail: a real limit on the size of files, and an error in the place of any one call of `fs`.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { constants } from 'node:os';

/** The kernel tears the write that crosses the limit, as on a full disk. It reaches LevelDB's threads too. */
export function limitFileSize(bytes, pid = process.pid) {
  execFileSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:`]);
}

export function flipBit(file, at, bit = 0) {
  const descriptor = fs.openSync(file, 'r+');
  const byte = Buffer.alloc(1);
  fs.readSync(descriptor, byte, 0, 1, at);
  fs.writeSync(descriptor, Buffer.of(byte[0] ^ (1 << bit)), 0, 1, at);
  fs.closeSync(descriptor);
}

const REASONS = { ENOSPC: 'no space left on device', EIO: 'i/o error' };
const OF_PATHS = ['copyFile', 'link', 'mkdir', 'open', 'rename', 'rm', 'symlink', 'utimes', 'writeFile'];
const OF_HANDLES = ['datasync', 'sync', 'truncate', 'write', 'writeFile'];

const handle = await fs.promises.open(import.meta.filename);
const fileHandle = Object.getPrototypeOf(handle);
await handle.close();

function systemError(code, syscall) {
  const fields = { code, syscall, errno: -constants.errno[code] };
  return Object.assign(new Error(`${code}: ${REASONS[code]}, ${syscall}`), fields);
}

/** Runs `work` while the calls fail for whose number `fails` is true. A write is torn. Syncs are left out, for speed. */
async function withFailures(code, fails, work) {
  const failed = [];
  let calls = 0;
  const places = [...OF_PATHS.map((name) => [fs.promises, name]), ...OF_HANDLES.map((name) => [fileHandle, name])];
  const originals = places.map(([owner, name]) => owner[name]);
  places.forEach(([owner, name], index) => {
    owner[name] = async function (...args) {
      if (!fails(++calls)) return name.endsWith('sync') ? undefined : originals[index].apply(this, args);
      failed.push(name);
      if (name === 'write') await originals[index].call(this, args[0], args[1], args[2] >> 1, args[3]);
      throw systemError(code, name);
    };
  });
  syncBuiltinESMExports();
  try {
    return await work().then(
      () => ({ failed }),
      (error) => ({ failed, error }),
    );
  } finally {
    places.forEach(([owner, name], index) => (owner[name] = originals[index]));
    syncBuiltinESMExports();
  }
}

/**
 * Plays a scenario once for each call that it makes: with a full disk for that call alone, and with a disk that is
 * broken from that call on. It is given `failing(work)`, which tells the error of `work`. Gives the calls that failed.
 */
export async function atEveryWrite(scenario) {
  const kinds = new Set();
  for (const code of Object.keys(REASONS)) {
    for (let at = 1, isReached = true; isReached; at++) {
      await scenario(async (work) => {
        const { failed, error } = await withFailures(code, (call) => (code === 'EIO' ? call >= at : call === at), work);
        isReached = failed.length > 0;
        if (isReached) kinds.add(failed[0]);
        else if (error) throw error;
        return error;
      });
    }
  }
  return [...kinds].sort();
}
