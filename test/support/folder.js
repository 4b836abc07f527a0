// A scratch folder for one test, in which the built bins run as a user runs them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const PROJECT = path.resolve(import.meta.dirname, '../..');
export const IMPOLITE = ['-s', 'delay=0', '-s', 'hostConcurrency=8', '-s', 'retryPause=20ms'];

export const parseLines = (text) => text.split('\n').flatMap((line) => (line === '' ? [] : [JSON.parse(line)]));

export async function eventually(what, check, patienceMs = 60_000) {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    assert.ok(Date.now() < deadline, `never happened: ${what}`);
    await sleep(15);
  }
}

const cleanEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/_proxy$|^NODE_TEST|^CRAWLD_/i.test(name)),
);

/** `wrapper` is a command that execs the rest of its arguments. */
function launch(bin, args, cwd, env, wrapper = []) {
  const [command, ...rest] = [...wrapper, process.execPath, path.join(PROJECT, `dist/src/cli/${bin}.js`), ...args];
  const child = spawn(command, rest, {
    cwd,
    env: { ...cleanEnvironment, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const run = { child, stdout: '', stderr: '', code: undefined };
  child.stdout.setEncoding('utf8').on('data', (chunk) => (run.stdout += chunk));
  child.stderr.setEncoding('utf8').on('data', (chunk) => (run.stderr += chunk));
  run.closed = once(child, 'close').then(([code, signal]) => Object.assign(run, { code: code ?? signal }));
  run.kill = (signal = 'SIGKILL') => (child.kill(signal), run.closed);
  run.expect = async (code) => {
    await run.closed;
    assert.equal(run.code, code, `${bin} ${args.join(' ')} exited with ${run.code}:\n${run.stderr.slice(-2000)}`);
    return run;
  };
  return run;
}

export function scratchFolder(t) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-test-'));
  const runs = [];
  t.after(async () => {
    await Promise.all(runs.map((run) => run.kill()));
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  const start = (bin) => (args, env, wrapper) => runs[runs.push(launch(bin, args, root, env, wrapper)) - 1];

  const folder = {
    root,
    path: (name) => path.join(root, name),
    write: (name, content, options) => fs.writeFileSync(folder.path(name), content, options),
    read: (name) => (fs.existsSync(folder.path(name)) ? fs.readFileSync(folder.path(name), 'utf8') : ''),
    rows: (name) => parseLines(folder.read(name)),
    crawld: start('crawld'),
    crawlctl: start('crawlctl'),
    /** The lines that a crawlctl command prints with --json. */
    ask: async (...args) => parseLines((await folder.crawlctl([...args, '--json']).expect(0)).stdout),
  };
  return folder;
}
