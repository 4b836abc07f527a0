import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { after, before, describe, test } from 'node:test';
import { formSubmission } from '#workers/page/form.js';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { parseXml } from '#workers/page/tree/parse-xml.js';
import { needs } from '../support/programs.js';
import { launchChromium, places, placesInChromium } from '../support/tree-chromium.js';

const SHOP = `<!doctype html><title>Shop</title><!-- note --><div id=main class="a b" lang=en-GB><h1>Tea &amp; <b>jam</h1>
<table id=goods><tr><th>Name<th>Price<tr class=odd><td><a href=/1 title="">Green</a><td>4.50<tr><td><a href=/2>Black</a><td> 12 </table>
<dl><dt>Size<dd>1<dd>2<dt>Colour<dd>red</dl><ul><li>a<li><p>b<li><a href=/1>Green</a></ul><p></p></b>
<svg viewBox="0 0 9 9"><linearGradient id=g /><path d=M0 /></svg><input type=checkbox checked><input disabled></div>`;

// prettier-ignore
const SHOP_QUERIES = {
  xpath: [
    '/html/body/div/table/tbody/tr[2]/td[1]/a', '//*[@id="goods"]/tbody/tr[last()]/td', '//TD/A/@HREF', '//a/@*', '//b', '//comment()',
    '//dt[.="Size"]/following-sibling::dd[1]', '//dd[preceding-sibling::dt[1]="Size"]', '//a/preceding::*[3]', '//a/ancestor::*[2]',
    '//a[not(. = preceding::a)]', '(//td | //th)[position() mod 2 = 0]', '//td[. > 5]', '//li/text()', '//a[@title]', 'id("goods main")',
    'sum(//td[2])', 'count(//node())', 'normalize-space(//h1)', 'substring("12345", 1.5, 2.6)', 'substring("12345", 0 div 0)',
    'translate(//a, "Gen", "gE")', 'round(-2.5)', '7 mod -2', '1 div 0', 'number("1e3")', '//a = //li', 'true() >= //nothing',
    'count (//a)', 'child :: html', 'concat(//h1, div, *)', '2 * (3 + 1) div (2)', 'name(//h1)', 'namespace-uri(//*[@d])',
    '//*[name()="svg"]/*[local-name()="linearGradient"]', 'name(//*[name()="svg"]/@*)', '//@class/self::*', '//@title/following::a',
  ],
  css: [
    '#goods tr:nth-child(2n+1) > td', 'dt ~ dd', 'dt + dd', 'dd:nth-last-of-type(2)', 'dd:first-of-type', 'li:has(> a, p)', 'dt:has(~ dt)',
    'tr:has(td + td)', 'dt:has(+ dd + dd)', 'li:not(:first-child)', ':is(h1, li) :where(a, b)', '[href^="/"][title=""]', '.a.b', 'DIV.A',
    'p:empty', ':root', 'linearGradient', 'svg[viewBox]', ':checked', 'input:disabled', ':nth-child(2 of dd)', 'h1:lang(en)', 'a, th',
  ],
};

const FEED = `<?xml version="1.0"?><?style a="b"?><rss xmlns:dc="urn:dc"><item dc:id="1" xml:lang="fr-CA"><title>a &lt; b</title>
<dc:creator>Ann</dc:creator><Title/><link>http://a.test/</link></item></rss>`;
// prettier-ignore
const FEED_QUERIES = {
  xpath: [
    '//item/title', '//Title', '//dc:creator', '//dc:*', '//@dc:id', '//creator', '//@*', 'string(//link)', '//*[lang("fr")]',
    '/processing-instruction("style")', 'local-name(//dc:creator)', 'name(//dc:creator)', 'namespace-uri(//@dc:id)',
  ],
  css: ['item > title', 'Title'],
};

