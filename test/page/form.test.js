import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formSubmission } from '#workers/page/form.js';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';

const PAGE = { url: 'http://shop.test/a/page?p=1', baseUrl: 'http://shop.test/base/', charset: 'utf-8' };

function submit(html, fields, selector = 'form', page = PAGE) {
  return formSubmission(selectDocument(parseHtml(html)).css(selector), fields, page);
}
const bodyOf = (controls, fields, selector) => submit(`<form method=post>${controls}</form>`, fields, selector).body;

test('fields take the place of their controls, and new ones come last', () => {
  const controls =
    '<input name=a value=1><input type=hidden name=token value=t><input name=b value=2><input name=c value=3>';
  assert.equal(bodyOf(controls, { z: 9, a: ['x y', 'é'], b: null, c: undefined }), 'a=x+y&a=%C3%A9&token=t&c=3&z=9');
});

test('true ticks a checkbox and false clears it, keeping the hidden field behind it', () => {
  const controls =
    '<input type=hidden name=keep value=0><input type=checkbox name=keep value=1><input type=checkbox name=news checked>';
  assert.equal(bodyOf(controls, { keep: true, news: false }), 'keep=0&keep=1');
  assert.equal(bodyOf(controls, { keep: false, flag: true }), 'keep=0&news=on&flag=true');
});

test('the first button is pressed, unless the fields or the selection choose another', () => {
  const buttons =
    '<button name=do value=save></button><button name=do value=drop formaction=drop></button><input type=image name=map>';
  assert.equal(bodyOf(buttons), 'do=save');
  assert.equal(bodyOf(buttons, { map: true }), 'map.x=0&map.y=0');
  assert.equal(bodyOf(buttons, {}, '[name=map]'), 'map.x=0&map.y=0');
  const { url, body } = submit(`<form method=post>${buttons}</form>`, { do: 'drop' });
  assert.deepEqual([url, body], ['http://shop.test/base/drop', 'do=drop']);
});

test('with no action a form goes to its page, whatever the base is', () => {
  assert.deepEqual(submit('<form><input name=q></form>', { q: 'tea' }), {
    url: 'http://shop.test/a/page?q=tea',
    method: 'GET',
  });
  assert.equal(submit('<form method=post action=""></form>').url, PAGE.url);
});

test("text is sent in the page's charset, but never in UTF-16", () => {
  const urlIn = (charset) => submit('<form action="/s"></form>', { q: '茶' }, 'form', { ...PAGE, charset }).url;
  assert.deepEqual(
    ['gbk', 'windows-1252', 'utf-16le'].map(urlIn),
    ['%B2%E8', '%26%2333590%3B', '%E8%8C%B6'].map((q) => `http://shop.test/s?q=${q}`),
  );
});

test('a multipart form gives the same readable body every time', async () => {
  const send = () => submit('<form method=post enctype=multipart/form-data><input name=q></form>', { q: 'a\nb' });
  assert.deepEqual(send(), send());
  const form = await new Response(send().body, { headers: { 'content-type': send().contentType } }).formData();
  assert.deepEqual([...form], [['q', 'a\r\nb']]);
});

test('what cannot be submitted is an error that says why', () => {
  assert.throws(() => submit('<p>'), /matched no element/);
  assert.throws(() => submit('<p>', {}, 'p'), /<p> is not part of one/);
  assert.throws(() => submit('<form action="javascript:go()">'), /"javascript:go\(\)" is not an http/);
  assert.throws(() => submit('<form>', { q: {} }), /field "q" must be text/);
});
