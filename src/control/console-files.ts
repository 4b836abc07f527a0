// The console's static files. They hold no data, so they need no token.
import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Reply } from '../protocol/call.js';
import { Problem } from '../protocol/problem.js';
import { packageFile } from '../model/version.js';

const FOLDER = fileURLToPath(packageFile('dist/console'));

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob: data:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.txt', 'text/plain; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
  ['.png', 'image/png'],
  ['.woff2', 'font/woff2'],
]);

/** No segment starts with a dot or holds an escape, so no path leads out of the folder. */
const PLAIN_PATH = /^(\/[\w-][\w.-]*)+$/;

export async function consoleFile(pathname: string): Promise<Reply> {
  const name = pathname === '/' ? '/index.html' : pathname;
  const type = TYPES.get(path.extname(name));
  const bytes = type && PLAIN_PATH.test(name) && (await fs.readFile(path.join(FOLDER, name)).catch(() => undefined));
  if (!type || !bytes) throw new Problem('missing', `There is nothing at ${pathname}. The API is under /v1/.`);
  const headers = {
    'content-type': type,
    'content-security-policy': POLICY,
    'cross-origin-opener-policy': 'same-origin',
    'cache-control': 'no-cache',
  };
  return { status: 200, headers, body: [bytes] };
}
