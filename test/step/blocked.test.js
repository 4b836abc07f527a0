import assert from 'node:assert/strict';
import test from 'node:test';
import { LOGIN_REPLY_STEP } from '#src/model/request.js';
import { anchors, page, startSite } from '../support/site.js';
import { workbench } from '../support/workbench.js';

const load = workbench();
const spiderWith = (options = '') =>
  load(`export default { steps: { a: { ${options} run: (page) => page.emit({ status: page.status }) } } };`);
const typed = (type, body, headers) => ({ headers: { 'content-type': type, ...headers }, body });
const PROSE = '<p>Green tea is steamed or pan fired soon after it is picked, which keeps its colour.</p>';
const CAPTCHA = '<div class="box g-recaptcha" data-sitekey="k"></div>';
const MENU = anchors(Array.from({ length: 15 }, (_, n) => `/${n}`));

/** Fetches each answer, and gives the outcomes. */
async function outcomesOf(t, spider, answers, job) {
  const { origin } = await startSite(t, ({ path }) => answers[path.slice(1)]);
  const outcomes = [];
  for (const n of answers.keys()) outcomes.push(await spider.fetch(`${origin}/${n}`, job));
  return outcomes;
}
const kindsOf = async (...given) => (await outcomesOf(...given)).map(({ kind }) => kind);

