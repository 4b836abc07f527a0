import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig, titlesOf } from '../../support/crawl-rig.js';
import { page, startSite } from '../../support/site.js';

async function blog(t, settings) {
  const posts = [0, 1, 2].map(() => ({ version: 1 }));
  const site = await startSite(t, ({ path }) => {
    if (path === '/')
      return page(
        'List',
        posts.map(({ version, tag }, n) => `<a href="/${n}" id="${version}" rel="${tag}">x</a>`).join(''),
      );
    const post = posts[path.slice(1)];
    return post && (post.answer ?? page(`Post ${path} ${post.version}`, '<p>Some text.</p>'));
  });
  const spider = (extra = '') => `{ start: ['${site.origin}/'], steps: {
    list(page) { for (const a of page.css('a')) page.follow(a, { step: 'post', version: a.attr('id'), data: { tag: a.attr('rel') } }); },
    post(page) { page.emit({ title: page.title, tag: page.data.tag ${extra} }); } } }`;
  const rig = await crawlRig(t, spider(), { retries: 0, ...settings });
  async function round() {
    site.visits.length = 0;
    rig.status = await rig.run();
    return site.paths().slice(1).sort();
  }
  await round();
  return { posts, rig, round, spider };
}

test('a page is asked for only when its version differs, or it has none', async (t) => {
  const { posts, rig, round } = await blog(t);
  assert.deepEqual(await round(), []);
  assert.deepEqual(rig.status.findings.spared, { version: 3 });
  [posts[0].version, posts[1].version] = [0, ''];
  assert.deepEqual(await round(), ['/0', '/1']);
  assert.deepEqual(await round(), ['/1']);
  assert.deepEqual(titlesOf(rig.items()), ['Post /0 0', 'Post /1', 'Post /2 1']);
});

test('a failed or blocked fetch does not record the new version', async (t) => {
  const { posts, rig, round } = await blog(t);
  Object.assign(posts[0], { version: 2, answer: { status: 500 } });
  Object.assign(posts[1], { version: 2, answer: { body: '' } });
  await round();
  assert.equal(rig.status.counts.failed, 2);
  for (const post of posts) delete post.answer;
  assert.deepEqual(await round(), ['/0', '/1']);
  assert.deepEqual(titlesOf(rig.items()), ['Post /0 2', 'Post /1 2', 'Post /2 1']);
  assert.deepEqual(await round(), []);
});

test('other data or another spider leaves no stale row under the same version', async (t) => {
  const { posts, rig, round, spider } = await blog(t);
  posts[2].tag = 'new';
  assert.deepEqual(await round(), ['/2']);
  assert.equal(rig.items().filter(({ tag }) => tag === 'new').length, 1);
  rig.spider = spider(', more: 1');
  assert.deepEqual(await round(), ['/0', '/1', '/2']);
  assert.equal(rig.items().filter(({ more }) => more).length, 3);
});

test('a replay earns no new version', async (t) => {
  const { rig, round, spider } = await blog(t, { archive: true });
  rig.spider = spider().replace("a.attr('id')", '7');
  const crawl = await rig.open();
  await crawl.replay();
  await crawl.settled();
  assert.deepEqual(await round(), ['/0', '/1', '/2']);
  assert.deepEqual(await round(), []);
});
