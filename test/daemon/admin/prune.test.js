import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { startApi } from '../../support/api.js';
import { eventually } from '../../support/folder.js';
import { anchors, page, startSite } from '../../support/site.js';

test('prune deletes the files of removed items, and no other', async (t) => {
  const { folder, admin, addUser } = await startApi(t);
  const lists = { '/a': ['current', 'gone', 'edited', 'shared', 'back'], '/b': ['shared'] };
  let answering;
  const site = await startSite(t, async ({ path: asked }) => {
    await answering;
    if (asked.endsWith('.txt')) return { headers: { 'content-type': 'text/plain' }, body: asked };
    return lists[asked] && page('List', anchors(lists[asked].map((name) => `/${name}.txt`)));
  });
  const downloads = folder.path('files');
  fs.mkdirSync(downloads);
  fs.writeFileSync(path.join(downloads, 'mine.txt'), '');
  // The user's own file, under an item that only looks like a download's.
  const forged = { path: 'mine.txt', sha256: 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855' };
  const add = (name) => {
    const text = `export default { start: ['${site.origin}/${name}'], steps: { list(page) {
      page.download(page.css('a'));
      if (page.text.includes('gone')) page.emit(${JSON.stringify(forged)}, { key: 'download mine' });
    } } };`;
    return admin.crawl({ name, spider: { file: 's.js', text }, settings: { downloads, alarm: false } });
  };
  async function nextRound(crawl, names) {
    lists[`/${crawl}`] = names;
    await admin.call('start', { crawl });
    await admin.call('wait', { crawl });
  }
  const stem = (file) => /^[a-z]+/.exec(path.basename(file))[0];
  const files = () => fs.readdirSync(downloads).filter((name) => !name.startsWith('.'));
  const prune = async () => (await folder.ask('prune', 'a')).map(({ file, reason }) => [stem(file), reason]).sort();

  await add('a');
  await add('b');
  fs.writeFileSync(
    path.join(
      downloads,
      files().find((name) => stem(name) === 'edited'),
    ),
    '/EDITED.txt',
  );
  await nextRound('a', ['current']);
  await nextRound('a', ['current', 'back']);
  assert.equal(files().length, 6);
  assert.equal((await (await addUser('op', 'operator')).send('prune', { crawl: 'a' })).status, 403);

  let answer;
  answering = new Promise((resolve) => (answer = resolve));
  await admin.call('start', { crawl: 'b' });
  await eventually('b runs', async () => (await admin.call('crawlStatus', { crawl: 'b' })).state === 'running');
  assert.match((await folder.crawlctl(['prune', 'a']).expect(1)).stderr, /"b" is running/);
  answer();
  await admin.call('wait', { crawl: 'b' });

  const edited = ['edited', 'it has changed since it was saved'];
  const kept = [['back', 'an item of "a" names it'], edited, ['gone', null], ['shared', 'an item of "b" names it']];
  assert.deepEqual(await prune(), kept);
  await nextRound('b', ['current']);
  assert.deepEqual(await prune(), [edited, ['shared', null]]);
  assert.deepEqual(files().map(stem).sort(), ['back', 'current', 'edited', 'mine']);
});
