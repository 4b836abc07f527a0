import assert from 'node:assert/strict';
import test from 'node:test';
import { SAVED_URL, stepping, workbench } from '../support/workbench.js';

const load = workbench();
const run = async (body, html = '', rest = '') => (await load(stepping(body, rest))).read(html);
const optionsOf = async (call) => (await run(call)).links[0].options;
const paths = ({ links }) => links.map(({ url }) => url.replace('http://saved.invalid', ''));

test('items keep their keys, and are copied when they are emitted', async () => {
  const { output } = await run(
    `const item = { n: 1, at: new Date(0), none: undefined }; page.emit(item, { key: 7 }); item.n = 2; page.emit(item);`,
  );
  assert.deepEqual(output.items, [
    { key: '7', json: '{"n":1,"at":"1970-01-01T00:00:00.000Z"}' },
    { json: '{"n":2,"at":"1970-01-01T00:00:00.000Z"}' },
  ]);
});

test('what is not JSON fails the request, naming the field and the line', async () => {
  const cases = [
    ['{ price: NaN }', /spider\.js:2: emit: price: NaN is not JSON/],
    ['{ a: [{ n: Infinity }] }', /a\[0\]\.n: Infinity/],
    ['{ f() {} }', /f: a function/],
    ['{ m: new Map() }', /m: a Map/],
    ['{ p: Promise.resolve() }', /p: a Promise.*Await/],
    ["{ name: page.css('h1') }", /name: a selection.*text\(\)/],
    ["{ d: new Date('x') }", /d: an invalid Date/],
    ['((a) => (a.self = a))({})', /self: a value that contains itself/],
    ['[1]', /expected an object, not a list/],
    ['null', /expected an object, not null/],
    ["{ s: 'x'.repeat(9e6) }", /itemSize/],
    ["{}, { key: 'k'.repeat(9000) }", /itemKey/],
    ["{}, { kye: 'k' }", /Did you mean "key"/],
  ];
  for (const [item, message] of cases) {
    const outcome = await run(`page.emit({ fine: 1 }); page.emit(${item});`);
    assert.deepEqual([outcome.kind, outcome.error, outcome.output], ['error', 'step', undefined], item);
    assert.match(outcome.message, message);
  }
});

test('a step that emits without end meets a limit', async () => {
  assert.match((await run(`const s = 'x'.repeat(4e6); for (;;) page.emit({ s });`)).message, /pageOutput/);
});

test('effects after a step has ended are ignored', async () => {
  const pipeline = `pipeline: [async (item) => { globalThis.late(); return item; }],`;
  const outcome = await run(
    `page.emit({ n: 1 }); globalThis.late = () => { page.emit({ n: 2 }); page.follow('/late'); page.report(1); };`,
    '',
    pipeline,
  );
  assert.deepEqual([outcome.items, outcome.links, outcome.output.reports], [[{ n: 1 }], [], undefined]);
});

test('a stray rejection and process.exit harm no other job', async () => {
  const spider = await load(
    stepping(`if (page.title === 'exit') process.exit(1);
      Promise.reject(new Error('stray rejection'));
      await new Promise((resolve) => setTimeout(resolve, 30)); page.emit({ ok: true });`),
  );
  const [first, exiting, last] = await Promise.all(
    ['a', 'exit', 'b'].map((title) => spider.read(`<title>${title}</title>`)),
  );
  assert.deepEqual([first.items, last.items], [[{ ok: true }], [{ ok: true }]]);
  assert.match(exiting.message, /spider\.js:2: .*process\.exit/);
});

test('the pipeline changes and drops items, and fails fast unless told not to', async () => {
  const stages = `pipeline: [(item) => { item.half = 1; if (item.n === 3) throw new Error('no 3'); return { n: item.n }; }, async (item) => item.n === 2 ? null : { ...item, seen: true }],`;
  const emit = `for (const n of [1, 2, 3]) page.emit({ n }, { key: n });`;
  assert.match((await run(emit, '', stages)).message, /spider\.js:1: no 3/);
  const lenient = await run(emit, '', `${stages} failFast: false,`);
  assert.deepEqual(lenient.items, [
    { n: 1, seen: true },
    { n: 3, seen: true },
  ]);
  assert.deepEqual(
    lenient.output.items.map(({ key }) => key),
    ['1', '3'],
  );
  assert.match(lenient.logs[0].message, /pipeline\[0\].*no 3/);
  assert.match((await run(emit, '', 'pipeline: [() => {}],')).message, /pipeline\[0\].*null to drop/);
});