test('an answer that stands in for the page is blocked, with its reason', async (t) => {
  const cases = [
    [{ status: 403, headers: { 'cf-mitigated': 'challenge' } }, /Cloudflare challenge \(status 403/],
    [{ status: 202, headers: { 'x-amzn-waf-action': 'challenge' } }, /AWS WAF/],
    [{ status: 404, headers: { 'x-vercel-mitigated': 'deny' } }, /Vercel/],
    [{ status: 302, headers: { location: 'https://shop.queue-it.net/?c=shop&e=sale' } }, /redirect to a Queue-it/],
    [{ body: '' }, /empty/],
    [typed('', '\ufeff \r\n'), /empty/],
    [page('Hetki', '<script>window._cf_chl_opt = {};</script>'), /Cloudflare/],
    ['<html><iframe src="/_Incapsula_Resource?CWUDNSAI=9"></iframe>', /Imperva/],
    [page('Shop', `<form>${CAPTCHA}<input type="submit"></form>`), /nothing but a captcha/],
    [{ headers: { 'retry-after': '1' }, body: page('Tulemme pian takaisin') }, /Retry-After/],
    [typed('application/json', '{"error":"later"}', { 'retry-after': '1' }), /Retry-After/],
    [page('Odota', '<meta http-equiv="refresh" content="5">Olet jonossa'), /reloads itself/],
    [page('Access Denied | Tea House'), /"Access Denied"/],
    [page('Tea House', '<h1>ACCÈS <b>REFUSÉ</b></h1>'), /ACCÈS REFUSÉ/],
    [page('Tea House', '<h1>We’ll be back soon!</h1>'), /back soon/],
    [page('Ведутся технические работы'), /работы/],
    [page('ただいまメンテナンス中です。'), /メンテナンス/],
    [
      typed(
        'text/html; charset=windows-1251',
        Buffer.from('<h1>\xc4\xee\xf1\xf2\xf3\xef \xe7\xe0\xef\xf0\xe5\xf9\xb8\xed</h1>', 'latin1'),
      ),
      /Доступ запрещён/,
    ],
    [page('Maintenance'), /Maintenance/],
    ['Error establishing a database connection', /database/],
    [typed('text/plain', 'Too many requests. Slow down.'), /Too many requests/],
  ];
  const outcomes = await outcomesOf(
    t,
    await spiderWith(),
    cases.map(([answer]) => answer),
  );
  cases.forEach(([, reason], n) => assert.match(outcomes[n].reason ?? `${outcomes[n].kind} ${n}`, reason));
  assert.equal(outcomes[9].retryAfterMs, 1000);
});

test('a real page is not, however much it looks like one', async (t) => {
  const answers = [
    page('Access denied', PROSE.repeat(30)),
    page('Access denied', MENU),
    page('Why you see "Access denied"', PROSE),
    page('Access Denied', '<h1>Access Denied</h1><b class="price">$9</b>'),
    page('Maintenance', PROSE.repeat(3)),
    page('Maintenance kit'),
    page('Challenges', '<p>They define <code>window._cf_chl_opt</code>.</p>'),
    page('Contact', `<form><input name="mail"><textarea name="text"></textarea>${CAPTCHA}</form>`),
    page('Please wait', '<div id="app"></div><noscript>Enable JavaScript.</noscript><script src="/app.js"></script>'),
    page(
      'Shop',
      '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script><script src="/_Incapsula_Resource?SWJIYLWA=1"></script>',
    ),
    page('Moved', '<meta http-equiv="refresh" content="0; url=/new">'),
    page('Weather', '<meta http-equiv="refresh" content="5"><table><tr><td>Wind<td>3</table>'),
    { headers: { 'retry-after': '1', 'x-kpsdk-ct': 'a' }, body: page('Shop', MENU) },
    typed('application/json', '{"error":null,"rows":[1]}', { 'retry-after': '1' }),
    typed('text/csv', ''),
    { status: 204 },
    { status: 403, body: page('403 Forbidden') },
  ];
  const kinds = await kindsOf(t, await spiderWith('statuses: [403],'), answers);
  assert.deepEqual({ ...kinds }, { ...answers.map(() => 'page') });
});

test('an empty body of another type or method is blocked only where there was one before', async (t) => {
  const spider = await spiderWith();
  const [full, empty] = await outcomesOf(t, spider, [typed('text/csv', 'a,b'), typed('text/csv', '')]);
  const kindOf = async (answer, job) => (await kindsOf(t, spider, [answer], job))[0];
  assert.equal(await kindOf(typed('text/csv', ''), { known: full.response }), 'blocked');
  assert.equal(await kindOf(typed('text/csv', ''), { known: empty.response }), 'unchanged');
  assert.equal(await kindOf('', { options: { method: 'POST' } }), 'page');
  assert.equal(await kindOf('', { options: { method: 'POST' }, known: full.response }), 'blocked');
  assert.equal(await kindOf('', { options: { method: 'HEAD' } }), 'page');
  assert.equal(await kindOf('', { options: { step: LOGIN_REPLY_STEP } }), 'page');
});

test('a block page in place of the type that a step read before is blocked', async (t) => {
  const spider = await spiderWith("types: ['application/json'],");
  const [{ response: known }] = await outcomesOf(t, spider, [typed('application/json', '[1]')]);
  assert.deepEqual(await kindsOf(t, spider, [page('Access denied')], { known }), ['blocked']);
});

test("a step's own blocked marks further answers, or turns detection off", async (t) => {
  const answers = [
    page('Shop', '<p id="queue">'),
    page('Shop'),
    { headers: { 'cf-mitigated': 'challenge' }, body: '' },
  ];
  for (const blocked of ["'#queue'", "(page) => page.css('#queue')", "async (page) => page.text.includes('queue')"])
    assert.deepEqual(await kindsOf(t, await spiderWith(`blocked: ${blocked},`), answers), [
      'blocked',
      'page',
      'blocked',
    ]);
  assert.deepEqual(await kindsOf(t, await spiderWith('blocked: false,'), answers), ['page', 'page', 'page']);
});

test('a spider without code marks them by CSS, XPath or a JSON path, and a wrong selector is refused', async () => {
  const declared = (blocked) => load(`steps: { a: { blocked: ${blocked} } }`, { file: 's.yaml' });
  const cases = [
    ['.queue', 'text/html', '<p class="queue">', '<p>'],
    ['{ xpath: //h4 }', 'text/html', '<h4>', '<p>'],
    ['{ path: busy }', 'application/json', '{"busy":true}', '{"busy":false}'],
  ];
  for (const [blocked, type, marked, plain] of cases) {
    const { read } = await declared(blocked);
    assert.deepEqual([(await read(marked, { type })).kind, (await read(plain, { type })).kind], ['blocked', 'page']);
  }
  assert.equal((await declared(false)).outline.steps[0].blocked, false);
  await assert.rejects(declared("'p['"), /s\.yaml:1.*blocked/);
  await assert.rejects(spiderWith("blocked: 'p[',"), /blocked/);
  await assert.rejects(spiderWith('blocked: true,'), /a CSS selector, a function of the page, or false/);
});
