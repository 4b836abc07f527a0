// A pool with one spider, and a site whose paths tell that spider what to do.
import fs from 'node:fs';
import { bundleFile, installBundle } from '#src/bundle/bundle.js';
import { resolveSettings } from '#src/model/settings.js';
import { Pool } from '#src/pool/pool.js';
import { scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

const SPIDER = `
import fs from 'node:fs';
import { threadId } from 'node:worker_threads';
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const spin = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };
const deeds = {
  plain() {},
  wait: (ms) => sleep(ms),
  spin,
  loop() { for (;;); },
  announceLoop(_, page) { fs.writeFileSync(page.params.marker, ''); for (;;); },
  async lateLoop() { await sleep(20); for (;;); },
  never: () => new Promise(() => {}),
  hoard() { for (const kept = []; ; ) kept.push(new Array(100000).fill(kept.length)); },
  async lateHoard() { await sleep(5); deeds.hoard(); },
  // Against V8's own limit, this one takes the whole process down.
  gulp() { for (const kept = []; ; ) kept.push(new Array(1e7).fill(1)); },
  async hoardBuffers() { for (const kept = []; ; await sleep(5)) kept.push(Buffer.alloc(2e6, 1)); },
  exit: () => process.reallyExit(1),
  timerThrow: () => new Promise(() => setTimeout(() => { throw new Error('boom'); }, 20)),
  leaveThrow() { setTimeout(() => { throw new Error('left behind'); }, 1); },
  async keepThrowing(ms) {
    setInterval(() => { throw new Error('again'); }, 50);
    if (ms) await sleep(ms);
  },
  async keepExiting(ms) {
    setInterval(() => process.exit(1), 50);
    if (ms) await sleep(ms);
  },
  async keepRejecting(ms) {
    setInterval(() => Promise.reject(new Error('again')), 200);
    if (ms) await sleep(ms);
  },
  async garbage() { for (let n = 0; n < 4; n++, await sleep(250)) Buffer.alloc(5e7, 1); },
  leaveLoop(ms) { setTimeout(() => { for (;;); }, ms); },
  links(count, page) { page.follow(Array.from({ length: count }, (_, n) => '/plain/' + n)); },
};
export default {
  start: ['http://127.0.0.1/'],
  steps: {
    act(page) {
      const [, deed, amount] = new URL(page.url).pathname.split('/');
      page.emit({ threadId });
      return deeds[deed](Number(amount), page);
    },
    sum: { run() {}, done: (tree) => deeds[tree.data.deed]() },
  },
};`;

/** `held` is a path that the site answers only once `release` has been called. */
export async function startRig(t, { settings: written = {}, ...options } = {}) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const site = await startSite(t, async ({ path }) => (path.endsWith('/held') && (await released), page(path)));
  const folder = scratchFolder(t);
  folder.write('spider.js', SPIDER);
  const bundle = await bundleFile(folder.path('spider.js'));
  const bundleFolder = folder.path('bundles');
  await installBundle(bundleFolder, bundle);

  const settings = resolveSettings({ timeout: '10m' }, written);
  const pool = new Pool({
    threads: 1,
    threadIdle: 60_000,
    threadMemory: settings.threadMemory,
    bundleFolder,
    ...options,
  });
  t.after(() => pool.close());
  const marker = folder.path('looping');
  const context = JSON.stringify({ crawl: 'rig', bundle: bundle.hash, settings, params: { marker }, secrets: [] });
  let attempts = 0;
  const job = (fields) => ({ attempt: String(++attempts), context, ...fields });

  function once(path, { mayStart, method, crawl = 'rig', attempt = `${crawl} ${++attempts}` } = {}) {
    const url = site.origin + path;
    const route = { allowPrivate: true, sendCredentials: false };
    const fields = { kind: 'page', id: path, url, requestUrl: url, options: { step: 'act', method }, depth: 0, route };
    return pool.run(job({ ...fields, attempt, context: context.replace('"rig"', JSON.stringify(crawl)) }), mayStart);
  }

  /** Tries again while the job is lost, as a crawl does. */
  async function finish(path, options) {
    for (let losses = 0; ; losses++) {
      const outcome = await once(path, options);
      if (outcome.kind !== 'lost') return { ...outcome, losses };
    }
  }

  const threadCount = () => pool.threads().busy + pool.threads().idle;
  return { pool, site, job, once, finish, release, threadCount, isLooping: () => fs.existsSync(marker) };
}

export const threadOf = (outcome) => JSON.parse(outcome.output.items[0].json).threadId;
