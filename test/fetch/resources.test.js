// Crawls that ask for more descriptors or memory than the process has.
import assert from 'node:assert/strict';
import test from 'node:test';
import { gzipSync } from 'node:zlib';
import { IMPOLITE, scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

test('more hosts and more concurrency than there are descriptors', async (t) => {
  const sites = await Promise.all(Array.from({ length: 300 }, () => startSite(t, { '/': page('Home') })));
  const folder = scratchFolder(t);
  folder.write('urls.txt', sites.map(({ origin }) => `${origin}/\n`).join(''));
  const settings = [...IMPOLITE, '-s', 'concurrency=1000', '-s', 'hostConcurrency=1000', '-s', 'retries=0'];
  const limited = ['sh', '-c', 'ulimit -n 200; exec "$@"', 'sh'];
  const { stderr } = await folder
    .crawld(['run', '--urls', 'urls.txt', '-o', 'out.jsonl', ...settings], {}, limited)
    .expect(0);
  assert.equal(folder.rows('out.jsonl').length, 300);
  assert.match(stderr, /may open only 200 files, so concurrency is 50 and not 1000/);
});

test('large pages take turns, so that together they lose no thread', async (t) => {
  const body = Buffer.alloc(4e6, 'a');
  const type = { 'content-type': 'text/plain' };
  const answers = {
    sized: { body, headers: { ...type, 'content-length': body.length } },
    chunked: { body, headers: type },
    closing: { body, headers: { ...type, connection: 'close', 'content-length': body.length } },
    packed: { body: gzipSync(body), headers: { ...type, 'content-encoding': 'gzip' } },
  };
  const site = await startSite(t, ({ path }) => answers[path.split('/')[1]]);
  const start = Object.keys(answers).flatMap((kind) =>
    Array.from({ length: 12 }, (_, n) => ({ url: `${site.origin}/${kind}/${n}`, step: n % 2 ? 'reading' : 'saving' })),
  );
  const folder = scratchFolder(t);
  folder.write(
    'spider.js',
    `let held = 0;
     async function run(page) {
       held++;
       await new Promise((resolve) => setTimeout(resolve, 150));
       page.emit({ url: page.url, bytes: page.bytes.length, held: held-- });
     }
     export default { start: ${JSON.stringify(start)}, steps: { reading: run, saving: { run, save: ['image/*'] } } };`,
  );
  const settings = ['hostConcurrency=48', 'threads=1', 'threadMemory=128MB'].flatMap((setting) => ['-s', setting]);
  await folder.crawld(['run', 'spider.js', '-o', 'out.jsonl', ...IMPOLITE, ...settings]).expect(0);
  const rows = folder.rows('out.jsonl');
  assert.deepEqual([site.paths().length, rows.filter(({ bytes }) => bytes === body.length).length], [48, 48]);
  // Four fit in an eighth of the memory, and the oldest never waits.
  assert.ok(Math.max(...rows.map(({ held }) => held)) <= 5);
});
