import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { packBatches, unpackBatch } from '#src/cluster/wire.js';
import { startApi } from '../support/api.js';
import { IMPOLITE, scratchFolder } from '../support/folder.js';
import { teaShop } from '../support/tea-shop.js';

const spiderFor = ({ site }) => `# Teas
name: teas
start: ${site.origin}/list/1
steps:
  list: { follow: { css: a.tea, step: tea }, next: '[rel=next]' }
  tea:
    key: name
    fields:
      name: h1
      price: { css: .price, type: number } # in euros
`;

const redesign = (_, usual) => usual?.replace('"price"', '"cost"');

test('a stopped crawl that is held is repaired from a sample, and nothing is applied', async (t) => {
  const shop = await teaShop(t, 24);
  const folder = scratchFolder(t);
  folder.write('teas.yaml', spiderFor(shop));
  const run = (file) => folder.crawld(['run', file, '-o', 'out.jsonl', ...IMPOLITE]);
  await run('teas.yaml').expect(0);
  const rows = folder.rows('out.jsonl');
  shop.fault = (_, usual) => usual?.replace(/<b class="price">.*<\/b>/, 'Ask us');
  assert.match((await run('teas.yaml').expect(3)).stderr, /crawlctl repair/);
  const { stderr } = await folder.crawlctl(['repair', '-o', 'fixed.yaml']).expect(1);
  assert.match(stderr, /tea\.fields\.price: its earlier values no longer stand in the pages/);
  assert.ok(!fs.readdirSync(folder.root).includes('fixed.yaml'));

  shop.fault = redesign;
  shop.site.visits.length = 0;
  const { stdout } = await folder.crawlctl(['repair', '-o', 'fixed.yaml']).expect(0);
  assert.match(stdout, /fields\.price +repaired +15 of 15 .*\.cost/);
  assert.equal(shop.site.visits.filter(({ path }) => path.startsWith('/tea/')).length, 15);
  assert.equal(folder.read('fixed.yaml'), spiderFor(shop).replace('.price', '.cost'));
  await run('fixed.yaml').expect(0);
  assert.deepEqual(new Set(folder.rows('out.jsonl')), new Set(rows));
});

test('a daemon repairs a crawl only while it is held, and leaves it so', async (t) => {
  const shop = await teaShop(t, 8);
  const { admin } = await startApi(t);
  const { name: crawl } = await admin.crawl({ spider: { file: 'teas.yaml', text: spiderFor(shop) } });
  assert.match((await admin.send('repair', { crawl })).message, /not held/);
  shop.fault = redesign;
  await admin.call('start', { crawl });
  const held = await admin.call('wait', { crawl });
  const { result, text } = await admin.call('repair', { crawl });
  assert.deepEqual([result, text], ['repaired', spiderFor(shop).replace('.price', '.cost')]);
  assert.deepEqual((await admin.call('wait', { crawl })).hold, held.hold);

  shop.fault = () => ({ status: 503 });
  assert.match((await admin.send('repair', { crawl })).message, /No sampled page could be read/);
});

test("a repair's job reaches a cluster's worker as it was", () => {
  const pages = [{ id: 'a', archived: Buffer.from([0, 255]), items: [{ links: 'x' }] }];
  const job = { kind: 'repair', attempt: '1', context: '{}', round: 2, pages, items: {}, links: [{ url: 'u' }] };
  assert.deepEqual(packBatches([job], 'leader', 0).flatMap(unpackBatch), [job]);
});
