import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import YAML from 'yaml';
import { crawldProgram } from '#src/cli/crawld-program.js';
import { buildProgram } from '#src/cli/ctl/program.js';
import { resolveSettings } from '#src/model/settings.js';
import { REFERENCE } from '../../.ci/reference.js';
import { serveExampleSite } from '../../examples/site/server.js';
import { IMPOLITE, PROJECT, scratchFolder } from '../support/folder.js';

const read = (file) => fs.readFileSync(path.join(PROJECT, file), 'utf8');
const inDocs = fs
  .readdirSync(path.join(PROJECT, 'docs'), { recursive: true })
  .flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : []));
const PAGES = ['README.md', 'CONTRIBUTING.md', 'examples/README.md', ...inDocs];

const blocks = (...languages) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, text]) => ({ page, language, text })),
  ).filter(({ language }) => languages.includes(language));

for (const [file, text] of Object.entries(REFERENCE)) {
  test(`${file} is current`, () => assert.ok(read(file) === text(), 'Run "npm run reference", and commit the file.'));
}

test('every link leads to a file, and to a heading in it', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = PAGES.flatMap((page) =>
    [
      ...read(page)
        .replace(/^```.*?^```/gms, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ].flatMap(([link, file, anchor]) => {
      const target = file ? path.join(path.dirname(page), file) : page;
      if (!fs.existsSync(path.join(PROJECT, target))) return [`${page}: ${link}`];
      const anchors = anchor ? [...read(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading)) : [''];
      return anchors.includes(anchor) ? [] : [`${page}: ${link}`];
    }),
  );
  assert.deepEqual(broken, []);
});

test('every command shown is one that the program takes', async () => {
  const disarm = (command) =>
    command.commands.length > 0 ? command.commands.forEach(disarm) : command.action(() => undefined);
  const shown = blocks('sh').flatMap(({ page, text }) =>
    [...text.replaceAll('\\\n', '').matchAll(/^(?:\w+=\S+ |npx )*(crawld|crawlctl) (.*)/gm)].map(([, bin, rest]) => ({
      page,
      bin,
      rest,
    })),
  );
  assert.ok(shown.length > 20);
  for (const { page, bin, rest } of shown) {
    const quoted = rest.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g);
    const end = quoted.findIndex((word) => /^[#|>&]/.test(word));
    const words = quoted.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/['"]/g, ''));
    const program = bin === 'crawld' ? crawldProgram() : buildProgram();
    disarm(program);
    await assert.doesNotReject(program.parseAsync(words, { from: 'user' }), `${page}: ${bin} ${rest}`);
    resolveSettings(
      Object.fromEntries(words.flatMap((word, i) => (words[i - 1] === '-s' ? [word.split(/=(.*)/, 2)] : []))),
    );
  }
});

/** A whole spider from a block, which may show only a part of one. */
function spiderFrom({ language, text }) {
  if (language === 'yaml') {
    const given = YAML.parse(text);
    if (given.crawls) return undefined;
    const steps = { shown: given.login ? { fields: { title: 'h1' } } : given, product: { fields: { title: 'h1' } } };
    return given.steps ? text : YAML.stringify({ start: 'https://site.example/', steps, login: given.login });
  }
  if (/^import /.test(text)) return text.includes('defineSpider') ? text : undefined;
  const [key, body] = /^\w+: /.test(text) ? [text, ''] : ['', text];
  return `export default { start: 'https://site.example/', ${key} steps: { shown(page) {\n${body}}, results() {} } };`;
}

test('every spider shown passes crawld check', async (t) => {
  const folder = scratchFolder(t);
  const spiders = blocks('yaml', 'ts', 'js').filter(spiderFrom);
  assert.ok(spiders.length > 10);
  for (const [n, block] of spiders.entries()) {
    const file = `${path.basename(block.page, '.md')}-${n}.${block.language}`;
    folder.write(file, spiderFrom(block));
    await folder.crawld(['check', file]).expect(0);
  }
});

test('the spiders shown for the shop crawl the example shop', async (t) => {
  const site = await serveExampleSite();
  t.after(() => site.close());
  const spiders = blocks('yaml', 'ts').filter(({ text }) => text.includes('https://shop.example/catalog'));
  assert.ok(spiders.length >= 2);
  const names = [];
  for (const { language, text } of spiders) {
    const folder = scratchFolder(t);
    folder.write(`shop.${language}`, text.replace('https://shop.example', site.origin));
    await folder.crawld(['run', `shop.${language}`, '-o', 'goods.jsonl', ...IMPOLITE]).expect(0);
    names.push(
      folder
        .rows('goods.jsonl')
        .map(({ name }) => name)
        .sort(),
    );
  }
  assert.ok(new Set(names[0]).size > 10);
  for (const found of names) assert.deepEqual(found, names[0]);
});
