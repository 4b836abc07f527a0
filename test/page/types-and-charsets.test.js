import assert from 'node:assert/strict';
import test from 'node:test';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { Content } from '#workers/page/content.js';

const read = (bytes, type = 'text/html', headers = {}) =>
  new Content(Buffer.from(bytes), { ...(type && { 'content-type': type }), ...headers }, 'http://site.test/');

function encode(text, encoding) {
  const multibyte = /^(?:gbk|big5|shift_jis|euc-|iso-2022)/.test(encoding);
  return (multibyte ? createMultibyteEncoder : createSinglebyteEncoder)(encoding)(text);
}

test('Content-Type is read as a browser reads it', () => {
  const cases = [
    ['TEXT/Html ; x="a,b;charset=big5"; Charset="KOI8-R"', 'text/html', 'koi8-r'],
    ['text/html; charset=gbk, text/html', 'text/html', 'gbk'],
    ['text/html; charset=gbk, text/plain, */*', 'text/plain', 'utf-8'],
    ['text/plain charset=gbk', 'text/plain', 'utf-8'],
    ['text/plain;charset= gbk ;', 'text/plain', 'gbk'],
    ['text/plain; charset=; charset=gbk; charset=big5', 'text/plain', 'gbk'],
    [`text/plain; a=${' '.repeat(200_000)}b; charset=gbk`, 'text/plain', 'gbk'],
    [`${'x,'.repeat(100_000)}text/plain; charset=gbk`, 'text/plain', 'gbk'],
    ['application/ld+json; charset=nonsense', 'application/ld+json', 'utf-8'],
  ];
  for (const [header, ...expected] of cases)
    assert.deepEqual([read('x', header).type, read('x', header).charset], expected);
});

test('a body with no usable type is sniffed, and a declared one never is', () => {
  const kinds = {
    ' \n<!DOCTYPE HTML>': 'html',
    '<?xml version="1.0"?>': 'xml',
    'Just words': 'text',
    GIF89a: 'binary',
    '\0\x01': 'binary',
  };
  for (const [body, kind] of Object.entries(kinds)) {
    for (const type of ['', 'html', 'unknown/unknown']) assert.equal(read(body, type).kind, kind);
  }
  assert.equal(read('<html>', '', { 'x-content-type-options': 'nosniff' }).kind, 'text');
  assert.deepEqual(read('<html><a href=x>', 'text/plain').links(), []);
});

test('the mark beats the header, which beats the page', () => {
  const page = '<meta charset=koi8-r><title>Чай</title>';
  assert.equal(read(`\ufeff${page}`, 'text/html; charset=gbk').text, page);
  assert.equal(read(Buffer.from(`\ufeff${page}`, 'utf16le').swap16(), 'text/html; charset=utf-8').title, 'Чай');
  assert.equal(read(encode(page, 'windows-1251'), 'text/html; charset=cp1251').title, 'Чай');
  assert.equal(read(encode(page, 'koi8-r')).title, 'Чай');
});

test("a page's own declaration is found wherever a browser finds it", () => {
  const heads = {
    [`<META content='text/html;CHARSET = "sjis"' http-equiv=content-type>`]: 'shift_jis',
    '<!-- <meta charset=big5> --><meta charset=bogus><meta charset=" latin2 ">': 'iso-8859-2',
    '<script src=x charset=big5></script><meta name=x content="charset=big5"><meta charset=gb2312>': 'gbk',
    [`<style>${'p{}'.repeat(900)}</style><meta charset=euc-kr>`]: 'euc-kr',
    '<meta charset=utf-16>': 'utf-8',
    '<meta charset=x-user-defined>': 'windows-1252',
    '<?xml version="1.0" encoding="EUC-JP"?>': 'euc-jp',
    [`<p>é${' '.repeat(2000)}<meta charset=big5>`]: 'utf-8',
  };
  for (const [head, charset] of Object.entries(heads)) assert.equal(read(head).charset, charset, head);
});

test('labels mean the wider sets that browsers use', () => {
  assert.equal(read([0x80, 0x85], 'text/plain; charset=iso-8859-1').text, '€…');
  assert.equal(read([0x81, 0x41], 'text/plain; charset=euc-kr').text, '갂');
  assert.equal(read([0x94, 0x39, 0xfc, 0x36], 'text/plain; charset=gb2312').text, '😀');
});

const UNDECLARED = {
  gbk: ['新闻中心', '中文', '欢迎光临', '绿茶的冲泡方法', '北京天气预报', '产品列表 - 第2页'],
  big5: ['新聞中心', '歡迎光臨', '繁體中文網頁', '台北天氣預報'],
  shift_jis: ['お知らせ', '会社概要', '日本語のページ', '東京の天気'],
  'euc-jp': ['お知らせ', '日本語のページ', '東京の天気'],
  'iso-2022-jp': ['お知らせ'],
  'euc-kr': ['공지사항', '안녕하세요', '서울 날씨', '한국어 페이지'],
  'windows-1251': ['Новости', 'Привет, мир', 'О компании', 'ГЛАВНАЯ СТРАНИЦА нашего сайта', 'Київ і Львів'],
  'koi8-r': ['Новости', 'Добро пожаловать'],
  'windows-1252': [
    'Café',
    'Größe ändern',
    '¿En qué año nació?',
    'Informações',
    '“Tea” – 5 €',
    '© 2004',
    'Smörgåsbord',
    'Nous avons passé un été à Paris, près du musée',
    'It’s 20°C',
  ],
  'windows-1250': ['Zażółć gęślą jaźń'],
  'windows-1253': ['Καλώς ήρθατε'],
  'windows-1255': ['ברוכים הבאים'],
  'windows-1256': ['الصفحة الرئيسية'],
  'windows-874': ['ยินดีต้อนรับ'],
};
for (const [encoding, titles] of Object.entries(UNDECLARED)) {
  test(`a short undeclared page in ${encoding} reads right`, () => {
    assert.deepEqual(
      titles.map((title) => read(encode(`<title>${title}</title>`, encoding)).title),
      titles,
    );
  });
}

test('undeclared UTF-8 reads right, even with a character cut in half', () => {
  assert.equal(read('<title>é</title>').title, 'é');
  assert.equal(read(Buffer.from('<title>绿茶的冲泡方法</title><p>水温').subarray(0, -1)).title, '绿茶的冲泡方法');
});

test('scripts before the text, however long, do not sway the guess', () => {
  const titles = {
    'windows-1251': 'Мы продаём чай и кофе со всего мира',
    ibm866: 'Мы продаём чай и кофе со всего мира',
    gbk: '我们出售来自世界各地的茶叶和咖啡',
    shift_jis: '世界中のお茶とコーヒーを販売しています',
    'windows-1250': 'Sprzedajemy herbatę i kawę z całego świata',
  };
  const script = `<script>${'var total = items.length;\n'.repeat(20_000)}</script>`;
  for (const [encoding, title] of Object.entries(titles)) {
    const page = read(encode(`${script}<title>${title}</title>`, encoding));
    assert.deepEqual([page.charset, page.title], [encoding, title]);
  }
});

test('an English page with one sign that is not ASCII is read as windows-1252', () => {
  for (const sign of ['© 2004', 'Price: £5', 'Home » Tools', 'Acme® tools', 'It’s here']) {
    const page = `<title>Garden tools</title><p>We ship them within a week.</p><p>${sign}</p>`;
    assert.equal(read(encode(page, 'windows-1252')).text, page);
  }
});
