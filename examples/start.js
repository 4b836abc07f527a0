// `npm start` serves the example shop and crawls it. `npm start -- URL` crawls that site instead.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { serveExampleSite } from './site/server.js';

const CRAWLD = path.join(import.meta.dirname, '../dist/src/cli/crawld.js');

async function crawld(...args) {
  const child = spawn(process.execPath, [CRAWLD, 'run', ...args], { stdio: 'inherit' });
  // Ctrl-C reaches the crawler by itself, and it is left to stop in its own time.
  process.on('SIGINT', () => {}).on('SIGTERM', () => child.kill('SIGTERM'));
  const [code] = await once(child, 'exit');
  return code ?? 1;
}

async function crawlShop(options) {
  const site = await serveExampleSite();
  const state = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-example-'));
  try {
    return await crawld(
      path.join(import.meta.dirname, 'shop.js'),
      '-p',
      `site=${site.origin}`,
      '--state',
      state,
      ...options,
    );
  } finally {
    site.close();
    fs.rmSync(state, { recursive: true, force: true });
  }
}

const args = process.argv.slice(2);
const namesTarget = args.length > 0 && (!args[0].startsWith('-') || args.includes('--urls'));
process.exitCode = await (namesTarget ? crawld(...args) : crawlShop(args));
