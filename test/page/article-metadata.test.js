import assert from 'node:assert/strict';
import test from 'node:test';
import { metadataOf } from '#workers/page/article.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';

const PROSE = `<p>${'The leaves are picked in spring and dried in the shade. '.repeat(5)}</p>`;
const stating = (thing) => `<script type="application/ld+json">${JSON.stringify(thing)}</script>`;
const read = (html, url = 'https://teatimes.example/post') =>
  metadataOf({ document: parseHtml(html), url, baseUrl: url, headers: {} });
const post = (byline, { lang = 'en', head = '', after = '' } = {}) =>
  read(`<html lang="${lang}">${head}<article><h1>Green tea</h1>${byline}${PROSE}</article>${after}`);

test('the title is the heading, or the stated title less the site', () => {
  const expected = {
    '<title>Green tea | Tea Times</title><h1><a href="/">Tea Times</a></h1><h2>Green tea</h2>': 'Green tea',
    '<title>Best green tea 2024 - Tea Times</title><h1>The best green teas</h1>': 'The best green teas',
    '<title>Tea Times: home</title><article><h1 class="entry-title">Oolong</h1></article>': 'Oolong',
    '<title>My pages</title><h1>Oolong</h1>': 'Oolong',
    '<title>Tea subscriptions | Tea Times</title><h1>Wake up happy.</h1>': 'Tea subscriptions',
    '<title>Oolong</title><h1>Oolong<a class="headerlink" href="#oolong">¶</a></h1>': 'Oolong',
    '<title>Oolong | Tea Times</title><h1>Oolong <span>(158 items)</span></h1>': 'Oolong',
    '<title>Oolong | Tea Times</title><h1><em>Oolong</em> at home</h1>': 'Oolong at home',
    '<title>Oolong, 1/2 lb</title><h1><span>Oolong, 1/2</span> <span>lb</span></h1>': 'Oolong, 1/2 lb',
    '<title>绿茶的历史_茶报</title><p>文': '绿茶的历史',
    '<p>Nothing': null,
  };
  for (const [html, title] of Object.entries(expected)) assert.equal(read(html).title, title, html);
});

test('a sentence is no byline, and a time element adds its time to the shown day', () => {
  const { author, date } = post('<p>By Monday, prices had doubled.<p>The war ended on 8 May 1945.');
  assert.deepEqual([author, date], [null, null]);
  const moment = '2021-03-05T10:30:00+01:00';
  assert.equal(post(`<p><time datetime="${moment}">5 March 2021</time>`).date, moment);
});

test('a plain byline right under the title beats a stated author', () => {
  const head = stating({ '@type': 'Article', author: { name: 'admin' } });
  assert.equal(post('<p>By Ann Lee', { head }).author, 'Ann Lee');
});