test('follow takes URLs, lists, selections and links, and nothing', async () => {
  const html = '<a href="a">A</a><img src="/b"><p>/c</p><a href="/d" rel="nofollow">D</a><a href="mailto:x@y.z">M</a>';
  const outcome = await run(
    `page.follow([undefined, null, '', page.css('i'), page.css('a:first-child, img, p'), new Set([new URL('/e', page.url)])]); page.follow(page.links());`,
    html,
  );
  assert.deepEqual(paths(outcome), ['/list/a', '/b', '/c', '/e', '/d']);
  assert.equal(outcome.links[0].anchor, 'A');
  const polite = await load(stepping('page.follow(page.links())'), { settings: { nofollow: true } });
  assert.deepEqual(paths(await polite.read(html)), ['/list/a']);
});

test('request options become plain data', async () => {
  assert.deepEqual(
    await optionsOf(
      `page.follow('/x', { step: 'second', form: { q: 'a b', n: [1, 2], none: null }, timeout: '2s', priority: -1, headers: { 'X-A': 'b' } })`,
    ),
    {
      step: 'second',
      method: 'POST',
      body: 'q=a+b&n=1&n=2',
      timeout: 2000,
      priority: -1,
      headers: { 'content-type': 'application/x-www-form-urlencoded', 'x-a': 'b' },
    },
  );
  assert.deepEqual(await optionsOf(`page.follow('/x', { method: 'put', body: new Uint8Array([255]) })`), {
    step: 'first',
    method: 'PUT',
    body: '/w==',
    bodyEncoding: 'base64',
  });
  assert.deepEqual(
    await optionsOf(`page.follow('/x', { method: 'GET', render: true, dedupe: true, cookies: false })`),
    { step: 'first', render: {}, cookies: false },
  );
  assert.deepEqual(paths(await run(`page.follow('/x?a=1#top', { method: 'GET', form: { q: 'é' } })`)), [
    '/x?a=1&q=%C3%A9',
  ]);
  assert.deepEqual(await optionsOf(`page.download('/x', { types: ['image/*'], data: { n: 1 } })`), {
    step: 'first',
    role: 'download',
    data: { n: 1, page: SAVED_URL },
    filter: { types: ['image/*'] },
  });
});

test('options take the forms that JavaScript has for them, and null counts as left out', async () => {
  assert.deepEqual(
    await optionsOf(
      `page.follow('/x', { form: new URLSearchParams('a=1&a=2'), headers: new Headers({ 'X-A': 'b' }), priority: 1.5e12 + 0.5, cookies: true, step: null, data: null, dedupeKey: null })`,
    ),
    {
      step: 'first',
      method: 'POST',
      body: 'a=1&a=2',
      priority: 1.5e12 + 0.5,
      headers: { 'content-type': 'application/x-www-form-urlencoded', 'x-a': 'b' },
    },
  );
  assert.equal((await optionsOf(`page.follow('/x', { json: null })`)).body, 'null');
  const { output } = await run(`page.next('/2', { newest: 2000, oldest: 1000 })`);
  assert.deepEqual(output.listing, { newest: 2000, oldest: 1000 });
  const rewritten = await load(`export default { start: new URL('http://saved.invalid/'),
    rewriteUrl: (url) => new URL('/new', url), steps: { any: (page) => page.follow('/old') } };`);
  assert.deepEqual(paths(await rewritten.read('')), ['/new']);
});

