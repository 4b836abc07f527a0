import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import test from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import vm from 'node:vm';
import { Worker } from 'node:worker_threads';
import { runStep } from 'crawld/testing';
import { serveExampleSite } from '../../examples/site/server.js';
import { IMPOLITE, PROJECT, scratchFolder } from '../support/folder.js';
import { startSite } from '../support/site.js';

const url = 'https://shop.example/a/1';
const body = '<h1>Tea</h1>';
const oneStep = (step, rest) => ({ steps: { only: step }, ...rest });
const heading = (page) => page.emit({ name: page.css('h1').text() });

test("the manual's tests pass, and their process ends with nothing left behind", async (t) => {
  const site = await serveExampleSite();
  t.after(site.close);
  const folder = scratchFolder(t);
  const manual = fs.readFileSync(path.join(PROJECT, 'docs/testing.md'), 'utf8');
  for (const [, file, address] of manual.matchAll(/^curl -o (\S+) http:\/\/[^/]+(\S+)/gm))
    folder.write(file, await (await fetch(site.origin + address)).text());
  for (const name of ['node_modules', 'tmp']) fs.mkdirSync(folder.path(name));
  fs.symlinkSync(PROJECT, folder.path('node_modules/crawld'));
  for (const file of ['shop.js', 'shop.yaml']) fs.copyFileSync(path.join(PROJECT, 'examples', file), folder.path(file));
  const blocks = [...manual.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);
  blocks.forEach((code, n) => folder.write(`${n}.js`, code));
  folder.write('all.js', blocks.map((_, n) => `import './${n}.js';`).join('\n'));
  folder.write('package.json', '{"type":"module"}');
  const before = fs.readdirSync(folder.root);
  const options = { cwd: folder.root, env: { TMPDIR: folder.path('tmp') } };
  const { stdout } = await promisify(execFile)(process.execPath, ['--test-reporter=tap', 'all.js'], options);
  assert.match(stdout, new RegExp(`^# pass ${manual.match(/^test\(/gm).length}$`, 'm'));
  assert.deepEqual([fs.readdirSync(folder.root), fs.readdirSync(folder.path('tmp'))], [before, []]);
});

test('items, keys and kinds are those of a crawl', async (t) => {
  const page = Buffer.from('<meta charset="windows-1252"><li>Th\xe9<li>drop<li>same<li>same<li>other', 'latin1');
  const { origin } = await startSite(t, { '/': { headers: { 'content-type': 'text/html' }, body: page } });
  const folder = scratchFolder(t);
  folder.write(
    's.mjs',
    `export default {
      start: '${origin}/',
      pipeline: [(item) => (item.name === 'drop' ? null : { ...item, tag: 1 })],
      steps: { only(page) {
        for (const name of page.css('li').texts())
          page.emit({ name, at: new Date(0), none: undefined }, name === 'Thé' ? { kind: 'tea' } : { key: 'k' });
      } } };`,
  );
  await folder.crawld(['run', 's.mjs', '-o', 'o.jsonl', '--changes', 'c.jsonl', ...IMPOLITE]).expect(0);
  assert.equal(folder.rows('o.jsonl').length, 2);
  for (const spider of [folder.path('s.mjs'), (await import(folder.path('s.mjs'))).default]) {
    const { items, keys, kinds, warnings } = await runStep(spider, 'only', { url: origin, body: page });
    assert.deepEqual(items, folder.rows('o.jsonl'));
    assert.deepEqual(
      keys,
      folder.rows('c.jsonl').map(({ key }) => key),
    );
    assert.deepEqual(kinds, ['tea', 'only']);
    assert.deepEqual(warnings, ['different items have the key "k", and only the first is kept']);
  }
});