const CONTROLS = `<input type=hidden name=token value="a&amp;b c~*"><input name=q value="中文 é €😀"><input name="a&quot;b"><input value=nameless>
<input type=checkbox name=c value=1 checked><input type=checkbox name=c value=2><input type=checkbox name=on checked>
<input type=radio name=r value=1 checked><input type=radio name=r value=2 checked><input name=off disabled>
<select name=one><option disabled>0<option> first   one <option>2</select><select name=list size=3><option>1</select>
<select name=many multiple><option selected value=1>x<optgroup disabled><option selected>2</optgroup><option selected>3</select>
<fieldset disabled><legend><input name=legend></legend><input name=fenced></fieldset><textarea name=t dirname=t.dir>\n\na\nb</textarea>
<input type=file name=upload><input type=range name=range max=9><input type=color name=colour><input type=number name=n value=x>
<input type=hidden name=_charset_><input type=reset name=reset><input name=elsewhere form=other><button type=button name=no></button>`;

const FORMS = [
  `<input name=early form=f><form id=f action="/sent?old=1#top">${CONTROLS}<button id=go name=go value=1></button><button name=other></button></form>`,
  `<form method=POST action=sent>${CONTROLS}<input id=go type=submit name=go></form>`,
  `<form method=post action=/sent enctype=multipart/form-data>${CONTROLS}<button id=go></button></form>`,
  `<form method=post action=/sent enctype=text/plain accept-charset="nonsense windows-1252">${CONTROLS}<button id=go></button></form>`,
  `<table><form action=/unused><tr><td><input name=a value=1><button id=go formaction=/sent formmethod=post></button></form></table><input name=b>`,
];

describe('beside Chromium', { skip: needs('chromium') }, () => {
  let browser;
  let tab;
  before(async () => (tab = await (browser = await launchChromium()).newPage()));
  after(() => browser.close());

  for (const [name, markup, type, parse, queries] of [
    ['an HTML page', SHOP, 'text/html', parseHtml, SHOP_QUERIES],
    ['a feed', FEED, 'application/xml', parseXml, FEED_QUERIES],
  ]) {
    test(`selectors match the same nodes of ${name}`, async () => {
      const page = selectDocument(parse(markup));
      const texts = [...queries.xpath, ...queries.css];
      const ours = [...queries.xpath.map((text) => page.xpath(text)), ...queries.css.map((text) => page.css(text))];
      const labelled = (results) => Object.fromEntries(texts.map((text, i) => [text, results[i]]));
      assert.deepEqual(labelled(ours.map(places)), labelled(await placesInChromium(tab, markup, type, queries)));
    });
  }

  for (const charset of ['utf-8', 'gbk']) {
    test(`forms in ${charset} send the same bytes`, async (t) => {
      let html;
      const server = http.createServer((request, response) => {
        response.setHeader('content-type', `text/html; charset=${charset}`);
        if (!request.url.startsWith('/sent')) return response.end(html);
        void buffer(request).then((body) => {
          server.emit('sent', request, body);
          response.end();
        });
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      t.after(() => server.close().closeAllConnections());
      const url = `http://127.0.0.1:${server.address().port}/`;
      const plain = (text) => text?.replace(/----(crawld|WebKitFormBoundary)\w+/g, 'BOUNDARY');

      for (const form of FORMS) {
        html = form.replace(/[^\0-~]/gu, (character) => `&#${character.codePointAt(0)};`);
        await tab.goto(url);
        const sent = once(server, 'sent');
        await Promise.all([tab.waitForURL(/sent/), tab.locator('#go').dispatchEvent('click')]);
        const [request, body] = await sent;

        const ours = formSubmission(selectDocument(parseHtml(html)).css('form'), {}, { url, baseUrl: url, charset });
        assert.deepEqual(
          [ours.method, ours.url, plain(ours.contentType), plain(Buffer.from(ours.body ?? '').toString('latin1'))],
          [
            request.method,
            url + request.url.slice(1),
            plain(request.headers['content-type']),
            plain(body.toString('latin1')),
          ],
        );
      }
    });
  }
});
