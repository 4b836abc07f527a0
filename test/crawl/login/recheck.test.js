import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig } from '../../support/crawl-rig.js';
import { anchors, page, startSite } from '../../support/site.js';

const FORM = page('Log in', '<form method="post"><input type="password" name="password"></form>');
const GUEST = `(page) => page.css('.guest').length > 0`;

/** Its front page is open to all. Its 40 posts answer 404 without a session, which lasts for `allowance` of them. */
async function blog(t, expired) {
  const state = { posts: 0, session: 0, left: 0, allowance: Infinity, gone: new Set(), refusal: FORM };
  const site = await startSite(t, ({ path, method, headers }) => {
    const loggedIn = state.left > 0 && headers.cookie?.split('; ').includes(`id=${state.session}`);
    const missing = { status: 404, body: page('Not found', !loggedIn || state.plain404 ? '<p class="guest">' : '') };
    if (path === '/robots.txt') return undefined;
    if (path === '/') return page('Blog', anchors(Array.from({ length: 40 }, (_, n) => `/${n}`)));
    if (state.broken) return missing;
    if (method === 'POST') {
      state.posts++;
      if (state.refuses) return state.refusal;
      state.left = state.allowance;
      return { status: 302, headers: { location: '/', 'set-cookie': `id=${++state.session}` } };
    }
    if (path === '/login') return loggedIn ? { status: 302, headers: { location: '/' } } : FORM;
    if (!loggedIn || state.gone.has(Number(path.slice(1)))) return missing;
    state.left--;
    return page(path);
  });
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'],
      login: { url: '${site.origin}/login', run: (page) => page.submit(page.css('form'), { password: 'x' }), expired: ${expired} },
      steps: { any(page) { page.emit({ title: page.title }, { key: page.title }); page.follow(page.css('a')); } } }`,
    { alarm: false },
  );
  await rig.run();
  state.posts = 0;
  return { state, rig };
}

const removed = (gone) => [...gone].map((n) => `removed /${n}`).sort();

for (const [name, expired] of [
  ['with expired', GUEST],
  ['without expired', undefined],
]) {
  test(`sessions that keep ending remove only what is gone, also through crashes (${name})`, async (t) => {
    const { state, rig } = await blog(t, expired);
    Object.assign(state, { left: 5, allowance: 12, gone: new Set([2, 20, 39]) });
    const { counts } = await rig.run();
    assert.deepEqual([counts.items, counts.failed, rig.changes(2)], [38, 0, removed(state.gone)]);
    assert.ok(state.posts <= 6, `${state.posts} logins`);
    state.gone.add(7);
    await rig.runThrough(
      3,
      [6, 9, 12, 15].map((at) => ({ at, stored: at % 2 === 0 })),
    );
    assert.deepEqual(rig.changes(3), removed([7]));
  });

  test(`many pages that are really gone cost one login, and none in the next round (${name})`, async (t) => {
    const { state, rig } = await blog(t, expired);
    state.gone = new Set(Array.from({ length: 20 }, (_, n) => n * 2));
    assert.equal((await rig.run()).result, 'complete');
    await rig.run();
    assert.deepEqual([state.posts, rig.changes(2)], [1, removed(state.gone)]);
  });

  test(`a password that no longer works is reported, and removes nothing (${name})`, async (t) => {
    const { state, rig } = await blog(t, expired);
    Object.assign(state, { left: 5, refuses: true });
    const status = await rig.run();
    assert.deepEqual([status.state, status.blocked, state.posts], ['stopped', true, 2]);
    assert.match(status.reason, /wrong user name or password/);
    state.refuses = false;
    assert.deepEqual([(await rig.run()).counts.items, rig.changes(2)], [41, []]);
  });
}

test('an expired that is true of every 404 page costs two logins', async (t) => {
  const { state, rig } = await blog(t, GUEST);
  Object.assign(state, { plain404: true, gone: new Set([1, 5, 9, 30, 31, 39]) });
  const { result } = await rig.run();
  assert.deepEqual([result, state.posts, rig.changes(2)], ['complete', 2, removed(state.gone)]);
});

test('a form that comes back with a new cookie stops nothing, but no 404 is believed', async (t) => {
  const { state, rig } = await blog(t);
  Object.assign(state, { left: 0, refuses: true, refusal: { headers: { 'set-cookie': 'csrf=1' }, body: FORM } });
  const { counts, findings } = await rig.run();
  assert.deepEqual([counts.failed, state.posts, rig.changes(2)], [40, 1, []]);
  assert.match(Object.keys(findings.failures)[0], /login may not have worked/);
});

test('a site whose login page answers 404 too keeps its rows, and needs no person once it is well', async (t) => {
  const { state, rig } = await blog(t);
  state.broken = true;
  const { blocked, counts } = await rig.run();
  state.broken = false;
  assert.deepEqual([blocked, counts.failed, (await rig.run()).result, rig.feed().length], [false, 40, 'complete', 41]);
});
