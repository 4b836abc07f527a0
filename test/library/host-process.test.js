import assert from 'node:assert/strict';
import test from 'node:test';
import v8 from 'node:v8';
import { crawl } from 'crawld';
import { HASTY } from '../support/service.js';
import { scratchFolder } from '../support/folder.js';
import { branching, startSite } from '../support/site.js';

test('crawl() sets no V8 flag', async (t) => {
  const site = await startSite(t, branching(3));
  const folder = scratchFolder(t);
  // The spider is loaded in the thread that fetches, so it also sees a flag that is set and then set back.
  folder.write(
    's.js',
    `import v8 from 'node:v8';
    const flags = [];
    v8.setFlagsFromString = (flag) => flags.push(flag);
    export default { start: ['${site.origin}/n/0'], steps: { any: (page) => page.emit({ flags }) } };`,
  );
  // This number is a hash of V8's version and flags.
  const before = v8.cachedDataVersionTag();
  const seen = [];
  for await (const { flags } of crawl(folder.path('s.js'), { settings: { ...HASTY, threads: 1 } })) seen.push(flags);
  assert.deepEqual(seen, [[]]);
  assert.equal(v8.cachedDataVersionTag(), before);
});