test('bylines are read in many languages', () => {
  const bylines = [
    ['en', 'By Ann Lee | March 5, 2021', 'Ann Lee'],
    ['en', 'Posted on 5th March 2021 by <a href="/x">Ann Lee</a> in <a href="/news">News</a>', 'Ann Lee'],
    ['en', 'By Ann Lee, science editor<br>Updated 9 April 2022<br>Published 5 March 2021', 'Ann Lee'],
    ['en', '<a rel="author">Ann Lee</a> and <a rel="author">Bo Wu</a>, 2021-03-05', 'Ann Lee, Bo Wu'],
    ['en', 'Veröffentlicht am 5. März 2021 von Jörg Maß', 'Jörg Maß'],
    ['en', '<b class="author"><i class="firstname">Ann</i> <i class="surname">Lee</i></b><br>Mar 5, 2021', 'Ann Lee'],
    [
      'en',
      'By <a href="/a">Ann Lee</a>, <a href="/b">Bo Wu</a> and <a href="/c">Cy Li</a>, 2021-03-05',
      'Ann Lee, Bo Wu, Cy Li',
    ],
    ['en', 'Posted on March 5, 2021 by admin', 'admin'],
    ['en', 'By Ann May 5 March 2021', 'Ann May'],
    ['fr', 'Publié le 5 mars 2021 par Élise Roy, mis à jour le 9 avril 2022', 'Élise Roy'],
    ['zh', '2021-03-05 作者：王芳 编辑：李四', '王芳'],
    ['de', 'Von Ursula von Arx, 05.03.2021, 14:30 Uhr', 'Ursula von Arx'],
    ['de', '05.03.21 | Autor: Jörg Maß', 'Jörg Maß'],
    ['fr', 'Publié le 5 mars 2021 à 10h30 par Élise Roy', 'Élise Roy'],
    ['fr', 'Par Élise Roy, le 05/03/2021', 'Élise Roy'],
    ['es', 'Por María de la Cruz · 5 de marzo de 2021', 'María de la Cruz'],
    ['it', 'di Luca Neri<br>5 marzo 2021', 'Luca Neri'],
    ['nl', 'Door Jan de Wit op 5 maart 2021', 'Jan de Wit'],
    ['sv', 'Av Åsa Ek<br>Publicerad 5 mars 2021', 'Åsa Ek'],
    ['pl', 'Autor: Ewa Żak, 5 marca 2021', 'Ewa Żak'],
    ['tr', 'Yazar: Ayşe Gül - 5 Mart 2021', 'Ayşe Gül'],
    ['ru', '5 марта 2021 г.<br>Автор: Иван Петров', 'Иван Петров'],
    ['zh', '2021年3月5日 10:30 来源：茶报 作者：王芳', '王芳'],
    ['ja', '2021年03月05日<br>著者：山田太郎', '山田太郎'],
    ['ko', '입력 2021.03.05 10:30<br>김민수 기자', '김민수'],
    ['ar', 'بقلم: أحمد علي<br>٥ مارس ٢٠٢١', 'أحمد علي'],
  ];
  const got = bylines.map(([lang, byline]) => post(`<p>${byline}</p>`, { lang }));
  assert.deepEqual(
    got.map(({ author, date }, i) => [bylines[i][1], author, date]),
    bylines.map(([, byline, author]) => [byline, author, '2021-03-05']),
  );
});

test('stated values are used, through references, and keep their offset', () => {
  const graph = [
    { '@type': 'Person', '@id': '#ann', name: 'Ann &amp; Bo' },
    {
      '@type': 'NewsArticle',
      headline: 'Green tea',
      author: { '@id': '#ann' },
      datePublished: '2021-03-05T23:30:00-05:00',
    },
  ];
  const head = `${stating({ '@graph': graph })}<meta name="description" content="All about it">`;
  assert.deepEqual(post('', { lang: 'en_gb', head }), {
    title: 'Green tea',
    author: 'Ann & Bo',
    date: '2021-03-05T23:30:00-05:00',
    description: 'All about it',
    language: 'en-GB',
  });
});

test('the byline wins over what is stated, but the day of a change does not', () => {
  const head = stating({ '@type': 'Article', author: 'admin', datePublished: '2019-01-01' });
  const shown = post('<p class="byline">By <a href="/author/ann">Ann Lee</a></p><p>Published 5 March 2021', { head });
  assert.deepEqual([shown.author, shown.date], ['Ann Lee', '2021-03-05']);
  assert.equal(post('<p>Updated 5 March 2021', { head }).date, '2019-01-01');
});

test('comments, teasers, photographers and doubtful dates give nothing', () => {
  const after =
    '<div id="comments"><p class="author">Troll King</p><time>1 May 2022</time></div>' +
    '<div class="related"><p>By Bo Wu, 2 May 2022</p></div>';
  for (const byline of [
    '',
    '<p>35.3.10. Closing a file',
    '<p>Photo by Cy Young',
    '<p class="date">3 days ago',
    '<p class="date">03/04/2020',
  ]) {
    const { author, date } = post(byline, { lang: '', after });
    assert.deepEqual([author, date], [null, null], byline);
  }
});
