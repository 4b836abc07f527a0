import assert from 'node:assert/strict';
import test from 'node:test';
import { withSpider } from '#src/cli/with-spider.js';
import { HostGate } from '#src/politeness/gate.js';
import { tryPage } from '#src/trial/trial.js';
import { scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';

const FORM = page('Log in', '<form method="post" action="/session"><input name="user"></form>');
const disallow = (path) => ({ headers: { 'content-type': 'text/plain' }, body: `User-agent: *\nDisallow: ${path}` });
const to = (location) => ({ status: 302, headers: { location } });

/** Tries /page once for each member of `losses`, which says whose outcomes are lost. Gives the errors and the site. */
async function tried(t, routes, { login = false, losses = [() => false] } = {}) {
  const site = await startSite(t, { '/page': page('Page'), '/login': FORM, '/session': page('Welcome'), ...routes });
  const folder = scratchFolder(t);
  const logIn = `login: { url: '${site.origin}/login', run: (page) => page.submit(page.css('form'), { user: 'ann' }) },`;
  folder.write('s.js', `export default { start: ['${site.origin}/page'], ${login ? logIn : ''} steps: { any() {} } };`);
  const gate = new HostGate();
  const errors = [];
  await withSpider(folder.path('s.js'), {}, async (bundle, run) => {
    for (const isLost of losses) {
      const lossy = async (job) => {
        const outcome = await run(job);
        return isLost(job) ? { kind: 'lost', attempt: job.attempt } : outcome;
      };
      const { error } = await tryPage({ bundle, params: {}, settings: { delay: 0 }, trusted: true }, lossy, gate);
      errors.push(error?.replaceAll(site.origin, ''));
    }
  });
  return { errors, paths: site.paths() };
}

test('a try obeys robots.txt after a redirect, and names one that is unreachable', async (t) => {
  assert.deepEqual(await tried(t, { '/robots.txt': disallow('/secret'), '/page': to('/secret') }), {
    errors: ['it is refused: robots.txt line 2: Disallow: /secret'],
    paths: ['/page'],
  });
  assert.deepEqual(await tried(t, { '/robots.txt': { status: 503 } }), {
    errors: ['/robots.txt is unreachable: status 503'],
    paths: [],
  });
});

test('a try sends a password once, however the login fails', async (t) => {
  const refused = await tried(t, { '/robots.txt': disallow('/account'), '/session': to('/account') }, { login: true });
  const lost = await tried(t, {}, { login: true, losses: [(job) => job.options?.method === 'POST'] });
  assert.match(refused.errors[0], /^the login failed: .*Disallow: \/account/);
  assert.match(lost.errors[0], /^the login failed: .*went away/);
  for (const { paths } of [refused, lost]) assert.deepEqual(paths, ['/login', '/session']);
});

test('a try gives up on a job that is lost again and again', async (t) => {
  assert.deepEqual(await tried(t, {}, { losses: [(job) => job.kind === 'page'] }), {
    errors: ['its thread or worker went away 3 times in a row'],
    paths: ['/page', '/page', '/page'],
  });
});

test('a try keeps a long Retry-After, and says so instead of waiting', async (t) => {
  const busy = { '/page': { status: 429, headers: { 'retry-after': '3600' } } };
  const { errors, paths } = await tried(t, busy, { losses: [() => false, () => false] });
  assert.deepEqual([errors[0], paths], ['status 429', ['/page']]);
  assert.match(errors[1], /may not be asked for another .* by Retry-After/);
});
