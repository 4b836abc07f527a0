import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { pagesAhead } from '#workers/step/ahead.js';

const SITE = 'http://shop1.example:81';
const ahead = (here, next) => pagesAhead(SITE + here, SITE + next, 3).map((url) => url.slice(SITE.length));

test('finds the number that counts', () => {
  assert.deepEqual(ahead('/2024/p/9?n=20', '/2024/p/10?n=20'), [
    '/2024/p/10?n=20',
    '/2024/p/11?n=20',
    '/2024/p/12?n=20',
  ]);
  assert.deepEqual(ahead('/p08.html', '/p09.html'), ['/p09.html', '/p10.html', '/p11.html']);
  assert.deepEqual(ahead('/p/2', '/p/1'), ['/p/1', '/p/0']);
});

test('a first page may have no number', () => {
  assert.deepEqual(ahead('/%E8%8C%B6/7', '/%E8%8C%B6/7?page=2').at(-1), '/%E8%8C%B6/7?page=4');
  assert.deepEqual(ahead('/list?n=5', '/list?from=20&n=5').at(-1), '/list?from=60&n=5');
});

test('guesses nothing where no single number counts', () => {
  for (const [here, next] of [
    ['/a?c=x', '/a?c=y'],
    ['/1/1', '/2/2'],
    ['/a/1', '/b/2'],
    ['/a/1', '/a/1'],
  ]) {
    assert.deepEqual(ahead(here, next), [next]);
  }
});

test('pages ahead are those that stepping would reach', () => {
  const url = (n) => `/c/12?start=${n}&size=3`;
  const property = fc.property(fc.nat(1e6), fc.integer({ min: 1, max: 500 }), (from, by) => {
    assert.deepEqual(
      ahead(url(from), url(from + by)),
      [1, 2, 3].map((pages) => url(from + pages * by)),
    );
  });
  fc.assert(property, { seed: 1 });
});
