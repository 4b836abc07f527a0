import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { SEEDED } from '../support/mutation.js';
import { firstDesign, redesigned, redesigns, SPIDERS } from '../support/redesigns.js';
import { repairBench } from '../support/repairing.js';

const { crawl, repair } = repairBench();

test('after any redesign a rule is right on every page, sampled or not, or is given up', async () => {
  const statuses = [];
  const isRightOrGivenUp = fc.asyncProperty(redesigns, async (design) => {
    const { site, items } = redesigned(design);
    const { text, rules } = await repair(SPIDERS[design.spider], firstDesign, site);
    const repaired = (await crawl(text, site)).items;
    assert.equal(repaired.length, items.length, text);
    for (const { rule, status } of Object.values(rules)) {
      const name = /^fields\.(.*)/.exec(rule)?.[1];
      const column = (rows) => rows.map((row) => row[name]);
      if (design.dropped.includes(name)) assert.equal(status, 'broken', text);
      else statuses.push(status);
      if (name && status !== 'broken') assert.deepEqual(column(repaired), column(items), `${name} of\n${text}`);
    }
  });
  await fc.assert(isRightOrGivenUp, { ...SEEDED, numRuns: 4, unbiased: true, endOnFailure: true });
  assert.ok(statuses.filter((status) => status === 'repaired').length > 0.9 * statuses.length, statuses.join());
});