test('a page is read by its type and charset', async () => {
  const read = async (input) =>
    (
      await runStep(
        oneStep((page) => page.emit({ of: [page.type, page.text] })),
        'only',
        { url, ...input },
      )
    ).items[0].of;
  const declared = '<meta charset="gbk"><p>茶';
  assert.deepEqual(await read({ body: declared }), ['text/html', declared]);
  const headers = { 'Content-Type': 'text/html; charset=shift_jis' };
  assert.deepEqual(await read({ body: Uint8Array.of(0x92, 0x83), headers }), ['text/html', '茶']);
  assert.deepEqual(await read({ body: '茶', headers }), ['text/html', '茶']);
  assert.deepEqual(await read({ body: Buffer.from('\ufeff<p>茶', 'utf16le') }), ['text/html', '<p>茶']);
  assert.equal((await read({ body: Buffer.from('\ufeff {"a":1}') }))[0], 'application/json');
  assert.equal((await read({ body: '<?xml version="1.0"?><a/>' }))[0], 'application/xml');
});

test('requests, downloads and skipped links are told apart', async () => {
  const spider = {
    params: { shelf: null, password: null },
    steps: {
      list(page) {
        page.follow(['/item/2', 'https://else.example/', '/private'], { data: { depth: page.depth } });
        page.follow('search', { json: { q: 1 } });
        page.download('a.pdf');
        page.report(1);
        page.log.info('hello');
      },
      item: { match: '/item/*', run() {} },
    },
  };
  const result = await runStep(spider, 'list', { url, body, depth: 2, settings: { exclude: ['/private'] } });
  const post = { method: 'POST', body: '{"q":1}', headers: { 'content-type': 'application/json' } };
  assert.deepEqual(result.requests, [
    { url: 'https://shop.example/item/2', step: 'item', data: { depth: 2 } },
    { url: 'https://shop.example/a/search', step: 'list', ...post },
  ]);
  assert.deepEqual(result.downloads, [{ url: 'https://shop.example/a/a.pdf' }]);
  assert.deepEqual(
    result.skipped.map((skip) => skip.url),
    ['https://else.example/', 'https://shop.example/private'],
  );
  assert.deepEqual([result.reports, result.logs], [[1], [{ level: 'info', message: 'hello' }]]);
  assert.deepEqual(result.warnings, ['the param shelf has no value']);
});

test("a step's error is its own, with the author's line", async (t) => {
  const own = new RangeError('no');
  await assert.rejects(
    runStep(
      oneStep(() => Promise.reject(own)),
      'only',
      { url, body },
    ),
    (error) => error === own,
  );
  const folder = scratchFolder(t);
  folder.write('price.ts', 'export function price(text: string) {\n  return text.trim();\n}');
  folder.write(
    's.ts',
    "import { price } from './price';\nexport default { steps: {\n  only: (page) => price(page.title) } };",
  );
  await assert.rejects(runStep(folder.path('s.ts'), 'only', { url, body }), ({ name, stack }) => {
    assert.match(stack, /price\.ts:2:\d+\)\n.*s\.ts:3:\d+/);
    return name === 'TypeError';
  });
});

test('it rejects where a crawl would get no rows', async () => {
  const run = (input, step = {}, rest) =>
    runStep(oneStep({ run: heading, ...step }, rest), 'only', { url, body, ...input });
  await assert.rejects(run({ status: 404 }), /status 404/);
  assert.equal((await run({ status: 404 }, { statuses: [404] })).items.length, 1);
  await assert.rejects(
    run({ status: 302, headers: { location: '/b' } }),
    /redirected \(302\) to https:\/\/shop.example\/b/,
  );
  await assert.rejects(run({}, { blocked: 'h1' }), /blocked: /);
  await assert.rejects(run({}, {}, { login: { url, run() {}, expired: () => true } }), /login had expired/);
  await assert.rejects(run({ settings: { maxBody: '5B' } }), /maxBody/);
  await assert.rejects(run({}, { run: (page) => page.emit({ price: NaN }) }), /price: NaN is not JSON/);
  const { items, warnings } = await run({}, { types: ['application/json'] });
  assert.deepEqual([items, warnings], [[], ["the step's types leave out text/html, so the page was not read"]]);
});

