import assert from 'node:assert/strict';
import test from 'node:test';
import { deflateSync } from 'node:zlib';
import JSZip from 'jszip';
import { convertDocument, DOCUMENT_TYPES } from '#workers/page/documents.js';
import { documentText } from '#workers/page/documents/article.js';
import { scratchFolder } from '../support/folder.js';
import { page, startSite } from '../support/site.js';
import { stepping, workbench } from '../support/workbench.js';

const load = workbench();

const [PDF, DOCX] = DOCUMENT_TYPES;
const FONTS = `/Sans << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>
  /Mono << /Type /Font /Subtype /Type1 /BaseFont /Courier >>
  /Mincho << /Type /Font /Subtype /Type0 /BaseFont /Ryumin-Light /Encoding /UniJIS-UCS2-H /DescendantFonts [<< /Type /Font
    /Subtype /CIDFontType0 /BaseFont /Ryumin-Light /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
    /FontDescriptor << /Type /FontDescriptor /FontName /Ryumin-Light /Flags 6 >> >>] >>`;

const line = (y, text, size = 10, font = 'Sans', x = 72) =>
  `BT /${font} ${size} Tf ${x} ${y} Td ${text.startsWith('<') ? text : `(${text})`} Tj ET\n`;

function pdf(pages, trailer = '') {
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${3 + 2 * n} 0 R`).join(' ')}] >>`,
    ...pages.flatMap((content, n) => {
      const packed = deflateSync(Buffer.from(content, 'latin1')).toString('latin1');
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << ${FONTS} >> >> /Contents ${4 + 2 * n} 0 R >>`,
        `<< /Length ${packed.length} /Filter /FlateDecode >>\nstream\n${packed}\nendstream`,
      ];
    }),
  ];
  let [file, table] = ['%PDF-1.4\n', `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`];
  for (const [n, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${n + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + table + end, 'latin1');
}

function docx(...paragraphs) {
  const body = paragraphs.map(
    ([text, style]) => `<w:p><w:pPr><w:pStyle w:val="${style}"/></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`,
  );
  const namespace = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main';
  return new JSZip()
    .file('word/document.xml', `<w:document xmlns:w="${namespace}"><w:body>${body.join('')}</w:body></w:document>`)
    .file('docProps/core.xml', '<cp:coreProperties><dc:creator>Tea Board</dc:creator></cp:coreProperties>')
    .generateAsync({ type: 'nodebuffer' });
}

const read = async (type, bytes) => documentText(await convertDocument(type, bytes), 'http://site.test/file');

test('a PDF gives its headings, paragraphs, lists and code, without what runs along its pages', async () => {
  const frame = (n) => line(800, 'Tea Board') + line(30, `Page ${n}`);
  const pages = [
    line(700, 'Harvest', 20) +
      line(660, 'The first-flush leaves are picked and dri-') +
      line(648, 'ed in the early spring, and all the first-') +
      line(636, 'flush <b>tea</b> is sold.') +
      line(600, '\x95 Assam') +
      line(588, '\x95 Nilgiri'),
    line(700, 'if hot:', 10, 'Mono') +
      line(688, 'pour', 10, 'Mono', 84) +
      line(600, '10') +
      line(604, '6', 6, 'Sans', 83),
    line(700, '<7dd18336>', 10, 'Mincho'),
  ];
  const info = '/Info << /Title (Microsoft Word - h.doc) /Author (Tea Board) /CreationDate (D:20240501120000Z) >>';
  const file = await read(
    PDF,
    pdf(
      pages.map((content, n) => frame(n + 1) + content),
      info,
    ),
  );
  const { title, author, date } = file.metadata;
  assert.deepEqual([title, author, date], ['Harvest', 'Tea Board', '2024-05-01T12:00:00.000Z']);
  assert.deepEqual(file.body().split('\n\n'), [
    'The first-flush leaves are picked and dried in the early spring, and all the first-flush \\<b>tea\\</b> is sold.',
    '- Assam\n- Nilgiri',
    '```\nif hot:\n  pour\n```',
    '10^6',
    '緑茶',
  ]);
  assert.match(file.markdown(), /^# Harvest\n\nThe first/);
});

test('accents that are set apart join their letters, and leaders shrink', async () => {
  const file = await read(PDF, pdf([line(700, `M\xa8oller, it\xb4s here ${'. '.repeat(30)}12`)]));
  assert.equal(file.markdown(), 'Möller, it´s here … 12');
});

test('a PDF that takes too long is named as the cause, and is read no further', async () => {
  const bytes = pdf(Array(300).fill(line(700, 'Tea')));
  const spider = await load(stepping('page.markdown();'), { settings: { stepTimeout: '5ms' } });
  const { message } = await spider.read(bytes, { type: PDF });
  assert.match(message, /PDF file can't be read: it ran for longer than stepTimeout/);
  assert.match((await convertDocument(PDF, bytes, AbortSignal.abort())).message, /aborted/);
});

test('a file that cannot be read says why', async () => {
  const key = `<${'ab'.repeat(32)}>`;
  const locked = `/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`;
  for (const [type, bytes, cause] of [
    [PDF, pdf([line(700, 'Tea')], locked), /PDF file can't be read: it is encrypted/],
    [PDF, pdf([line(700, 'Tea')]).subarray(0, 200), /PDF file can't be read: Invalid/],
    [PDF, pdf(Array(5001).fill('')), /5001 pages, more than 5000/],
    [DOCX, (await docx(['Tea'])).subarray(0, 200), /DOCX file can't be read: it is cut short/],
    [DOCX, Buffer.from('d0cf11e0a1b11ae1', 'hex'), /encrypted, or in the older DOC format/],
  ])
    assert.match((await convertDocument(type, bytes)).message, cause);
});

test('with markdown=true the site spider reads linked files, and a bad one fails only its own request', async (t) => {
  const typed = (type, body, more) => ({ headers: { 'content-type': type, ...more }, body });
  const files = {
    '/a': typed(PDF, pdf([line(700, 'Harvest', 20) + line(600, 'It was a good year.')])),
    '/b.docx': typed('application/octet-stream', await docx(['Prices', 'Heading1'], ['They rose.'])),
    '/get': typed('application/octet-stream', pdf([line(700, 'Named')]), {
      'content-disposition': 'inline; filename="x.pdf"',
    }),
    '/scan.pdf': typed(PDF, pdf([''])),
    '/broken.pdf': typed(PDF, '%PDF-1.4 and no more'),
    '/c.zip': typed('application/zip', 'PK'),
  };
  const links = Object.keys(files).map((path) => `<a href="${path}">file</a>`);
  const site = await startSite(t, ({ path }) => (path === '/' ? page('Files', links.join('')) : files[path]));
  const folder = scratchFolder(t);
  const run = ['run', site.origin, '-s', 'delay=0'];
  const { stderr } = await folder
    .crawld([...run, '-o', 'out.jsonl', '-p', 'markdown=true', '-p', 'metadata=true'])
    .expect(3);
  const rows = folder
    .rows('out.jsonl')
    .map(({ url, title, author, markdown }) => [new URL(url).pathname, title, author, markdown]);
  assert.deepEqual(rows.slice(1).sort(), [
    ['/a', 'Harvest', null, '# Harvest\n\nIt was a good year.'],
    ['/b.docx', 'Prices', 'Tea Board', '# Prices\n\nThey rose.'],
    ['/get', null, null, 'Named'],
    ['/scan.pdf', null, null, ''],
  ]);
  for (const report of [/can't be read.*broken\.pdf/, /no text, as with a scan/]) assert.match(stderr, report);

  await folder.crawld([...run, '-o', 'plain.jsonl', '--name', 'plain']).expect(0);
  assert.equal(folder.rows('plain.jsonl').length, 1);
});