test('wrong request options are refused, even with nothing to follow', async () => {
  const cases = [
    ["{ step: 'sec' + 'nd' }", /step "secnd" does not exist\. Did you mean "second"/],
    ['{ priorty: 1 }', /Did you mean "priority"/],
    ['{ priority: NaN }', /priority: expected a number/],
    ['{ timeout: 5 }', /timeout: 5 is not a number with a unit/],
    ["{ json: {}, body: 'x' }", /only one of/],
    ["{ method: 'GET', json: {} }", /GET request has no body/],
    ["{ headers: { a: 'x\\r\\nb: y' } }", /headers: .*one line/],
    ["{ cookies: { a: 'x; b=y' } }", /cookies\.a/],
    ['{ data: { n: NaN } }', /data\.n: NaN/],
    ["{ dedupe: false, dedupeKey: 'k' }", /not both/],
    ["'second'", /expected an object/],
  ];
  for (const [options, message] of cases) assert.match((await run(`page.follow([], ${options});`)).message, message);
  assert.match((await run('page.follow(7)')).message, /follow: expected a URL, a list or a selection, not 7/);
});

test('match routes what rewriteUrl has made', async () => {
  const spider =
    await load(`export default { rewriteUrl: (url) => url.includes('drop') ? null : url.replace('/old/', '/item/'), steps: {
    home: (page) => page.follow(['/old/1', '/item/1', '/item/2', '/drop', '/a.pdf', '/b.pdf', '/other']),
    item: { match: '/item/*', run() {} }, file: { match: /\\.pdf$/g, run() {} } } };`);
  const outcome = await spider.read('');
  assert.deepEqual(paths(outcome), ['/item/1', '/item/2', '/a.pdf', '/b.pdf', '/other']);
  assert.deepEqual(
    outcome.links.map(({ options }) => options.step),
    ['item', 'item', 'file', 'file', 'home'],
  );
});

test('next keeps the step and data, reads dates, and counts ahead', async () => {
  const spider = await load(
    stepping(
      `page.data.n = 2; page.next(page.css('a'), { newest: '2016年10月13日', oldest: page.title, earliest: new Date(5), overlap: '1s', fullEvery: '7d', ahead: 3 })`,
    ),
  );
  const outcome = await spider.read('<title>soon</title><a href="2">on</a>', { options: { data: { n: 1 } } });
  assert.deepEqual(paths(outcome), ['/list/2', '/list/3', '/list/4']);
  assert.deepEqual(outcome.links[2].options, { step: 'first', role: 'next', data: { n: 1 } });
  assert.deepEqual(outcome.output.listing, {
    newest: Date.UTC(2016, 9, 13),
    earliest: 5,
    overlap: 1000,
    fullEvery: 604_800_000,
  });
  assert.deepEqual(outcome.output.notes, ['next: oldest is no date']);
  const last = await spider.read('<title>2016-01-02</title>');
  assert.deepEqual([last.links, last.output.listing.oldest], [[], Date.UTC(2016, 0, 2)]);
});

test('only a step that reads depth depends on it', async () => {
  assert.equal((await run('page.emit({})')).output.usedDepth, undefined);
  assert.equal((await run('page.emit({ d: page.depth })')).output.usedDepth, true);
});

test('secrets are masked in logs and errors, and logs are bounded', async () => {
  const source = stepping(
    `for (let i = 0; i < 500; i++) page.log.info('pin %s', page.params.pin); throw new Error(encodeURIComponent(page.params.pin));`,
    `secrets: ['pin'],`,
  );
  const outcome = await (await load(source, { params: { pin: 'open sesame' } })).read('');
  assert.deepEqual(
    [outcome.logs[0].message, outcome.logs.length, outcome.message],
    ['pin ***', 201, 'spider.js:2: ***'],
  );
});

test('done and failed have effects of their own', async () => {
  const spider = await load(`export default { pipeline: [(item) => ({ ...item, piped: true })], steps: { a: { run() {},
    done({ reports, succeeded, data, emit, report }) { emit({ reports, succeeded, data }); report('up'); },
    failed(failure) { failure.emit({ error: failure.error }); failure.follow('mirror'); } } } };`);
  const hook = { id: 'x', step: 'a', url: SAVED_URL };
  const done = await spider.run({ ...hook, kind: 'done', reports: [1], succeeded: 1, failed: 0 });
  assert.deepEqual(
    [done.items, done.output.reports],
    [[{ reports: [1], succeeded: 1, data: {}, piped: true }], ['up']],
  );
  const failed = await spider.run({ ...hook, kind: 'failed', error: 'status 403' });
  assert.deepEqual([failed.items, paths(failed)], [[{ error: 'status 403', piped: true }], ['/list/mirror']]);
});
