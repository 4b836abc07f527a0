// A spider as a thread holds it, whichever way it was written.
import fs from 'node:fs';
import path from 'node:path';
import type { Bundle } from '../../src/model/outline.js';
import type { WrittenSettings } from '../../src/model/settings.js';
import { checkSpider, type CheckedSpider } from '../../src/spider/check.js';
import type { Params } from '../../src/spider/page.js';
import { bundleFolder } from '../thread.js';

export interface LoadedSpider {
  readonly spider: CheckedSpider;
  /** `file:line` of what caused an error, as near as it is known. */
  placeOf(error: unknown): string | undefined;
  /** Checks that are made once, when the spider is described, rather than in every thread. */
  audit?(): void;
  /** Where the settings depend on the params. */
  settingsFor?(params: Params): WrittenSettings | undefined;
}

const loading = new Map<string, Promise<LoadedSpider>>();

async function load(hash: string): Promise<LoadedSpider> {
  const bundle = JSON.parse(fs.readFileSync(path.join(bundleFolder, hash), 'utf8')) as Bundle;
  switch (bundle.format) {
    case 'module':
      return (await import('./code/load.js')).loadModule(bundle);
    case 'declared':
      return (await import('./declared/load.js')).loadDeclared(bundle);
    case 'builtin': {
      const builtin = await (bundle.code === 'images' ? import('../builtin/images.js') : import('../builtin/site.js'));
      return { spider: checkSpider(builtin.default), placeOf: () => undefined };
    }
  }
}

/** Once for each bundle. A failure is not remembered, as the bundle may yet be installed. */
export function loadSpider(hash: string): Promise<LoadedSpider> {
  let loaded = loading.get(hash);
  if (!loaded) {
    loading.set(hash, (loaded = load(hash)));
    loaded.catch(() => loading.delete(hash));
  }
  return loaded;
}
