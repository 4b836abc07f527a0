// Loads a crawl's spider into this thread, whichever way it was written.
import fs from 'node:fs';
import path from 'node:path';
import type { JobContext } from '../../src/model/job.js';
import type { Bundle } from '../../src/model/outline.js';
import { checkSpider } from '../../src/spider/check.js';
import { bundleFolder, watched } from '../thread.js';
import { type LoadedSpider, Runtime } from './runtime.js';

const BUILTIN = {
  site: () => import('../builtin/site.js'),
  images: () => import('../builtin/images.js'),
  select: () => import('../builtin/select.js'),
};

const loading = new Map<string, Promise<LoadedSpider>>();
const runtimes = new WeakMap<JobContext, Runtime>();

async function loadFormat(bundle: Bundle): Promise<LoadedSpider> {
  switch (bundle.format) {
    case 'module':
      return (await import('./code/load.js')).loadModule(bundle);
    case 'declared':
      return (await import('./declared/load.js')).loadDeclared(bundle);
    case 'builtin': {
      const builtin = await BUILTIN[bundle.code as keyof typeof BUILTIN]();
      return { spider: checkSpider(builtin.default), placeOf: () => undefined };
    }
  }
}

export async function loadBundle(bundle: Bundle): Promise<LoadedSpider> {
  // A PDF has to be converted before the step, whose calls can't wait. A spider that never names them is spared that.
  const mayReadText = bundle.format === 'builtin' || /\b(?:markdown|article)\b/.test(bundle.code);
  const mayDownload = bundle.format !== 'declared' || /\b(?:download|save|screenshot)\b/.test(bundle.code);
  const loaded = await loadFormat(bundle);
  // Code that never says `kind` gives its items the names of their steps.
  const byStep = /\bkind\b/.test(bundle.code) ? undefined : [...loaded.spider.steps.keys()];
  return { kinds: byStep && new Map(byStep.map((step) => [step, step])), ...loaded, mayReadText, mayDownload };
}

async function load(hash: string): Promise<LoadedSpider> {
  return loadBundle(JSON.parse(fs.readFileSync(path.join(bundleFolder, hash), 'utf8')) as Bundle);
}

/** Once for each bundle. A failure is not remembered, as the bundle may yet be installed. */
function loadSpider(hash: string): Promise<LoadedSpider> {
  let loaded = loading.get(hash);
  if (!loaded) {
    loading.set(hash, (loaded = load(hash)));
    loaded.catch(() => loading.delete(hash));
  }
  return loaded;
}

/** Loading is no step, so a short `stepTimeout` must not fail it on a busy machine. */
const LEAST_LOAD_MS = 30_000;

export async function runtimeOf(context: JobContext, attempt: string): Promise<Runtime> {
  if (!runtimes.has(context)) {
    const limitMs = Math.max(context.settings.stepTimeout, LEAST_LOAD_MS);
    const loaded = await watched(attempt, limitMs, () => loadSpider(context.bundle));
    if (!runtimes.has(context)) runtimes.set(context, new Runtime(context, loaded));
  }
  return runtimes.get(context)!;
}
