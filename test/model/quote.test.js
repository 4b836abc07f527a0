import assert from 'node:assert/strict';
import test from 'node:test';
import { quoted } from '#src/model/quote.js';

test('a long value is cut for a message, and never inside a character', () => {
  assert.equal(quoted('say "hi"', 8), '"say \\"hi\\""');
  assert.equal(quoted('abcdefghi', 8), '"abcdefgh…"');
  assert.equal(quoted([1000, 2000], 8), '[1000,20…');
  assert.equal(quoted('a😀b', 2), '"a…"');
});
