import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { selectDocument, targetsOf } from '#workers/page/selection.js';
import { parseXml } from '#workers/page/tree/parse-xml.js';
import { mutated } from '../../support/tree-soup.js';

const select = (xml) => selectDocument(parseXml(xml));

const RSS = `<?xml version="1.0"?>\r\n<rss xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:atom="http://www.w3.org/2005/Atom"><channel>
<atom:link href="/self"/><link>http://news.test/</link>
<item><title>Tea <![CDATA[& <b>jam</b> &amp;]]>&#33;</title><link> http://news.test/1?a=1&b=2&copy=3 </link>
<dc:creator>Ann&nbsp;Lee</dc:creator><pubDate>Mon</pubDate></item></channel></rss>`;

test('RSS: CDATA is text, link has content, and prefixes are as written', () => {
  const feed = select(RSS);
  assert.deepEqual(feed.xpath('//item/title/text()').texts(), ['Tea & <b>jam</b> &amp;!']);
  assert.deepEqual(feed.xpath('//channel/link').texts(), ['http://news.test/']);
  assert.equal(feed.xpath('//atom:link/@href').text(), '/self');
  assert.deepEqual(
    [feed.xpath('//dc:creator').text(), feed.css('dc|creator').text(), feed.css('dc\\:creator').text()],
    Array(3).fill('Ann Lee'),
  );
  assert.equal(targetsOf(feed.css('item link'))[0].href, 'http://news.test/1?a=1&b=2&copy=3');
});

test('Atom: the default namespace needs no prefix', () => {
  const feed = select(
    '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/1"/><title>One</title></entry></feed>',
  );
  assert.equal(feed.xpath('//entry/link/@href').text(), '/1');
  assert.equal(feed.xpath('namespace-uri(//title)').text(), 'http://www.w3.org/2005/Atom');
  assert.deepEqual(feed.xpath('//title/namespace::*[name() = ""]').texts(), ['http://www.w3.org/2005/Atom']);
  assert.equal(feed.css('entry').html(), '<entry><link href="/1"></link><title>One</title></entry>');
});

test('a name in the wrong case matches, unless the page has that spelling too', () => {
  assert.deepEqual([select(RSS).xpath('//pubdate').text(), select(RSS).css('PUBDATE').text()], ['Mon', 'Mon']);
  assert.deepEqual(select('<r><ID>1</ID><id>2</id></r>').xpath('//ID').texts(), ['1']);
});

test('unclosed and stray tags lose nothing', () => {
  assert.deepEqual(select('<r><item>a<br>b</i></item><item>c').xpath('/r/item').texts(), ['ab', 'c']);
});

test('declared entities are neither expanded nor fetched', () => {
  assert.equal(select('<!DOCTYPE r [<!ENTITY e "text"><!ENTITY f SYSTEM "f.txt">]><r>&e;&f;</r>').text(), '&e;&f;');
});

test('deep nesting is read', () => {
  assert.equal(
    select(`${'<a>'.repeat(50_000)}${'</b>'.repeat(50_000)}<z>last</z>`)
      .xpath('//z')
      .text(),
    'last',
  );
});

test('damaged XML is read, and all its text stays in its nodes', () => {
  fc.assert(
    fc.property(mutated(fc.constant(RSS)), (xml) => {
      const feed = select(xml);
      const bare = (texts) => texts.join('').replace(/\s/g, '');
      assert.equal(bare(feed.xpath('//text()').texts()), bare(feed.texts()));
    }),
    { seed: 4, numRuns: 1000 },
  );
});
