import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { imageUrls } from '#workers/page/images.js';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { mutated } from '../support/tree-soup.js';

const urlsOf = (html) => imageUrls(selectDocument(parseHtml(html)));
const inSourceSet = (text) => urlsOf(`<img srcset="${text.replaceAll('&', '&amp;').replaceAll('"', '&quot;')}">`);

test('every way to show an image is found, each address once', () => {
  const html = `<meta property="og:image" content="og.png"><meta property="og:image:width" content="300"><meta name="twitter:image" content="tw.png">
    <img src=" a.png " srcset="a.png 1x, a2.png 2x"><picture><source srcset="b.webp" type="image/webp"><img src="b.jpg"></picture>
    <img src="data:image/gif;base64,R0" data-src="lazy.png" data-srcset="lazy2.png 2x" data-lazy="true"><noscript><img src="plain.png"></noscript>
    <video poster="poster.jpg"><source src="film.mp4"></video><div data-bg="url('back.jpg')"></div><svg><image href="in.svg"/></svg>
    <input type=image src=go.gif><img src=""><script src="app.js"></script><iframe data-src="frame.html"></iframe>`;
  assert.deepEqual(
    urlsOf(html),
    'og.png tw.png a.png a2.png b.webp b.jpg lazy.png lazy2.png plain.png poster.jpg back.jpg in.svg go.gif'.split(' '),
  );
});

test("pictures in an element's own style are found, and other uses of url() are not", () => {
  const inStyle = (style) => urlsOf(`<div style="${style.replaceAll('"', '&quot;')}"></div>`);
  const cases = {
    'background-image: url("/hero (1).png")': ['/hero (1).png'],
    "color:red;BACKGROUND:#000 URL( a.png ) no-repeat, linear-gradient(red, rgb(0,0,0)), url('b.png')": [
      'a.png',
      'b.png',
    ],
    'background:url(https://cdn.example/a;b.png?w=1)': ['https://cdn.example/a;b.png?w=1'],
    "--cover: url('https\\3a //cdn.example/c\\).png')": ['https://cdn.example/c).png'],
    'background-image: image-set("a.avif" type("image/avif") 1x, url(a2.png) 2x)': ['a.avif', 'a2.png'],
    'cursor: url(hand.cur); fill: url(#shade); /* background: url(old.png) */ font-family: "x.png"': [],
    'background: url(data:image/png;base64,AAAA); content: "url(no.png)"': [],
  };
  for (const [style, urls] of Object.entries(cases)) assert.deepEqual(inStyle(style), urls, style);
});

test('on request, each picture gives only its largest size', () => {
  const html = `<img src=a.png srcset="a900.png 900w, a1200.png 1200w, a300.png 300w"><img src=b.png srcset="b2.png 2x, b15.png 1.5x">
    <img src=c.png srcset="small.png 0.5x"><img src=blank.gif data-src=d.png><img src=blank.gif data-srcset="e1.png 10w, e2.png 20w">
    <picture><source srcset="f1.webp 400w, f2.webp 1600w"><img src=f.jpg srcset="f1.jpg 800w"></picture>
    <p style="background: -webkit-image-set(url(g2.png) 2x, url(g.png) 1x)"></p><video poster=h.jpg></video>`;
  assert.deepEqual(
    imageUrls(selectDocument(parseHtml(html)), { largest: true }),
    'a1200.png b2.png c.png d.png e2.png f2.webp g2.png h.jpg'.split(' '),
  );
});

test('srcset is read as the standard says', () => {
  assert.deepEqual(inSourceSet('/w_100,h_50/a.jpg 100w,/w_200,h_99/a.jpg\n200w 99h'), [
    '/w_100,h_50/a.jpg',
    '/w_200,h_99/a.jpg',
  ]);
  assert.deepEqual(inSourceSet(',, a.png,,, b.png 1.5x , c.png,d.png'), ['a.png', 'b.png', 'c.png,d.png']);
  assert.deepEqual(inSourceSet('data:image/png;base64,AA 1x, b.png 2x'), ['b.png']);
  assert.deepEqual(inSourceSet('a.png 2x 100w, b.png 0w, c.png (x, y), d.png wide, e.png 2x'), ['e.png']);
});

test('a damaged srcset gives only pieces of itself', () => {
  fc.assert(
    fc.property(mutated(fc.constant('a,1.png 1x, b.png 200w 10h,c.png, d.png (e, f)')), (text) =>
      inSourceSet(text).every((url) => !/\s|^,|,$/.test(url) && text.replaceAll('\0', '\uFFFD').includes(url)),
    ),
    { seed: 5, numRuns: 500 },
  );
});
