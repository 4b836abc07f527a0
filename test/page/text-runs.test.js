import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { hashOf, readText } from '#workers/page/text-runs.js';
import { SEEDED } from '../support/mutation.js';

const URL_OF_PAGE = 'http://site.test/Green/th%C3%A9?sort=price';
const latin1 = (text) => Buffer.from(text).toString('latin1');
const read = (html) => readText(Buffer.from(html), URL_OF_PAGE);

/** The rules, said with strings. */
function runOf(written) {
  const wordsOf = (text) =>
    text
      .replace(/&#?\w+;/g, ' ')
      .toLowerCase()
      .match(/[a-z\x80-\xff]+/g) ?? [];
  const own = wordsOf(latin1('green thé sort price'));
  const run = latin1(written)
    .trim()
    .replace(/\b\d\d:\d\d:\d\d\b|\b\d{1,6}\.\d{1,12} ?(?:ms|s|secs?|seconds)\b/g, '');
  const words = wordsOf(run).filter((word) => !own.includes(word));
  return run === '' ? [] : [hashOf(run), hashOf(run.length > 200 ? run : words.join('')), run.length];
}

test('a run is hashed without clocks, and its wording without numbers, references and the words of the URL', () => {
  const words = ['green', 'GREEN', 'grean', 'thé', 'thÉ', 'à', '茶', 's', 'ms', 'x'.repeat(37), 'long '.repeat(30)];
  const marks = [' ', '\n', '\xa0', '\v', '\0', '&', '#', ';', '&amp;', '_', '.', ':', '1', '0.25', '12:30:59'];
  const run = fc.array(fc.constantFrom(...words, ...marks), { maxLength: 8 }).map((parts) => parts.join(''));
  const property = fc.property(fc.array(run, { maxLength: 3 }), (written) => {
    const runs = written.map(runOf);
    const text = runs.reduce((sum, [hash = 0]) => (sum + hash) >>> 0, 0);
    assert.deepEqual(read(written.join('<p>')), { text, runs: runs.flat() });
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
});

test("pictures and data are runs; code and tracking pixels are not, and a link's text counts only in the whole", () => {
  const whole = (text) => [hashOf(text), hashOf(text), text.length];
  const shown = '<img src=a1><video data-src=b2 width=1><script type=application/json>{"c":3}</script>';
  const hidden = '<img src=pixel width=1><script src=s>code</script><style>p{}</style><input src=i>';
  assert.deepEqual(read(shown + hidden).runs, [...whole('a1'), ...whole('b2'), ...runOf('{"c":3}')]);
  assert.deepEqual(read('<a href=x>tea</a>'), { text: hashOf('tea'), runs: [] });
});

test('past 2,000 runs, the rest of a page is one', () => {
  const { runs } = read('<p>tea'.repeat(2003));
  const rest = (3 * hashOf('tea')) >>> 0;
  assert.deepEqual([runs.length, runs.slice(-3)], [3 * 2001, [rest, rest, 9]]);
});
