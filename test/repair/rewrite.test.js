import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { readDocument } from '#src/spider/declared/document.js';
import { rewrite } from '#workers/infer/repair/rewrite.js';
import { SEEDED } from '../support/mutation.js';

const WRITTEN = `# The shop
fields:
    name: h1   # on top
    price: &price {css: .price, type: number}  # gross
    net: *price
    least: { <<: *price, required: true }
    code:
        # It is hidden.
        attr: data-id # was id
        css: >-
            form
            input

follow:
-   regex: a # first
    css: "a.more"
# The end
`;

test('only what has changed is touched', () => {
  const wanted = readDocument(WRITTEN, 's.yaml').value;
  Object.assign(wanted.fields, { name: '#title', code: { xpath: '//code' } });
  for (const name of ['price', 'net', 'least']) wanted.fields[name].css = '.a, .b';
  wanted.follow[0].attr = 'data-href';
  const expected = WRITTEN.replace('h1', "'#title'")
    .replace('.price', "'.a, .b'")
    .replace('attr: data-id ', '')
    .replace(/css: >-\s+form\s+input/, 'xpath: //code')
    .replace('"a.more"', '"a.more"\n    attr: data-href');
  assert.equal(rewrite(WRITTEN, 's.yaml', wanted), expected);
});

test('any rules can be written into any layout, and the comments stay', () => {
  const text = fc.oneof(
    fc.string({ minLength: 1, unit: 'grapheme' }),
    fc.constantFrom('a: b', '#x', '*', '[a]', 'null', '12', `a'b"c`, '> a'),
  );
  const rule = fc
    .record({ css: text, xpath: text, attr: text, regex: text }, { requiredKeys: [], noNullPrototype: true })
    .filter((one) => !one.css !== !one.xpath);
  const { value } = readDocument(WRITTEN, 's.yaml');
  const layouts = fc.constantFrom(
    [WRITTEN, 's.yaml'],
    [`\uFEFF${WRITTEN.replaceAll('\n', '\r\n')}`, 's.yaml'],
    [JSON.stringify(value, null, 2), 's.json'],
  );
  const readsBack = fc.property(layouts, fc.array(rule, { minLength: 6, maxLength: 6 }), ([before, file], rules) => {
    const [name, price, net, least, code, follow] = rules;
    const wanted = { fields: { name, price, net, least, code }, follow: [follow] };
    const after = rewrite(before, file, wanted);
    assert.deepEqual(file === 's.json' ? JSON.parse(after) : readDocument(after, file).value, wanted);
    for (const comment of before.match(/# .*/g) ?? []) assert.ok(after.includes(comment), comment);
  });
  fc.assert(readsBack, { ...SEEDED, numRuns: 15 });
});
