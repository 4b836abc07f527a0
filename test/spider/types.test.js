import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import ts from 'typescript';
import { PROJECT, scratchFolder } from '../support/folder.js';

// Each line marked "wrong" must be a compile error, and no other.
const SOURCE = `import { defineSpider } from 'crawld';
defineSpider({
  name: 'shop',
  start: ({ params }) => [\`\${params.site}/catalog\`, { url: 'https://a.example/', step: 'product' }],
  settings: { delay: '500ms', archive: true, hosts: ['a.example'] },
  pipeline: [(item) => (item.name ? item : null), async (item) => ({ ...item, seen: true })],
  middleware: [async (request, next) => next(request), () => ({ body: '' }), (request) => fetch(request.url)],
  login: { url: 'https://a.example/', run: (page) => page.submit(page.css('form'), { pw: page.params.pw }), expired: (page) => page.status === 401 },
  steps: {
    list(page) {
      for (const row of page.xpath('//tr')) page.follow(row.css('a'), { step: 'product', data: { shelf: row.text() } });
      page.next(page.links(), { newest: new Date(), oldest: page.css('time').text(), fullEvery: '7d' });
      page.follow('/', { step: 'prodcut' }); // wrong
      page.follow('/', { priorty: 1 }); // wrong
      page.follow('/', { timeout: 5 }); // wrong
      page.folow('/'); // wrong
    },
    product: {
      refresh: '15d',
      render: async (tab) => tab.click('button'),
      run: (page) => page.emit({ shelf: page.data.shelf, n: page.json<{ n: number }>().n }, { key: page.css('h1').text() }),
      done: (tree) => tree.emit({ reports: tree.reports }),
      failed: (failure) => failure.follow('/', { step: 'lits' }), // wrong
    },
  },
});
defineSpider({ start: [{ url: 'https://a.example/', step: 'b' }], steps: { a() {} } }); // wrong
defineSpider({ steps: { a: { refresh: 'weekly', run() {} } } }); // wrong
defineSpider({ steps: { a: { refesh: 'never', run() {} } } }); // wrong
defineSpider({ settings: { dealy: '1s' }, steps: { a() {} } }); // wrong
defineSpider({ settings: { threads: 2 }, steps: { a() {} } }); // wrong
defineSpider({ strat: [], steps: { a() {} } }); // wrong
defineSpider({ async *start() { yield { url: 'https://a.example/', step: 'a' }; }, steps: { a() {} } });
`;

test('a wrong step name or option is a compile error', (t) => {
  const folder = scratchFolder(t);
  folder.write('spider.mts', SOURCE);
  const files = [folder.path('spider.mts'), path.join(PROJECT, 'examples/news.ts')];
  const program = ts.createProgram(files, {
    strict: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    types: ['node'],
    typeRoots: [path.join(PROJECT, 'node_modules/@types')],
    paths: { crawld: [path.join(PROJECT, 'src/spider/index.ts')] },
  });
  const lines = SOURCE.split('\n');
  const [faulty, inExample] = files.map((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  assert.deepEqual(
    faulty.map(({ file, start }) => lines[file.getLineAndCharacterOfPosition(start).line]),
    lines.filter((line) => line.endsWith('// wrong')),
  );
  assert.equal(inExample.length, 0);
});
