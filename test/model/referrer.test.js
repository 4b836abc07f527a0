import assert from 'node:assert/strict';
import test from 'node:test';
import { originFor, redirected, refererFor } from '#src/model/referrer.js';

const [PAGE, ORIGIN] = ['https://a.example/p?q', 'https://a.example'];
const TARGETS = ['https://a.example/x', 'https://b.example/', 'http://a.example/'];

test('each policy tells the same origin, another, and plain HTTP what the standards say', () => {
  const root = `${ORIGIN}/`;
  const told = {
    'no-referrer': [undefined, undefined, undefined],
    'no-referrer-when-downgrade': [PAGE, PAGE, undefined],
    'same-origin': [PAGE, undefined, undefined],
    origin: [root, root, root],
    'strict-origin': [root, root, undefined],
    'origin-when-cross-origin': [PAGE, root, root],
    'strict-origin-when-cross-origin': [PAGE, root, undefined],
    'unsafe-url': [PAGE, PAGE, PAGE],
  };
  for (const [policy, referers] of Object.entries(told)) {
    const referrer = { url: PAGE.replace('//', '//me:secret@'), policy };
    assert.deepEqual(
      TARGETS.map((target) => [refererFor(referrer, target), originFor(referrer, target)]),
      referers.map((referer) => [referer, referer ? ORIGIN : 'null']),
      policy,
    );
  }
  assert.equal(refererFor({ url: PAGE + 'x'.repeat(4096) }, PAGE), root);
});

test('a later hop is told no more than an earlier one', () => {
  const [same, other, plain] = TARGETS;
  const back = redirected({ url: PAGE }, other, same);
  assert.deepEqual([refererFor(back, same), originFor(back, same)], [`${ORIGIN}/`, 'null']);
  assert.equal(refererFor(redirected({ url: PAGE }, plain, same, 'unsafe-url'), same), undefined);
  assert.equal(originFor(redirected({ url: PAGE }, same, other), other), ORIGIN);
});
