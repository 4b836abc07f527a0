import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { BoundedMap } from '#src/model/bounded-map.js';

test('a bounded map forgets the entry set longest ago, whatever is deleted in between', () => {
  const step = fc.tuple(fc.constantFrom('set', 'set', 'set', 'delete', 'delete', 'look'), fc.nat(30));
  const steps = fc.array(fc.oneof({ arbitrary: step, weight: 50 }, fc.constant(['clear'])), { minLength: 200 });
  const property = fc.property(steps, (actions) => {
    const map = new BoundedMap(12);
    let keys = [];
    for (const [action, key] of actions) {
      if (action === 'look') assert.equal(map.oldestKey, keys[0]);
      else {
        map[action](key, 0);
        keys = keys.filter((other) => action !== 'clear' && other !== key);
      }
      if (action === 'set') keys = [...keys, key].slice(-12);
      assert.deepEqual([...map.keys()], keys);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('a full map does not search from its front for each entry that it forgets', (t) => {
  const map = new BoundedMap(1000);
  const searches = t.mock.method(map, 'keys');
  for (let key = 0; key < 11_000; key++) map.set(key, key);
  assert.equal(map.oldestKey, 10_000);
  assert.ok(searches.mock.callCount() <= 11, `${searches.mock.callCount()} searches`);
});
