// JSON and feeds as a step sees them.
import assert from 'node:assert/strict';
import test from 'node:test';
import { stepping, workbench } from '../support/workbench.js';

const load = workbench();
const read = async (step, body, job) =>
  (await load(JSON.stringify({ steps: { a: step } }), { file: 's.json' })).read(body, job);
const JSON_TYPE = { type: 'application/json' };
const [ID, OTHER] = ['1790000000000000001', '1790000000000000002'];

test('a large integer stays exact in items, keys, reports and requests', async () => {
  const spider = await load(
    stepping(`const { id, name } = page.data.id ? page.data : page.json();
      page.emit({ id, after: BigInt(id) + 1n, few: 2n }, { key: id });
      page.report(id);
      page.follow('/item/' + id, { data: { id, name }, json: { id, name, [id]: [BigInt(id) + 1n], text: 'id:"' + id + '"' } });`),
  );
  const { items, output, links } = await spider.read(`{"id":${ID},"name":"${OTHER}"}`, JSON_TYPE);
  assert.deepEqual([items, output.items[0].key, output.reports], [[{ id: ID, after: OTHER, few: 2 }], ID, [ID]]);
  const body = `{"id":${ID},"name":"${OTHER}","${ID}":[${OTHER}],"text":"id:\\"${ID}\\""}`;
  assert.deepEqual([links[0].url, links[0].options.body], [`http://saved.invalid/item/${ID}`, body]);
  const below = await spider.read('<p>The next page', { options: links[0].options });
  assert.equal(below.links[0].options.body, body);
});

test('a YAML spider keeps the large integers of the page, and its own', async () => {
  const yaml = `steps:
    a:
      each: { path: posts }
      key: id
      fields: { id: { path: id }, number: { path: id, type: number }, own: { value: ${OTHER} } }
      next: { path: 'posts[-1].id', url: '/?after=\${value}', json: { after: '\${value}', own: ${OTHER} } }`;
  const { items, links } = await (await load(yaml, { file: 's.yaml' })).read(`{"posts":[{"id":${ID}}]}`, JSON_TYPE);
  assert.deepEqual(items, [{ id: ID, number: ID, own: OTHER }]);
  assert.equal(links[0].url, `http://saved.invalid/?after=${ID}`);
  assert.equal(links[0].options.body, `{"after":${ID},"own":${OTHER}}`);
});

test('a bad block is reported and costs no other, but rows do not vanish for it', async () => {
  const html =
    '<p>Shop<script id=bad>{"name": "a "b"}</script><script>window.S = {name: "Kettle", sizes: [1]};</script>';
  const fields = {
    name: { css: 'script', path: 'name' },
    named: { css: 'script:not(#bad)', path: 'S.sizes' },
    bad: { css: '#bad', path: 'name' },
  };
  const { items, output } = await read({ fields }, html);
  assert.deepEqual(items, [{ name: 'Kettle', named: [1], bad: null }]);
  assert.deepEqual(
    output.notes,
    ['name', 'bad'].map((name) => `steps.a.fields.${name}.path: what was matched is not JSON`),
  );
  assert.match((await read({ each: fields.bad, fields: { n: {} } }, html)).message, /what was matched is not JSON/);
});

test('HTML inside JSON is read as HTML', async () => {
  const body = JSON.stringify({ text: '<p>Fresh <a href="/t">tea</a></p>', plain: 'a_b', rows: '<tr><td>1<tr><td>2' });
  const fields = {
    md: { path: 'text', type: 'markdown' },
    plain: { path: 'plain', type: 'markdown' },
    a: { path: 'text', css: 'a' },
  };
  assert.deepEqual((await read({ fields }, body, JSON_TYPE)).items, [
    { md: 'Fresh [tea](http://saved.invalid/t)', plain: 'a_b', a: 'tea' },
  ]);
  const rows = await read({ each: { path: 'rows', css: 'tr' }, fields: { n: 'td' } }, body, JSON_TYPE);
  assert.deepEqual(rows.items, [{ n: '1' }, { n: '2' }]);
  const spider = await load(
    stepping(`page.emit({ cells: page.parse(page.json().rows).css('td').texts(), none: page.parse(null).css('a').length });
      page.emit(page.json('cb({a: 1})'));`),
  );
  assert.deepEqual((await spider.read(body, JSON_TYPE)).items, [{ cells: ['1', '2'], none: 0 }, { a: 1 }]);
});

test('a feed is read as XML whatever its type, and its text as HTML', async () => {
  const entry =
    '<title><![CDATA[Tea & cake]]></title><link>/1</link><text>&lt;p>Fresh &lt;b>today&lt;/b>&lt;/p></text>';
  const feeds = [
    [`<?xml version="1.0"?><rss version="2.0"><channel><item>${entry}</item></channel></rss>`, 'text/html'],
    [`\ufeff\n<!-- cached --><feed xmlns="http://www.w3.org/2005/Atom"><item>${entry}</item></feed>`, 'text/plain'],
    [`<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?><offers><item>${entry}</item></offers>`, 'text/html'],
  ];
  const fields = {
    title: 'title',
    link: 'link',
    md: { css: 'text', type: 'markdown' },
    html: { css: 'text', type: 'html' },
  };
  for (const [body, type] of feeds) {
    assert.deepEqual((await read({ each: 'item', fields }, body, { type })).items, [
      { title: 'Tea & cake', link: '/1', md: 'Fresh **today**', html: '<p>Fresh <b>today</b></p>' },
    ]);
  }
  const xhtml = '<?xml version="1.0"?><html><body><code>&lt;b></code><p>a<p>b</body></html>';
  const page = { fields: { code: { css: 'code', type: 'html' }, p: 'p' } };
  assert.equal((await read(page, xhtml)).items[0].p, 'a');
  assert.match((await read(page, xhtml, { type: 'application/xhtml+xml' })).items[0].code, /^<code>&lt;b/);
});

test('a placeholder with no value ends a listing or is reported, and the items stay', async () => {
  const step = {
    fields: { n: { path: 'n' }, shelf: { value: 'in ${data.shelf}' } },
    follow: { each: { path: 'rows' }, url: '/item/${data.id}', data: { id: { path: 'id' } } },
    next: { url: '/list', json: { after: '${data.cursor}' }, data: { cursor: { path: 'cursor' } } },
  };
  for (const cursor of [undefined, null, '', false, 0]) {
    const { items, links, output } = await read(
      step,
      JSON.stringify({ n: 1, rows: [{}, { id: 2 }], cursor }),
      JSON_TYPE,
    );
    assert.deepEqual(items, [{ n: 1, shelf: null }]);
    assert.deepEqual(
      links.map(({ url }) => new URL(url).pathname),
      cursor === 0 ? ['/item/2', '/list'] : ['/item/2'],
    );
    assert.deepEqual(output.notes, [
      'steps.a.fields.shelf: ${data.shelf} has no value',
      'steps.a.follow: ${data.id} has no value, so no request is made',
    ]);
  }
});

test('a download rule can take the largest size of each picture', async () => {
  const html = '<img src=/a.png srcset="/a2.png 2x"><picture><source srcset="/b9.webp 900w"><img src=/b.png></picture>';
  const { links } = await read({ download: { css: 'img', largest: true } }, html);
  assert.deepEqual(
    links.map(({ url }) => new URL(url).pathname),
    ['/a2.png', '/b9.webp'],
  );
});
