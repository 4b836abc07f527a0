import assert from 'node:assert/strict';
import test from 'node:test';
import { IMPOLITE, scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

test('under --max-old-space-size a greedy step fails its own request, and the process goes on', async (t) => {
  const site = await startSite(t, () => page('Any'));
  const folder = scratchFolder(t);
  folder.write(
    'spider.js',
    `export default { start: ['${site.origin}/greedy', '${site.origin}/plain'], steps: { any(page) {
       if (page.url.endsWith('greedy')) for (const kept = []; ; ) kept.push(new Array(1e7).fill(1.5));
       page.emit({ url: page.url });
     } } };`,
  );
  const args = ['run', 'spider.js', '-o', 'out.jsonl', '-s', 'threadMemory=128MB', ...IMPOLITE];
  const { stderr } = await folder.crawld(args, { NODE_OPTIONS: '--max-old-space-size=100' }).expect(3);
  assert.match(stderr, /needs more than threadMemory/);
  assert.deepEqual(folder.rows('out.jsonl'), [{ url: `${site.origin}/plain` }]);
});
