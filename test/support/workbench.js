// Runs a spider's jobs on a real worker thread, with no coordinator.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after } from 'node:test';
import { bundleText, installBundle } from '#src/bundle/bundle.js';
import { describeSpider } from '#src/bundle/describe.js';
import { encodeResponse } from '#src/archive/record.js';
import { LinkReader } from '#src/model/links.js';
import { secretsOf } from '#src/model/secrets.js';
import { resolveSettings } from '#src/model/settings.js';
import { Pool } from '#src/pool/pool.js';

export const SAVED_URL = 'http://saved.invalid/list/1';

/** Adds `items` and `links` in readable form. */
function opened(outcome) {
  const packed = outcome.output?.links ?? outcome.links;
  const items = outcome.output?.items.map(({ json }) => JSON.parse(json));
  return { ...outcome, items, links: packed && [...new LinkReader(packed)] };
}

/** One pool for the whole test file. */
export function workbench() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-test-'));
  const pool = new Pool({ threads: 1, threadIdle: 60_000, threadMemory: 2 ** 29, bundleFolder: folder });
  after(async () => {
    await pool.close();
    fs.rmSync(folder, { recursive: true, force: true });
  });

  /** `source` is a spider's text, or a bundle. */
  return async function load(source, { file = 'spider.js', params = {}, settings: written = {} } = {}) {
    const bundle = typeof source === 'string' ? await bundleText(source, file) : source;
    await installBundle(folder, bundle);
    const outline = await describeSpider(bundle, params, pool.run);
    const downloads = path.join(folder, randomUUID());
    const settings = resolveSettings(outline.settings, { downloads }, written);
    const secrets = secretsOf(params, outline.secrets, settings);
    const context = JSON.stringify({ crawl: randomUUID(), bundle: bundle.hash, settings, params, secrets });
    const run = async (job) => opened(await pool.run({ attempt: randomUUID(), context, ...job }));

    function fetch(url, { options, ...job } = {}) {
      const route = { allowPrivate: true, sendCredentials: true };
      const step = outline.steps[0].name;
      return run({
        kind: 'page',
        id: 'page',
        url,
        requestUrl: url,
        depth: 0,
        route,
        options: { step, ...options },
        ...job,
      });
    }
    function read(body, { type = 'text/html', url = SAVED_URL, ...job } = {}) {
      const response = {
        url,
        status: 200,
        headers: { 'content-type': `${type}; charset=utf-8` },
        // An empty body would be a blocked page.
        body: Buffer.from(body === '' ? '<!doctype html>' : body),
        date: 0,
      };
      return fetch(url, { archived: encodeResponse(response, []), ...job });
    }
    const start = (offset = 0, job = {}) => run({ kind: 'start', offset, round: 1, ...job });
    return { outline, downloads, run, fetch, read, start };
  };
}

/** A spider whose first step has this body. */
export const stepping = (body, rest = '') =>
  `export default { ${rest} steps: { async first(page) {\n${body}\n}, second() {} } };`;
