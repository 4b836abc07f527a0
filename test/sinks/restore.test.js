import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { checkRestores, restorable } from '../support/restoring.js';

const linesAfter = (shop, count) =>
  shop.rig
    .feed()
    .slice(count)
    .map(({ change, key }) => `${change} ${key}`)
    .sort();

test('after a restore the feed agrees with the state by the end of the next round, through crashes', (t) =>
  checkRestores(t, 6));

test('after a restore the feed gets only what has changed at the site since its last line', async (t) => {
  const shop = await restorable(t);
  await shop.round({ same: 1, dearer: 1, reverted: 1, gone: 1, back: 1 });
  const backup = await shop.backUp();
  await shop.round({ same: 1, dearer: 2, reverted: 2, new: 1, brief: 1 });
  const { length } = shop.rig.feed();
  await shop.restore(backup);
  await shop.round({ same: 1, dearer: 2, reverted: 1, new: 1, back: 1 });
  assert.deepEqual(linesAfter(shop, length), ['added back', 'changed reverted', 'removed brief']);
});

test('an item that only the lost rounds knew is removed, also from a feed that was rotated since the backup', async (t) => {
  for (const rotated of [false, true]) {
    const shop = await restorable(t);
    await shop.round({ a: 1 });
    const backup = await shop.backUp();
    if (rotated) fs.rmSync(shop.feedFile);
    await shop.round({ a: 1, brief: 1 });
    await shop.restore(backup);
    await shop.round({ a: 1 });
    assert.deepEqual(linesAfter(shop, -2), ['added brief', 'removed brief']);
  }
});

test("crawls that take turns at one feed don't remove each other's items", async (t) => {
  const one = await restorable(t);
  const other = await restorable(t, [], one.feedFile);
  const [ones, others] = [{}, {}];
  for (const round of [1, 2, 3]) {
    await one.round(Object.assign(ones, { [`one${round}`]: 1 }));
    await other.round(Object.assign(others, { [`other${round}`]: 1 }));
  }
  assert.deepEqual(one.applyFeed(), { ...ones, ...others });
});
