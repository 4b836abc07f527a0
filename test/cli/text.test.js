import assert from 'node:assert/strict';
import test from 'node:test';
import { clipped, widthOf } from '#src/cli/ctl/text.js';

const FAMILY = '👨\u200d👩\u200d👧';

test('text is measured in the cells that a terminal gives it', () => {
  const widths = { tea: 3, 茶é: 3, ラーメン: 8, ｶﾀｶﾅ: 4, 'e\u0301': 1, 'a\u200bb': 2, '🇩🇪': 2, [FAMILY]: 2 };
  for (const [text, width] of Object.entries(widths)) assert.equal(widthOf(text), width, text);
});

test('text is clipped between graphemes, with room for the ellipsis', () => {
  assert.deepEqual([clipped('green', 5), clipped('green tea', 5)], ['green', 'gree…']);
  assert.deepEqual([clipped('緑茶', 4), clipped('緑茶緑茶', 4)], ['緑茶', '緑…']);
  assert.equal(clipped(FAMILY.repeat(3), 5), `${FAMILY.repeat(2)}…`);
  assert.equal(clipped('茶'.repeat(1e6), 5), '茶茶…');
});
