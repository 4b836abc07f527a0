import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { parseExact } from '#src/model/json.js';
import { readJson, readOneJson } from '#workers/page/json.js';
import { mutated, SEEDED } from '../support/mutation.js';

const WRAPPERS = [
  '@;',
  '\n// <![CDATA[\n@\n// ]]>\n',
  '/*<![CDATA[*/@/*]]>*/',
  '<![CDATA[@]]>',
  '<!--\n@\n-->',
  '/* made by a plugin */ @ // end',
  '@}',
  ")]}',\n@",
  ")]}'\n@",
  'while(1);@',
  'for (;;);@',
  '{}&&@',
  'cb_17(@);',
  "/**/ typeof jQuery1 === 'function' && jQuery1(@);",
  'try{window.api.done(@)}catch(e){}',
  'window.STATE = @;',
  'window["__DATA__"]=@\nstart()',
  'var n = 1, état = @, m = 2; // var old = {"a": 0}',
  "window.shop = window.shop || {}; shop.title = 'x = [1]'; shop.item = @;",
  '(function () { "use strict"; window.X = @; })();',
  'dataLayer = []; dataLayer.push(@);',
];

test('any value is read as it was written, whatever surrounds it', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a"\'\\/*{}[]);,\n\u2028茶', ']]>', '-->', '12345678901234567') });
  const value = fc.record({ [`k"'`]: text, list: fc.array(fc.oneof(text, fc.integer(), fc.constant(1.5e-7))) });
  const readsBack = fc.property(value, fc.constantFrom(...WRAPPERS), (written, wrapper) => {
    assert.deepEqual(readOneJson(wrapper.replace('@', () => JSON.stringify(written))), { ...written });
  });
  fc.assert(readsBack, { ...SEEDED, numRuns: 600 });
});

test('loose syntax and escaped blocks are read', () => {
  const cases = [
    ['{"a":"one\r\n\ttwo"}', { a: 'one\r\n\ttwo' }],
    [
      "{a: 'it\\'s', /* } */ 7: [1, 2,], NaN: NaN, b: !0, c: void 0,}",
      { a: "it's", 7: [1, 2], NaN: null, b: true, c: null },
    ],
    ['{"a":"C:\\docs \\x3c"}', { a: 'C:\\docs <' }],
    ['window.S = JSON.parse("{\\"a\\":\\"\\\\n\\"}");', { a: '\n' }],
    ['{&quot;a&quot;:&quot;x &amp; y&quot;}', { a: 'x & y' }],
    ['{&q;a&q;:&q;&l;b&g;&a;q;&q;}', { a: '<b>&q;' }],
    [' {\\u0022a\\u0022:1} ', { a: 1 }],
    ['%7B%22a%22%3A1%7D', { a: 1 }],
    ['cb([])', []],
  ];
  for (const [text, value] of cases) assert.deepEqual(readOneJson(text), value, text);
});

test('what is broken, cut short or no JSON at all gives no value', () => {
  const texts = [
    '',
    '{"a":[1,2',
    'cb({"a":{"b":1},"c":',
    '{"a":"a "quoted" word"}',
    '{"a":{"b":1}}},"c":2}',
    '{"a":1 "b":2}',
    'var a = {b: {c: 1}, d: compute()};',
    'var a = [1, 2].map(double);',
    '<html><script>var a = {"b":1}</script>',
    'Fatal error: query({"b":1}) failed',
    '[error] try again',
  ];
  for (const text of texts) {
    const { values, problem } = readJson(text);
    assert.deepEqual([values, typeof problem], [[], 'string'], text);
  }
});

test('of several values, one has to be named', () => {
  const script = 'window.A = {"n":1}; var hooks = {go() {}}; window["B"] = JSON.parse(\'{"n":2}\')';
  assert.deepEqual([readOneJson(script, undefined, 'A'), readOneJson(script, undefined, 'B')], [{ n: 1 }, { n: 2 }]);
  assert.throws(() => readOneJson('a = [1]; b = [2]'), /holds 2 values\. Name one of a, b/);
  assert.throws(() => readOneJson('a = [1]', undefined, 'c'), /assigns none to c, only to a/);
});

test('integers too large for a number keep their digits, and no other value changes', () => {
  const text = `{"id":1790000000000000001,"low":-9007199254740993,"safe":9007199254740991,"round":25000000000000000,
    "real":0.12345678901234567,"both":[1790000000000000002,"1790000000000000002"],"text":"\\\\\\": 1790000000000000003"}`;
  const expected = {
    ...JSON.parse(text),
    id: '1790000000000000001',
    low: '-9007199254740993',
    both: ['1790000000000000002', '1790000000000000002'],
  };
  for (const read of [parseExact, (json, integers) => readOneJson(`cb(${json})`, integers)]) {
    const integers = new Set();
    assert.deepEqual(read(text, integers), expected);
    assert.deepEqual([...integers], [expected.id, expected.low]);
  }
});

test('a large integer keeps its digits when it is written with a fraction of zero, or in hexadecimal', () => {
  assert.deepEqual(parseExact('[1790000000000000001.0, 5.0]'), ['1790000000000000001', 5]);
  assert.deepEqual(readOneJson('ids = [0x18d75b8423f30001, 0xff]'), [String(0x18d75b8423f30001n), 255]);
});

test('damaged text never makes the reader throw', () => {
  const samples = WRAPPERS.map((wrapper) => wrapper.replace('@', '{"a":["b\\"",1790000000000000001],c:\'d\'}'));
  const answers = fc.property(fc.constantFrom(...samples).chain(mutated), (text) => {
    const { values, problem } = readJson(String(text));
    assert.ok(values.length > 0 || problem !== undefined);
  });
  fc.assert(answers, SEEDED);
});
