// A spider on a worker thread of its own, with no state folder: what `check`, `try` and `new` work with.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { bundleFile, installBundle } from '../bundle/bundle.js';
import type { RunJob } from '../bundle/describe.js';
import type { Bundle } from '../model/outline.js';
import { resolveSettings, type WrittenSettings } from '../model/settings.js';
import { Pool } from '../pool/pool.js';

/** `work` installs its spiders in `bundleFolder`. */
export async function withPool<Result>(
  settings: WrittenSettings,
  work: (run: RunJob, bundleFolder: string) => Promise<Result>,
): Promise<Result> {
  const { threadIdle, threadMemory } = resolveSettings(settings);
  const bundleFolder = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-'));
  const pool = new Pool({ threads: 1, threadIdle, threadMemory, bundleFolder });
  try {
    pool.warm();
    return await work(pool.run, bundleFolder);
  } finally {
    await pool.close();
    fs.rmSync(bundleFolder, { recursive: true, force: true });
  }
}

export function withSpider<Result>(
  file: string,
  settings: WrittenSettings,
  work: (bundle: Bundle, run: RunJob) => Promise<Result>,
): Promise<Result> {
  return withPool(settings, async (run, bundleFolder) => {
    const bundle = await bundleFile(file);
    await installBundle(bundleFolder, bundle);
    return work(bundle, run);
  });
}
