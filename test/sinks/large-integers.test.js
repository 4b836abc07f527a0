import assert from 'node:assert/strict';
import test from 'node:test';
import { IMPOLITE, scratchFolder } from '../support/folder.js';
import { startSite } from '../support/site.js';

const IDS = ['1790000000000000001', '-1790000000000000002'];
const SPIDER = `export default {
  params: { origin: null },
  start: ({ params }) => [params.origin],
  steps: {
    list(page) {
      for (const id of page.json()) page.follow('/gone/' + id, { step: 'post', data: { id } });
    },
    post: {
      run: (page) => page.follow('/again', { step: 'echo', json: page.data }),
      failed: ({ data, follow }) => follow('/again', { step: 'echo', json: data, data }),
    },
    echo: (page) => page.emit({ id: page.data.id }, { key: page.data.id }),
  },
};`;

test("a large integer stays exact in a failed hook's request, in files and in the feed", async (t) => {
  const site = await startSite(t, ({ path }) => ({
    status: path.startsWith('/gone') ? 400 : 200,
    headers: { 'content-type': 'application/json' },
    body: `[${IDS}]`,
  }));
  const folder = scratchFolder(t);
  folder.write('spider.js', SPIDER);
  const outputs = ['-o', 'out.csv', '-o', 'out.jsonl', '--changes', 'changes.jsonl'];
  await folder.crawld(['run', 'spider.js', '-p', `origin=${site.origin}`, ...outputs, ...IMPOLITE]).expect(3);

  const assertIds = (ids) => assert.deepEqual(ids.toSorted(), IDS.toSorted());
  assertIds(site.visits.filter(({ path }) => path === '/again').map(({ body }) => String(body).slice(6, -1)));
  assertIds(folder.read('out.csv').trim().split(/\s+/).slice(1));
  assertIds(folder.rows('out.jsonl').map(({ id }) => id));
  assertIds(folder.rows('changes.jsonl').map(({ key }) => key));
});

test('try --data hands a large integer on as a number', async (t) => {
  const folder = scratchFolder(t);
  folder.write('spider.js', SPIDER);
  folder.write('page.html', '<p>A post');
  const args = [
    'page.html',
    '--url',
    'http://saved.invalid/',
    '--step',
    'post',
    '--data',
    `{"id":${IDS[0]}}`,
    '--json',
  ];
  const { stdout } = await folder.crawld(['try', 'spider.js', ...args, '-p', 'origin=http://saved.invalid']).expect(0);
  assert.equal(JSON.parse(stdout).requests[0].body, `{"id":${IDS[0]}}`);
});
