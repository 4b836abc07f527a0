import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { Crash, crawlRig } from '../support/crawl-rig.js';
import { framed, tea, teaShop } from '../support/tea-shop.js';

const SIZE = 36;
const numberIn = (path) => Number(/\d+$/.exec(path)?.[0] ?? 0);
const isTea = (path) => path.startsWith('/tea/');

/** Each is `[the pages that it strikes, what they answer]`. */
const REACH = {
  all: () => true,
  teas: isTea,
  laterLists: (path) => !isTea(path) && path !== '/list/1',
  someTeas: (path) => isTea(path) && numberIn(path) % 4 === 0,
};
const ANY_REACH = {
  error: () => ({ status: 500 }),
  forbidden: () => ({ status: 403 }),
  empty: () => '',
  challenge: () => ({ headers: { 'cf-mitigated': 'challenge' }, body: '<title>Un instant</title>' }),
  bare: () => `<title>Odmowa</title><p>Numer ${Math.floor(Math.random() * 1e9)}`,
  notice: () => framed('Tillbaka snart', '<h1>Tillbaka snart</h1>'),
};
// Within a few pages these are what an honest site does, so only their breadth gives them away.
const WIDE = {
  notFound: ['teas', () => undefined],
  listsNotFound: ['laterLists', () => undefined],
  lostPrices: ['teas', (usual) => usual?.replace('class="price"', '')],
  freeTea: ['teas', (usual) => usual?.replace(/>\d+</, '>0<')],
  theme: ['teas', (usual) => usual?.replace('<main>', '<h1>The Tea House</h1><main>')],
  lostLinks: ['all', (usual) => usual?.replaceAll('class="tea"', '')],
};

const sickness = fc.oneof(
  fc.tuple(fc.constantFrom(...Object.keys(REACH)), fc.constantFrom(...Object.keys(ANY_REACH))),
  fc.constantFrom(...Object.keys(WIDE)).map((name) => [WIDE[name][0], name]),
);
const place = fc.nat(SIZE - 8);
const rounds = fc.array(
  fc.record({
    repriced: fc.array(place, { maxLength: 6 }),
    renamed: fc.array(place, { maxLength: 2 }),
    replaced: fc.array(place, { maxLength: 3 }),
    sick: fc.option(sickness, { freq: 3 }),
    crashAt: fc.option(fc.integer({ min: 2, max: 12 }), { freq: 2 }),
  }),
  { minLength: 10, maxLength: 10 },
);

async function play(t, plan) {
  const shop = await teaShop(t, SIZE);
  const rig = await crawlRig(t, shop.spider(), { retries: 0 });
  const everShown = new Set();
  const table = new Map();
  let [made, read, sickRounds] = [SIZE, 0, 0];

  async function round(sick, crashAt) {
    for (const one of shop.teas) everShown.add(JSON.stringify(one));
    const [reach, name] = sick ?? [];
    shop.fault = sick && ((path, usual) => (REACH[reach](path) ? (ANY_REACH[name] ?? WIDE[name][1])(usual) : usual));
    const crash = (error) => assert.ok(error instanceof Crash, error);
    const status =
      (crashAt && (await rig.run({ at: crashAt, stored: crashAt % 2 === 0 }).catch(crash))) || (await rig.run());
    for (const { change, key, item } of rig.feed().slice(read)) {
      if (change === 'removed') assert.ok(!shop.teas.some(({ id }) => id === key), `${key} is still there`);
      else assert.ok(everShown.has(JSON.stringify(item)), `the site never showed ${JSON.stringify(item)}`);
      table[change === 'removed' ? 'delete' : 'set'](key, item);
      read++;
    }
    if (sick) return;
    assert.equal(status.state, 'idle');
    assert.deepEqual(table, new Map(shop.teas.map((one) => [one.id, { ...one }])));
  }

  await round();
  for (const { repriced, renamed, replaced, sick, crashAt } of plan) {
    for (const i of repriced) shop.teas[i].price += 1001;
    for (const i of renamed) shop.teas[i].name = tea(++made).name;
    for (const i of replaced) (shop.teas.unshift(tea(++made)), shop.teas.splice(i + 1, 1));
    // A page that is blocked three rounds in a row counts as gone.
    sickRounds = sick && sickRounds < 2 ? sickRounds + 1 : 0;
    await round(sickRounds > 0 ? sick : undefined, sickRounds > 0 ? null : crashAt);
  }
  await round();
}

test('a site that changes and falls sick at random gives no false change, and every true one once it is well', async (t) => {
  const { SEED = 1, RUNS = 4 } = process.env;
  await fc.assert(
    fc.asyncProperty(rounds, (plan) => play(t, plan)),
    { seed: Number(SEED), numRuns: Number(RUNS), endOnFailure: true },
  );
});
