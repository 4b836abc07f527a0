import assert from 'node:assert/strict';
import test from 'node:test';
import { build } from 'esbuild';
import { eventually, IMPOLITE, parseLines, PROJECT, scratchFolder } from '../support/folder.js';
import { anchors, page, startSite } from '../support/site.js';

test('a lazy start resumes after a kill, and gives each page once', async (t) => {
  const site = await startSite(t, ({ path }) => (path === '/robots.txt' ? undefined : page(path)));
  const folder = scratchFolder(t);
  folder.write(
    's.js',
    `import { existsSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    export default { async *start() { for (let n = 0; n < 60; n++) { while (n === 30 && !existsSync('go')) await sleep(20); yield '${site.origin}/' + n; } },
      steps: { a: (page) => page.emit({ title: page.title }) } };`,
  );
  const args = ['run', 's.js', '-o', 'out.jsonl', ...IMPOLITE];
  const first = folder.crawld(args);
  await eventually('the first half is written', () => folder.read('out.jsonl').split('\n').length > 30);
  await first.kill();
  folder.write('go', '');
  await folder.crawld(args).expect(0);
  const all = Array.from({ length: 60 }, (_, n) => `/${n}`).sort();
  assert.deepEqual(
    [
      folder
        .rows('out.jsonl')
        .map(({ title }) => title)
        .sort(),
      site.paths().sort(),
    ],
    [all, all],
  );
});

test('the summary names idle rules, unreached steps and unreadable values', async (t) => {
  const { origin } = await startSite(t, { '/': page('Home', '<p>on request</p>') });
  const folder = scratchFolder(t);
  folder.write(
    's.yaml',
    `start: ${origin}/\nsteps:\n  home:\n    fields: { price: { css: p, type: number } }\n    follow: { css: a, step: forgotten }\n  forgotten: {}`,
  );
  const { stderr } = await folder.crawld(['run', 's.yaml', ...IMPOLITE]).expect(0);
  for (const remark of [/steps\.home\.follow/, /forgotten/, /price: a value is no number/])
    assert.match(stderr, remark);
});

test('pages are asked for ahead, and the end of the listing is no failure', async (t) => {
  const site = await startSite(t, ({ path }) => {
    const number = Number(path.split('=')[1]);
    return number <= 7 ? page(number, anchors(number < 7 ? [`?p=${number + 1}`] : [])) : undefined;
  });
  const folder = scratchFolder(t);
  folder.write(
    's.yaml',
    `start: ${site.origin}/?p=1\nsteps:\n  list: { fields: { n: { css: title, type: number } }, next: { css: a, ahead: 4 } }`,
  );
  const { stdout } = await folder.crawld(['run', 's.yaml', ...IMPOLITE]).expect(0);
  assert.deepEqual(
    parseLines(stdout)
      .map(({ n }) => n)
      .sort(),
    [1, 2, 3, 4, 5, 6, 7],
  );
  assert.equal(new Set(site.paths()).size, site.paths().length);
  assert.ok(site.paths().includes('/?p=8'));
});

test('a comment or a setting runs no step again, and an edit does', async (t) => {
  const { origin } = await startSite(t, { '/': page('Home') });
  const folder = scratchFolder(t);
  const source = `export default { start: ['${origin}/'], settings: { retries: 1 }, steps: { a: (page) => page.emit({ ran: Math.random() }) } };`;
  async function round(text) {
    folder.write('s.js', text);
    return parseLines((await folder.crawld(['run', 's.js', ...IMPOLITE]).expect(0)).stdout)[0].ran;
  }
  const first = await round(source);
  assert.equal(await round(`// A note.\n${source.replace('retries: 1', 'retries: 2')}`), first);
  assert.notEqual(await round(source.replace('Math.random()', '1 + Math.random()')), first);
});

test('the site spider starts without the libraries that read spiders', async () => {
  const entryPoints = ['workers/worker.ts', 'workers/builtin/site.ts', 'src/bundle/bundle.ts', 'src/cli/crawld.ts'];
  const options = {
    entryPoints,
    absWorkingDir: PROJECT,
    outdir: 'unused',
    outbase: '.',
    bundle: true,
    write: false,
    metafile: true,
  };
  const { inputs } = (await build({ ...options, platform: 'node', format: 'esm', packages: 'external' })).metafile;
  const loaded = new Set(entryPoints);
  for (const file of loaded) {
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind === 'import-statement') loaded.add(path);
  }
  assert.ok(loaded.has('workers/step/page-job.ts'));
  assert.deepEqual(
    ['zod', 'yaml', 'esbuild', 'src/bundle/syntax.ts'].filter((name) => loaded.has(name)),
    [],
  );
});
