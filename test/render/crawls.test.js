import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { eventually, IMPOLITE, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { browserOf } from '../support/rendering.js';
import { anchors, page, startSite } from '../support/site.js';

const built = (title, markup = '') =>
  `<!doctype html><body><script>document.title = '${title}'; document.body.innerHTML = ${JSON.stringify(markup)}</script>`;
const titlesIn = (folder) =>
  folder
    .rows('out.jsonl')
    .map(({ title }) => title)
    .sort();

/** Its form exists only once a script has run, and a script keeps half of the login. */
function startClub(t) {
  const form = '<form method=post><input name=password><button>in</button></form>';
  return startSite(t, ({ path, method, body, headers }) => {
    if (path === '/robots.txt') return undefined;
    if (path === '/welcome') return `<title>Welcome</title><script>document.cookie = 'seen=1'</script>`;
    if (path !== '/login') return page(/^(?=.*id=7)(?=.*seen=1)/.test(headers.cookie) ? 'Members' : 'Log in');
    if (method === 'GET' || body !== 'password=sesame') return built('Log in', form);
    return { status: 303, headers: { location: '/welcome', 'set-cookie': 'id=7; HttpOnly' } };
  });
}

function runClub(folder, { origin }, password) {
  folder.write(
    'club.js',
    `export default { name: 'club', start: ['${origin}/'],
      login: { url: '${origin}/login', expired: (page) => page.title === 'Log in',
        async render(tab, { params }) { await tab.fill('input', params.password); await tab.click('button'); } },
      steps: { any: (page) => page.emit({ title: page.title }) } };`,
  );
  return folder.crawld(['run', 'club.js', '-p', `password=${password}`, '-o', 'out.jsonl', ...IMPOLITE]);
}

describe('crawls in a browser', { skip: needs('chromium'), concurrency: 2 }, () => {
  test(
    'a browser killed mid-crawl costs no page, and none is left at the end',
    { skip: process.platform !== 'linux' },
    async (t) => {
      let release;
      const killed = new Promise((resolve) => (release = resolve));
      const site = await startSite(t, {
        '/robots.txt': 'User-agent: *\nDisallow: /secret',
        '/': built('Home', anchors(['/slow', '/leaves', '/hop'])),
        '/slow': `<script src="/held.js"></script>${built('Slow')}`,
        '/held.js': () => killed.then(() => ''),
        '/leaves': `<script>location.replace('/secret')</script>`,
        '/hop': `<script>location.replace('/landing')</script>`,
        '/landing': built('Landing'),
      });
      const folder = scratchFolder(t);
      const run = folder.crawld([
        'run',
        `${site.origin}/`,
        '-s',
        'render=true',
        '-s',
        'threads=1',
        '-o',
        'out.jsonl',
        ...IMPOLITE,
      ]);
      await eventually('a page is being built', () => site.paths().includes('/held.js'));
      process.kill(browserOf(run.child.pid).pid, 'SIGKILL');
      await eventually('it is tried again', () => site.paths().filter((path) => path === '/held.js').length > 1);
      const second = browserOf(run.child.pid);
      release();
      await run.expect(0);
      assert.deepEqual([titlesIn(folder), site.paths().includes('/secret')], [['Home', 'Landing', 'Slow'], false]);
      await eventually('Chromium has exited', () => second.running() === 0);
    },
  );

  test('a login in the browser serves plain requests too', async (t) => {
    const folder = scratchFolder(t);
    await runClub(folder, await startClub(t), 'sesame').expect(0);
    assert.deepEqual(titlesIn(folder), ['Members']);
  });

  test('a wrong password stops the crawl before it locks the account', async (t) => {
    const folder = scratchFolder(t);
    const club = await startClub(t);
    const run = await runClub(folder, club, 'hunter2').closed;
    const tries = club.visits.filter(({ method }) => method === 'POST').length;
    assert.ok(run.code !== 0 && tries >= 1 && tries <= 3, `exit ${run.code} after ${tries} tries`);
    assert.deepEqual(titlesIn(folder), []);
    assert.match(run.stderr, /login/i);
    assert.doesNotMatch(run.stderr, /hunter2/);
  });
});
