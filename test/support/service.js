// `crawld serve` as a child process, and a daemon in the test's own process.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { builtinBundle } from '#src/bundle/bundle.js';
import { openLocal } from '#src/daemon/local.js';
import { poolFor } from '#src/daemon/pool-for.js';
import { Logs } from '#src/telemetry/logs.js';
import { eventually, parseLines } from './folder.js';

export const HASTY = { delay: '0', hostConcurrency: 8, retryPause: '20ms' };

export async function startService(folder, args = [], env) {
  const service = folder.crawld(['serve', ...args], env);
  await logged(service, /crawld is serving/);
  return service;
}

export const logged = (run, pattern) =>
  eventually(`a log line like ${pattern}`, () => {
    if (pattern.test(run.stderr)) return true;
    assert.equal(run.code, undefined, run.stderr);
  });

/** A folder whose `open()` gives a daemon on its state. All are closed when the test ends. */
export function daemonFolder(t) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-test-'));
  const opened = [];
  t.after(async () => {
    for (const local of opened) await local.close();
    fs.rmSync(root, { recursive: true, force: true });
  });
  const at = (name) => path.join(root, name);
  return {
    path: at,
    rows: (name) => (fs.existsSync(at(name)) ? parseLines(fs.readFileSync(at(name), 'utf8')) : []),
    spec: (urls, rest) => ({ bundle: builtinBundle('site'), startUrls: [urls], folder: root, trusted: true, ...rest }),
    async open({ mode = 'serve', state = 'state' } = {}) {
      const parts = { mode, stateFolder: at(state), defaults: { ...HASTY, threads: 1 }, logs: new Logs(() => {}) };
      const local = await openLocal(parts, poolFor(parts.stateFolder, parts.defaults, parts.logs));
      opened.push(local);
      if (mode === 'serve') await local.daemon.saveDefaults().then(() => local.daemon.recover());
      return local;
    },
  };
}
