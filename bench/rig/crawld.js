// Runs the built crawld as a user does, with its state on disk and its rows in a file.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { startMeasured } from './process.js';

export const binOf = (name) => path.join(import.meta.dirname, `../../dist/src/cli/${name}.js`);

/** The exit code of a crawl that was stopped, or has spent its `maxPages`. */
export const STOPPED = 4;

export function readRows(file) {
  const lines = fs.readFileSync(file, 'utf8').split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** One crawl in a folder of its own. Each `start()` resumes it, or begins its next round. */
export function newCrawl({ folder: scratch, settings: further, profile }, args, settings) {
  const folder = fs.mkdtempSync(path.join(scratch, 'crawl-'));
  const [state, out, summary] = ['state', 'items.jsonl', 'summary.json'].map((name) => path.join(folder, name));
  const assignments = [...Object.entries(settings).map(([name, value]) => `${name}=${value}`), ...further];
  const command = [
    ...(profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : []),
    ...[binOf('crawld'), 'run', ...args, '--name', 'bench', '--state', state, '-o', out, '--summary', summary],
    ...assignments.flatMap((assignment) => ['-s', assignment]),
  ];
  if (profile) fs.mkdirSync(profile, { recursive: true });
  return {
    state,
    start: () => startMeasured(process.execPath, command),
    rows: () => readRows(out),
    finalCounts: () => JSON.parse(fs.readFileSync(summary, 'utf8')).counts,
    /** From the control socket; undefined while nothing answers there. */
    async counts() {
      const answer = new Promise((resolve, reject) => {
        const socketPath = path.join(state, 'control.sock');
        http
          .get({ socketPath, path: '/v1/status', agent: false, timeout: 60_000 }, resolve)
          .on('timeout', function () {
            this.destroy();
          })
          .on('error', reject);
      });
      return (await answer.then(json).catch(() => undefined))?.crawls?.[0]?.counts;
    },
    remove: () => fs.rmSync(folder, { recursive: true }),
  };
}
