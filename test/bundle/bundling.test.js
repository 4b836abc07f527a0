import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { builtinBundle, bundleFile, bundleText } from '#src/bundle/bundle.js';
import { scratchFolder } from '../support/folder.js';
import { workbench } from '../support/workbench.js';

const load = workbench();

function project(t, files) {
  const folder = scratchFolder(t);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(folder.path(name)), { recursive: true });
    folder.write(name, content);
  }
  return folder.path(Object.keys(files)[0]);
}

test('a file with bad bytes is refused by name, but a package is read as Node reads it', async (t) => {
  const latin1 = (text) => Buffer.from(text, 'latin1');
  const importing = (name) => `import name from '${name}'; export default { name, steps: { a() {} } };`;
  const refused = [
    [{ 's.yaml': latin1('steps: { a: { fields: { größe: h1 } } }') }, 's.yaml'],
    [{ 's.js': latin1('export default { name: "größe" };') }, 's.js'],
    [{ 's.js': importing('./name.js'), 'name.js': latin1('export default "größe";') }, 'name.js'],
  ];
  for (const [files, name] of refused) {
    const message = new RegExp(`${name}: it is not valid UTF-8. Save it again with the encoding UTF-8\\.$`);
    await assert.rejects(bundleFile(project(t, files)), { name: 'UsageError', message });
  }
  const files = { 's.js': importing('old'), 'node_modules/old/index.js': latin1('// ©\nmodule.exports = "tea";') };
  assert.equal((await load(await bundleFile(project(t, files)))).outline.name, 'tea');
});

const FILES = {
  'spider.ts': `import { defineSpider, type Page } from 'crawld';
import { shout } from 'loud';
import { beside, fail } from './lib/parts.js';
import sizes from './sizes.json';
export default defineSpider({ steps: { a: (page: Page) => page.title ? fail() : page.emit({ a: shout('a/b'), b: beside(), sizes }) } });`,
  'lib/parts.ts': `import fs from 'node:fs';
export const beside = (): string => fs.readFileSync(new URL('note.txt', import.meta.url), 'utf8');
export function fail(): never {
  throw new RangeError('deep'); // password: hunter2
}`,
  'lib/note.txt': 'beside',
  'sizes.json': '[1, 2]',
  'node_modules/loud/index.js': `/*! licence */ exports.shout = (text) => require('path').basename(text).toUpperCase();`,
};

test('a bundle holds its imports, and errors lead back to them', async (t) => {
  const file = project(t, FILES);
  const bundle = await bundleFile(file);
  fs.rmSync(path.join(path.dirname(file), 'node_modules'), { recursive: true });
  const spider = await load(bundle);
  assert.deepEqual((await spider.read('')).items, [{ a: 'B', b: 'beside', sizes: [1, 2] }]);
  assert.equal(
    (await spider.read('<title>x</title>')).message,
    `${path.dirname(file)}/lib/parts.ts:4: RangeError: deep`,
  );
  assert.doesNotMatch(bundle.code, /hunter2/);
  await assert.rejects(bundleFile(file), /spider\.ts:2:\d+: Could not resolve "loud"\. Install it/);
});

test('CommonJS and files as Windows saves them load', async (t) => {
  const code = `const { defineSpider } = require('crawld');\r\nmodule.exports = defineSpider({ name: 'thé', steps: { a() {} } });\r\n`;
  const yaml = 'name: thé\r\nsteps:\r\n  a: {}\r\n';
  for (const [name, text] of [
    ['s.cjs', code],
    ['S.YML', yaml],
  ]) {
    for (const encoding of ['utf8', 'utf16le']) {
      const bundle = await bundleFile(project(t, { [name]: Buffer.from(`\ufeff${text}`, encoding) }));
      assert.equal((await load(bundle)).outline.name, 'thé');
    }
  }
  await assert.rejects(bundleFile('no-such.yaml'), /no such file/);
  await assert.rejects(bundleFile('notes.txt'), /not a spider/);
});

const BASE = `const LIMIT = 10;
export default { name: 's', settings: { delay: '1s' }, steps: { a: (page) => page.emit({ n: LIMIT, s: 'a b', r: /x/i }) } };`;
const behaviourOf = async (text, file = 's.js') => (await bundleText(text, file)).behaviour;

test('behaviour is blind to comments, formatting, settings and the path', async () => {
  const same = [
    `// Why.\nconst LIMIT = 1e1\nexport default {\n  "name": "s",\n  steps: {\n    a: page => (page.emit({ n: LIMIT, /* so */ s: "a b", r: /x/i, })),\n  },\n}`,
    `const PAUSE = '2s'; const settings = { delay: PAUSE };\n${BASE.replace("settings: { delay: '1s' }", 'settings')}`,
  ];
  // A fixed value: if a release changes it, every user's pages count as changed.
  assert.equal(await behaviourOf(BASE), 'QStgUVI72l_pol5u');
  for (const text of same) assert.equal(await behaviourOf(text, 'other/name.mjs'), await behaviourOf(BASE), text);
  assert.equal(
    await behaviourOf("# Why\nsettings: { delay: 1s }\nsteps:\n  a: { next: 'a' }", 's.yaml'),
    await behaviourOf('{"steps": {"a": {"next": "a"}}}', 't.json'),
  );
});

test('the order of fields counts, and that of the keys of a rule does not', async () => {
  const of = (fields) => behaviourOf(`steps: { a: { fields: { ${fields} } } }`, 's.yaml');
  assert.equal(await of('a: { css: p, many: true }, b: q'), await of('a: { many: true, css: p }, b: q'));
  assert.notEqual(await of('a: p, b: q'), await of('b: q, a: p'));
});

test('behaviour changes with anything else', async () => {
  const edits = [
    ['10', '0'],
    ["'a b'", "'a  b'"],
    ["'a b'", "''"],
    ['/x/i', '/x/'],
    ['n: LIMIT', '[n]: LIMIT'],
    ['(page) =>', 'async (page) =>'],
    ['r: /x/i', 'r: /x/i, settings: 1'],
  ];
  const shared = (delay) =>
    `const settings = { delay: '${delay}' }; export default { settings, steps: { a: (page) => page.emit(settings) } };`;
  const texts = [BASE, ...edits.map(([from, to]) => BASE.replace(from, to)), shared('1s'), shared('2s')];
  const all = await Promise.all([
    ...texts.map((text) => behaviourOf(text)),
    ...['a', 'b'].map((css) => behaviourOf(`steps: { a: { next: ${css} } }`, 's.yaml')),
  ]);
  assert.equal(
    new Set([...all, builtinBundle('site').behaviour, builtinBundle('images').behaviour]).size,
    all.length + 2,
  );
});

test('behaviour follows imports, wherever the project lies', async (t) => {
  const edited = async (name, from, to) =>
    (await bundleFile(project(t, { ...FILES, [name]: FILES[name].replace(from, to) }))).behaviour;
  const original = await edited('lib/parts.ts', 'hunter2', 'another comment');
  assert.equal(await edited('sizes.json', ' ', '\n'), original);
  for (const edit of [
    ['lib/parts.ts', 'deep', 'deeper'],
    ['sizes.json', '2', '3'],
    ['node_modules/loud/index.js', 'Upper', 'Lower'],
  ]) {
    assert.notEqual(await edited(...edit), original);
  }
});
