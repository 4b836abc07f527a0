import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { parseStartUrl, readUrlList } from '#src/bundle/url-list.js';
import { UsageError } from '#src/model/errors.js';
import { scratchFolder } from '../support/folder.js';
import { mutated, SEEDED } from '../support/mutation.js';

async function read(folder, content, name = 'urls.txt') {
  folder.write(name, content);
  const urls = [];
  for await (const chunk of readUrlList(folder.path(name))) urls.push(...chunk);
  return urls;
}

const [A, B] = ['https://a.example/x,y;z', 'https://b.example/'];
const FORMS = {
  'a mark and CRLF': `\ufeff${A}\r\n${B}\r\n\r\n`,
  'lone CRs': `${A}\r${B}`,
  'UTF-16': Buffer.from(`\ufeff${A}\r\n${B}`, 'utf16le').swap16(),
  comments: `# shops\n\n  ${A}  # first\n#${B}\n${B}#top`,
  'a title': `Shops to crawl, May\n\nURL\n${A}\n${B}`,
  'no scheme': 'a.example/x,y;z\nB.example',
  quotes: `"${A}"\n<${B}>`,
  CSV: `name,logo,url\n"Tea, ""green""\nand black",https://cdn.example/1.png,"${A}"\nnone,,\n,,\nJam,,${B}\n`,
  'semicolons under a title': `Export;;\n\nPrice;Mail;Website\n1,5;al@a.example;"${A}"\n2.5;bo@b.example;b.example`,
  'tabs with no header': `1\t${A}\tfirst\n2\t${B}\tsecond`,
  'an inch mark, and spaces after commas': `item, url\n5" nail, "${A}"\nhammer, ${B}`,
  'an empty first URL cell': `id,link\n1,\n2,"${A}"\n3,${B}`,
  'a column of pictures first': `Name,Image URL,Product URL\nMug,https://cdn.example/1,"${A}"\nJug,,${B}`,
  'pictures under another name': `Name;Bild;Seite\nMug;https://cdn.example/1.JPG?w=9;"${A}"\nJug;;${B}`,
  'two URL columns, one named url': `Seller link\turl\nhttps://s.example/\t${A}\nhttps://t.example/\t${B}`,
  'notes in Latin-1': Buffer.from(`url\tnote\n${A}\tthé\n${B}\t`, 'latin1'),
};
for (const [name, content] of Object.entries(FORMS)) {
  test(`a list with ${name}`, async (t) => assert.deepEqual(await read(scratchFolder(t), content), [A, B]));
}

test('with no header, a bare comma parts columns only in a file named .csv', async (t) => {
  const folder = scratchFolder(t);
  assert.deepEqual(await read(folder, `${B}1,2\n${B}3,4`), [`${B}1,2`, `${B}3,4`]);
  assert.deepEqual(await read(folder, `${B}1,2\n${B}3,4`, 'urls.csv'), [`${B}1`, `${B}3`]);
});

test('a list that leaves in doubt which URLs are meant is refused', async (t) => {
  const folder = scratchFolder(t);
  const [C, D] = ['https://c.example/c?n=1', 'https://d.example/d'];
  const cases = [
    [`Name,Old URL,New URL\nMug,${C},${D}`, /:2: the columns "Old URL" and "New URL" each hold URLs\. Name only/],
    [`Website;Product URL\n${C};${D}`, /:2: the columns "Website" and "Product URL"/],
    [`${B}, ${C}, ${D}`, /:1: the columns 1 and 2 and 3 each hold URLs/],
    [`${C}\t${D}`, /:1: the columns 1 and 2/],
    ['c.example, d.example', /:1: the columns 1 and 2/],
    ...[',', ';', '|', ' '].map((mark) => [`${B}\n${C}${mark}${D}`, /:2: .*holds more than a URL/]),
    [`${C},${D}`, /:1: .*(holds more than a URL|each hold URLs)/],
    [`url\n${C}, ${D}`, /:2: the line holds more than a URL/],
    [`name,url\nMug,${C},${D}`, /:2: the line holds more than a URL/],
    [`name,url\nMug,"${C};${D}"`, /:2: .*holds more than a URL/],
    [`${`${B}\tshop\n`.repeat(60)}${C}\t${D}`, /:61: the line holds more than a URL/],
  ];
  for (const [content, message] of cases) await assert.rejects(read(folder, content), message, content);
  const nested = [`${B}compare?urls=${C},${D}`, `${B}web/2020/${D}`];
  assert.deepEqual(await read(folder, nested.join('\n')), nested);
});

test('an unreadable line is reported with its number', async (t) => {
  const folder = scratchFolder(t);
  const cases = [
    [`${A}\n\nsee above\n`, /urls\.txt:3: "see above" is not an http/],
    [`htp://a.example\n${B}`, /:1: "htp:/],
    [`${B} ${B}`, /:1: .* more than a URL/],
    [`Title\nid,url\n1,${B}\n2,ftp://me:secret@c.example`, /:4: "ftp:\/\/\*\*\*@c.example"/],
    [`id,url\n1,${B}\n"2,${B}\n`, /:3: a quote/],
    [Buffer.from(`${B}\n${B}thé`, 'latin1'), /:2: .* Save the file as UTF-8/],
    [`${B}\n${'x'.repeat(2 ** 21)}`, /:2: .*limit listLine/],
    ['# nothing\n', /holds no URL/],
    ['name,url\n', /holds no URL/],
  ];
  for (const [content, message] of cases) await assert.rejects(read(folder, content), { name: 'UsageError', message });
});

test('a long list keeps its order and its line numbers', async (t) => {
  const folder = scratchFolder(t);
  const urls = Array.from({ length: 30_000 }, (_, n) => `${B}${n}`);
  for (const lines of [
    ['url', ...urls],
    ['n,url', ...urls.map((url, n) => `${n},${url}`)],
  ]) {
    assert.deepEqual(await read(folder, lines.join('\r\n')), urls);
    await assert.rejects(read(folder, [...lines, 'oops'].join('\r\n')), /:30002: /);
  }
});

test('a URL with no scheme gets the one that a browser would try', () => {
  const typed = ['example.com', 'localhost/a', '10.0.0.1', 'example.com:8080', '[::1]:443', '例子.中国'];
  const meant = [
    'https://example.com/',
    'http://localhost/a',
    'http://10.0.0.1/',
    'http://example.com:8080/',
    'https://[::1]/',
    'https://xn--fsqu00a.xn--fiqs8s/',
  ];
  assert.deepEqual(typed.map(parseStartUrl), meant);
  for (const text of ['word', '1.5', 'al@example.com', 'file:///etc', 'http://'])
    assert.throws(() => parseStartUrl(text), UsageError);
});

test('a damaged list gives well-formed URLs or a usage error', (t) => {
  const folder = scratchFolder(t);
  const property = fc.asyncProperty(mutated(...Object.values(FORMS)), (bytes) =>
    read(folder, bytes).then(
      (urls) => urls.forEach((url) => assert.equal(new URL(url).href, url)),
      (error) => assert.ok(error instanceof UsageError, error),
    ),
  );
  return fc.assert(property, SEEDED);
});
