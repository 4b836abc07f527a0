import assert from 'node:assert/strict';
import test from 'node:test';
import { exitCodeFor } from '#src/model/status.js';
import { crawlRig, titlesOf } from '../../support/crawl-rig.js';
import { anchors, page, startSite } from '../../support/site.js';

/** Each login is good for `allowance` pages. A wrong password gets `refusal`. */
async function club(t, { allowance = Infinity, size = 30, extra = [], refusal = { status: 403 } } = {}) {
  const state = { logins: 0, posts: 0, left: 0 };
  const toLogin = { status: 302, headers: { location: '/login' } };
  const site = await startSite(t, ({ path, method, body, headers }) => {
    if (path === '/robots.txt') return undefined;
    if (state.down) return { status: 502 };
    if (path === '/login' && method === 'GET')
      return page('Sign in', '<form method="post"><input name="password"></form>');
    if (path === '/login') {
      state.posts++;
      if (body !== 'password=right') return refusal;
      state.left = allowance;
      return { headers: { 'set-cookie': `session=${++state.logins}` }, body: page('Welcome') };
    }
    if (headers.cookie !== `session=${state.logins}` || state.left-- <= 0 || path === '/staff') return toLogin;
    return page(path, path === '/' ? anchors([...extra, ...Array.from({ length: size }, (_, n) => `/m${n}`)]) : '');
  });
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'],
      login: { url: '${site.origin}/login', run: (page) => page.submit(page.css('form'), { password: page.params.password }),
        expired: (page) => page.title === 'Sign in' },
      steps: { any(page) { page.emit({ title: page.title }); page.follow(page.css('a')); } } }`,
  );
  rig.params = { password: 'right' };
  return { state, rig };
}

test('each expiry brings one login, and the login page is never stored', async (t) => {
  const { state, rig } = await club(t, { allowance: 25, size: 70, extra: ['/login'] });
  const { result, counts } = await rig.run();
  assert.deepEqual([result, counts.fetched, state.logins], ['complete', 71, 3]);
  assert.equal(new Set(titlesOf(rig.items())).size, 71);
  assert.ok(!titlesOf(rig.items()).includes('Sign in'));
});

test('a login outlives restarts and rounds, until the password changes', async (t) => {
  const { state, rig } = await club(t);
  rig.settings = { maxPages: 20 };
  for (let run = 0; run < 3; run++) await rig.run();
  assert.equal(state.logins, 1);
  rig.params = { password: 'wrong' };
  assert.ok((await rig.run()).blocked);
});

for (const [name, refusal, posts] of [
  ['is refused', { status: 403 }, 2],
  ['shows the form again', page('Sign in', '<form method="post"><input type="password" name="password"></form>'), 2],
  ['only leaves the pages closed', page('Sign in'), 3],
]) {
  test(`a login that ${name} stops the crawl after ${posts} tries, and the right password resumes it`, async (t) => {
    const { state, rig } = await club(t, { refusal });
    rig.params = { password: 'wrong' };
    const status = await rig.run();
    assert.deepEqual([status.state, exitCodeFor(status), state.posts, rig.items()], ['stopped', 1, posts, []]);
    assert.match(status.reason, /login keeps failing/);
    rig.params = { password: 'right' };
    const { round, counts } = await rig.run();
    assert.deepEqual([round, counts.items, counts.failed], [1, 31, 0]);
  });
}

test('a page that always looks logged out fails alone', async (t) => {
  const { state, rig } = await club(t, { extra: ['/staff'] });
  const { result, counts, findings } = await rig.run();
  assert.deepEqual([result, counts.items, counts.failed, state.logins], ['partial', 31, 1, 3]);
  assert.match(Object.keys(findings.failures)[0], /login\.expired is true of this page/);
});

test('a login page that is down is no wrong password: the crawl can be opened again, and goes on', async (t) => {
  const { state, rig } = await club(t);
  state.down = true;
  await assert.rejects(rig.run(), /login page .* can't be fetched: status 502/);
  state.down = false;
  const crawl = await rig.open();
  await crawl.recover();
  assert.deepEqual([(await crawl.settled()).result, state.logins], ['complete', 1]);
});