test('a browser and middleware need a word from the test', async () => {
  await assert.rejects(runStep(oneStep({ render: true, run: heading }), 'only', { url, body }), /rendered: true/);
  const shout = async (request, next) => ({ body: (await next(request)).body.toString().toUpperCase() });
  const run = (layer, middleware) =>
    runStep(oneStep(heading, { middleware: [layer] }), 'only', { url, body, middleware });
  await assert.rejects(run(shout), /middleware: true/);
  assert.deepEqual((await run(shout, true)).items, [{ name: 'TEA' }]);
  assert.deepEqual((await run(shout, false)).items, [{ name: 'Tea' }]);
  assert.match((await run(() => ({ body }), true)).warnings[0], /never called next/);
});

test('wrong arguments are named', async () => {
  const spider = oneStep(heading);
  for (const [args, message] of [
    [[spider, 'onyl', { url, body }], /Did you mean "only"/],
    [[spider, 'only', { url, html: body }], /option "html" does not exist/],
    [[spider, 'only', { body }], /give the page's url/],
    [[spider, 'only', { url }], /either body or file/],
    [[spider, 'only', { url, file: 'missing.html' }], /can't read missing\.html/],
    [[spider, 'only', { url, body, settings: { dealy: 1 } }], /delay/],
    [[undefined, 'only', { url, body }], /takes a spider or its path/],
    [[{ default: spider }, 'only', { url, body }], /default/],
    [[oneStep({ run: heading, mach: '/' }), 'only', { url, body }], /steps\.only\.mach.*"match"/],
    [[oneStep({ fields: { a: '[' } }), 'only', { url, body }], /Bad CSS selector/],
  ])
    await assert.rejects(runStep(...args), { name: 'UsageError', message });
});

test('it works in a context of its own whose require loads no ES module, as under Jest', async () => {
  const __filename = createRequire(import.meta.url).resolve('crawld/testing');
  const require = (name) => process.getBuiltinModule(name) ?? assert.fail(`it required ${name}`);
  const context = vm.createContext({ exports: {}, require, __filename });
  vm.runInContext(fs.readFileSync(__filename, 'utf8'), context);
  const inContext = (step) =>
    vm.runInContext(
      `exports.runStep({ start: () => Promise.resolve(new Set()), steps: { a: ${step}, b: { match: /2$/, run() {} } } }, 'a', ${JSON.stringify({ url, body })})`,
      context,
    );
  const { requests } = await inContext("(page) => page.follow('2', { version: new Date(0) })");
  assert.deepEqual({ ...requests[0] }, { url: 'https://shop.example/a/2', step: 'b', version: new Date(0).toJSON() });
  assert.equal(Object.getPrototypeOf(requests), vm.runInContext('Array.prototype', context));
  await assert.rejects(inContext('(page) => page.emit({ at: new Date(NaN) })'), /invalid Date/);
});

test("a runner's thread keeps its console and its exit", async () => {
  const code = `const before = [console.log, process.exit];
    import('${import.meta.resolve('crawld/testing')}')
      .then(({ runStep }) => runStep('${PROJECT}/examples/shop.js', 'list', ${JSON.stringify({ url, body })}))
      .then(() => require('node:worker_threads').parentPort.postMessage(before[0] === console.log && before[1] === process.exit));`;
  assert.deepEqual(await once(new Worker(code, { eval: true }), 'message'), [true]);
});

test('a saved page may be named by a file: URL, as text or as an object', async (t) => {
  const folder = scratchFolder(t);
  folder.write('a page.html', '<h1>Urn</h1>');
  const file = pathToFileURL(folder.path('a page.html'));
  for (const given of [file, file.href]) {
    const { items } = await runStep(oneStep({ fields: { name: 'h1' } }), 'only', { url, file: given });
    assert.deepEqual(items, [{ name: 'Urn' }]);
  }
});
