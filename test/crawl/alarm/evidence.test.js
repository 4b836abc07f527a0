import assert from 'node:assert/strict';
import test from 'node:test';
import { crawlRig } from '../../support/crawl-rig.js';
import { framed, teaShop, tea } from '../../support/tea-shop.js';

/** A shop that has been crawled once. `round` gives the state that the next run rests in, and its changes. */
async function crawled(t, size, { settings, spider = (shop) => shop.spider() } = {}) {
  const shop = await teaShop(t, size);
  const rig = await crawlRig(t, spider(shop), settings);
  async function round() {
    const before = rig.feed().length;
    shop.status = await rig.run();
    const { state, result } = shop.status;
    const changes = rig
      .feed()
      .slice(before)
      .map(({ change, key }) => `${change} ${key}`);
    return [state === 'idle' ? result : state, changes.sort()];
  }
  await rig.run();
  const accept = async () => (await rig.open()).accept();
  return { shop, rig, round, accept };
}

const removed = (teas) => teas.map(({ id }) => `removed ${id}`).sort();
const onTeas = (answer) => (path, usual) => (path.startsWith('/tea/') ? answer(usual, path) : usual);

test('a round that would remove too much is held, and goes on in the same round once the site is well', async (t) => {
  const { shop, rig, round } = await crawled(t, 40);
  shop.fault = (path, usual) => (/^\/tea\/t[12]\d/.test(path) ? undefined : usual);
  assert.deepEqual(await round(), ['held', []]);
  assert.deepEqual(shop.status.hold.effect, { add: 0, change: 0, remove: 20 });
  assert.match(shop.status.hold.message, /remove 20 of the 40 items.*has gone \(status 404\).*would remove 20 rows/);
  assert.deepEqual(await round(), ['held', []]);

  shop.fault = undefined;
  shop.teas[0].price++;
  const [gone] = shop.teas.splice(1, 1);
  assert.deepEqual(await round(), ['complete', ['changed t40', `removed ${gone.id}`]]);
  const ids = rig.items().map(({ id }) => id);
  assert.deepEqual([shop.status.round, ids.length, new Set(ids).size], [2, 40, 40]);
});

test('an accepted shrink goes through, and is usual from then on', async (t) => {
  const { shop, round, accept } = await crawled(t, 40);
  const half = shop.teas.splice(20);
  assert.deepEqual(await round(), ['held', []]);
  await accept();
  assert.deepEqual(await round(), ['complete', removed(half)]);
  shop.teas.push(...half);
  await round();
  shop.teas.splice(20);
  assert.deepEqual(await round(), ['complete', removed(half)]);
  shop.teas.splice(2);
  assert.deepEqual(await round(), ['held', []]);
});

test('accepting a hold from the middle of a round does not accept its removals', async (t) => {
  const { shop, round, accept } = await crawled(t, 120, { settings: { alarmPages: 2 } });
  shop.teas.splice(60);
  shop.fault = onTeas((usual) => usual.replace('class="price"', ''));
  await round();
  assert.equal(shop.status.hold.effect.remove, null);
  await accept();
  const [state, changes] = await round();
  assert.deepEqual(
    [state, shop.status.hold.kind, changes.filter((change) => /^removed/.test(change))],
    ['held', 'shrink', []],
  );
});

test('turnover, a sale, a few goods gone and a list that runs empty need no help', async (t) => {
  const { shop, round } = await crawled(t, 30);
  shop.teas.splice(0, 25, ...Array.from({ length: 25 }, (_, n) => tea(100 + n)));
  assert.deepEqual(await round().then(([result, changes]) => [result, changes.length]), ['complete', 50]);
  for (const one of shop.teas) one.price /= 2;
  assert.deepEqual(await round().then(([result, changes]) => [result, changes.length]), ['complete', 30]);
  for (let left = 20; left >= 0; left -= 10) {
    const gone = shop.teas.splice(left);
    assert.deepEqual(await round(), ['complete', removed(gone)]);
  }
});

for (const [what, fault] of Object.entries({
  "the site's name in each h1": (usual) => usual.replace('<main>', '<h1>The Tea House</h1><main>'),
  'every price at 0': (usual) => usual.replace(/(class="price">)\d+/, (_, head) => `${head}0`),
})) {
  for (const size of [4, 70]) {
    test(`values that have become all alike hold the crawl: ${what}, ${size} pages`, async (t) => {
      const { shop, round } = await crawled(t, size);
      shop.fault = onTeas(fault);
      assert.deepEqual([await round(), shop.status.hold.kind], [['held', []], 'alike']);
      shop.fault = undefined;
      assert.deepEqual(await round(), ['complete', []]);
    });
  }
}

test('a few bad pages do not teach the alarm that a field may be empty', async (t) => {
  const { shop, round } = await crawled(t, 20);
  shop.fault = onTeas((usual, path) => (/t[12]$/.test(path) ? usual.replace('class="price"', '') : usual));
  await round();
  shop.fault = onTeas((usual) => usual.replace('class="price"', ''));
  assert.deepEqual(await round(), ['held', []]);
});

for (const [what, size, fault] of [
  ['a field is lost', 1, onTeas((usual) => usual.replace('class="price"', ''))],
  ['the links are overlooked', 4, (path, usual) => usual?.replaceAll('class="tea"', 'class="card"')],
  ['every page answers 404', 4, onTeas(() => undefined)],
]) {
  test(`a small crawl is guarded too: ${what}`, async (t) => {
    const { shop, round } = await crawled(t, size);
    shop.fault = fault;
    assert.deepEqual(
      [await round(), await round()],
      [
        ['held', []],
        ['held', []],
      ],
    );
    shop.fault = undefined;
    assert.deepEqual(await round(), ['complete', []]);
  });
}

test('a single list is believed when it runs empty, but not while its rows still stand in it', async (t) => {
  const spider = ({ site }) => `{ start: ['${site.origin}/list/1'], steps: { rows(page) {
    for (const name of page.css('a.tea').texts()) page.emit({ name }, { key: name }); } } }`;
  const { shop, round } = await crawled(t, 6, { spider });
  shop.fault = (path, usual) => usual?.replaceAll('class="tea"', 'class="card"');
  assert.deepEqual(await round(), ['held', []]);
  shop.fault = undefined;
  await round();
  shop.teas.length = 0;
  assert.deepEqual(await round().then(([result, changes]) => [result, changes.length]), ['complete', 6]);
});

for (const pager of ['next', 'follow']) {
  test(`an entry that slides onto a page already read is not removed (${pager})`, async (t) => {
    const { shop, round } = await crawled(t, 30, { spider: (one) => one.spider({ pager }) });
    let sold;
    shop.fault = (path, usual) => (path === '/list/1' && !sold && ([sold] = shop.teas.splice(0, 1)), usual);
    assert.deepEqual((await round())[1], ['removed t30']);
  });
}

test('a 404 is asked about twice before it is believed', async (t) => {
  const { shop, round } = await crawled(t, 10);
  let asked = 0;
  shop.fault = onTeas((usual, path) =>
    path === '/tea/t1' || (path === '/tea/t2' && asked++ === 0) ? undefined : usual,
  );
  assert.deepEqual(await round(), ['complete', ['removed t1']]);
});

test('a round that a retry completes decides its removals', async (t) => {
  const { shop, rig, round } = await crawled(t, 30);
  const [gone] = shop.teas.splice(3, 1);
  shop.fault = (path, usual) => (path === '/list/3' ? { status: 403 } : usual);
  assert.deepEqual(await round(), ['partial', []]);
  shop.fault = undefined;
  const crawl = await rig.open();
  await crawl.retry();
  assert.deepEqual([(await crawl.settled()).result, rig.changes(2)], ['complete', removed([gone])]);
});

test('a done keeps its row while a page below it fails', async (t) => {
  const spider = ({ site }) => `{ start: ['${site.origin}/list/1'], steps: {
    list: { run: (page) => page.follow(page.css('a.tea'), { step: 'tea' }), done: (tree) => tree.emit({ teas: tree.reports.length }, { key: 'all' }) },
    tea: (page) => page.report(1) } }`;
  const { shop, round } = await crawled(t, 6, { spider });
  shop.fault = onTeas((usual, path) => (path === '/tea/t1' ? { status: 500 } : usual));
  assert.deepEqual(await round(), ['partial', []]);
  shop.fault = undefined;
  shop.teas.pop();
  assert.deepEqual(await round(), ['complete', ['changed all']]);
});

test('a replay leaves pages from before the redesign as they were, and passes the alarm', async (t) => {
  const { shop, rig, round } = await crawled(t, 30, { settings: { archive: true } });
  const replay = async () => {
    const crawl = await rig.open();
    await crawl.replay();
    return crawl.settled();
  };
  rig.spider = shop.spider({ price: '.wrong' });
  assert.equal((await rig.preview()).length, 30);
  assert.deepEqual([(await replay()).state, rig.feed().length], ['held', 30]);
  rig.spider = shop.spider();
  assert.deepEqual(await round(), ['complete', []]);

  shop.fault = (path, usual) => usual?.replaceAll('class="tea"', 'class="card"').replace('"price"', '"amount"');
  assert.deepEqual(await round(), ['held', []]);
  rig.spider = shop.spider({ link: 'a.card', price: '.amount' });
  const { result, findings } = await replay();
  assert.deepEqual(
    [result, rig.feed().length, rig.items().filter(({ price }) => price > 0).length],
    ['complete', 30, 30],
  );
  assert.match(Object.keys(findings.notes)[0], /before the redesign/);
});

const NOTICE = '<title>Toegang geweigerd</title><p>Probeer het later opnieuw.';

for (const [what, answer] of Object.entries({
  'has lost the frame': () => `<title>Hmm</title><p>Qapla' ${Math.random()}`,
  'shows one text within the frame': () => framed('Ghobe', `<p>loS yIloS. ${Math.round(Math.random() * 1e9)}`),
  'leads to one other page': () => ({ status: 302, headers: { location: '/elsewhere' } }),
  'is no HTML any more': () => ({ headers: { 'content-type': 'text/plain' }, body: 'error code: 1020' }),
})) {
  test(`an answer that ${what} is blocked in any language, and has gone after three rounds`, async (t) => {
    const { shop, rig, round } = await crawled(t, 20);
    shop.fault = (path, usual) =>
      /^\/tea\/t[34]$/.test(path) ? answer() : path === '/elsewhere' ? framed('Later') : usual;
    assert.deepEqual(
      [await round(), await round()],
      [
        ['partial', []],
        ['partial', []],
      ],
    );
    for (const { error, attempts } of await rig.table('failures'))
      assert.deepEqual([error.slice(0, 8), attempts], ['blocked:', 3]);
    assert.deepEqual(
      [await round(), await round()],
      [
        ['complete', ['removed t3', 'removed t4']],
        ['complete', []],
      ],
    );
  });
}

test('a site that stays blocked as a whole loses nothing, however long', async (t) => {
  const { shop, round } = await crawled(t, 6);
  shop.fault = onTeas(() => NOTICE);
  for (let n = 0; n < 5; n++) assert.deepEqual(await round(), ['partial', []]);
});

test('new pages that lack the frame and share a text are blocked, unless the step turns that off', async (t) => {
  const shop = await teaShop(t, 30);
  shop.fault = onTeas((usual, path) => (/t[1-4]$/.test(path) ? `<title>Hmm</title><p>Qapla'` : usual));
  const counts = async (step) => (await (await crawlRig(t, shop.spider({ step }))).run()).counts;
  assert.deepEqual([(await counts('')).failed, (await counts('blocked: false,')).failed], [4, 0]);
});

test('a page that is only renamed is asked for once, and the order of keys is no change', async (t) => {
  const { shop, rig, round } = await crawled(t, 5);
  shop.teas[0].name = 'Another name';
  shop.site.visits.length = 0;
  assert.deepEqual([await round(), shop.site.paths().length], [['complete', ['changed t5']], 6]);
  rig.spider = shop.spider().replace('{ id, name, price }', '{ price, name, id }');
  assert.deepEqual(await round(), ['complete', []]);
});

test('pages that come back broken after a passing 404 pass the alarm', async (t) => {
  const { shop, round } = await crawled(t, 8);
  const asked = new Set();
  shop.fault = onTeas((usual, path) => (asked.has(path) ? usual.replace('class="price"', '') : void asked.add(path)));
  assert.deepEqual(await round(), ['held', []]);
});

test('404s on all that a watermark lets the round see hold the crawl', async (t) => {
  const day = (sign) => `new Date(Date.UTC(2020, 0, Number(ids.at(${sign})))).toISOString()`;
  const spider = (shop) =>
    shop
      .spider()
      .replace(
        "page.next(page.css('[rel=next]'))",
        `const ids = page.text.match(/(?<=tea.t)[0-9]+/g); page.next(page.css('[rel=next]'), { newest: ${day(0)}, oldest: ${day(-1)} })`,
      );
  const { shop, round } = await crawled(t, 50, { spider });
  shop.fault = onTeas(() => undefined);
  assert.deepEqual(await round(), ['held', []]);
  shop.fault = onTeas((usual, path) => (/t4[89]$/.test(path) ? undefined : usual));
  assert.deepEqual(await round(), ['complete', ['removed t48', 'removed t49']]);
});

test('an accepted closing-down does not make a site full of 404s usual', async (t) => {
  const { shop, round, accept } = await crawled(t, 14);
  const all = shop.teas.splice(1);
  await round();
  await accept();
  await round();
  shop.teas.push(...all);
  await round();
  shop.fault = onTeas(() => undefined);
  assert.deepEqual(await round(), ['held', []]);
});

test('a field whose sameness was accepted is still watched for its loss', async (t) => {
  const { shop, round, accept } = await crawled(t, 8);
  for (const one of shop.teas) one.price = 5;
  assert.deepEqual(await round(), ['held', []]);
  await accept();
  await round();
  shop.fault = onTeas((usual) => usual.replace('class="price"', ''));
  assert.deepEqual(await round(), ['held', []]);
});

test('a page that is sent off the site for now is blocked, and one that has moved there has gone', async (t) => {
  const { shop, round } = await crawled(t, 10);
  const away = (status) => ({ status, headers: { location: 'http://status.invalid/' } });
  shop.fault = onTeas((usual, path) => (path === '/tea/t1' ? away(302) : path === '/tea/t2' ? away(301) : usual));
  assert.deepEqual(
    [await round(), await round(), await round()],
    [
      ['partial', ['removed t2']],
      ['partial', []],
      ['complete', ['removed t1']],
    ],
  );
});

test('a passing 404 below a done changes no sum, and nor do 404s all over', async (t) => {
  const spider = ({ site }) => `{ start: ['${site.origin}/list/1'], steps: {
    list: { run: (page) => page.follow(page.css('a.tea'), { step: 'tea' }), done: (tree) => tree.emit({ teas: tree.reports.length }, { key: 'all' }) },
    tea: (page) => page.report(1) } }`;
  const { shop, round } = await crawled(t, 6, { spider });
  let asked = 0;
  shop.fault = onTeas((usual, path) => (path === '/tea/t1' && asked++ === 0 ? undefined : usual));
  assert.deepEqual(await round(), ['complete', []]);
  shop.fault = onTeas(() => undefined);
  assert.deepEqual([(await round())[1], (await round())[1]], [[], []]);
});

test('a hold ends by itself although its pages are still fresh from a cancelled round', async (t) => {
  const { shop, rig, round } = await crawled(t, 8, { spider: (one) => one.spider({ step: "refresh: '1d'," }) });
  rig.wiring.now = () => Date.now() + 2 * 86_400_000;
  shop.fault = onTeas((usual) => usual.replace('<main>', '<h1>The Tea House</h1><main>'));
  assert.deepEqual(await round(), ['held', []]);
  const crawl = await rig.open();
  await crawl.cancel();
  await crawl.settled();
  shop.fault = undefined;
  assert.deepEqual((await round())[1], []);
  assert.deepEqual(await round(), ['complete', []]);
});

test('with revisitLinks off, the second look still reads what the changed list links', async (t) => {
  const spider = (shop) =>
    shop.spider().replace(/list\(page\) (.*),\n/, 'list: { revisitLinks: false, run(page) $1 },\n');
  const { shop, round } = await crawled(t, 8, { spider });
  shop.teas.unshift(tea(99));
  shop.fault = onTeas((usual) => usual.replace('class="price"', ''));
  assert.deepEqual(await round(), ['held', []]);
  assert.deepEqual(await round(), ['held', []]);
  shop.fault = undefined;
  assert.deepEqual(await round(), ['complete', ['added t99']]);
});

test('pages that differ only in numbers are no stand-ins when all their titles change', async (t) => {
  const shop = await teaShop(t, 6);
  for (const one of shop.teas) one.name = `Part ${10_000 + one.price}`;
  const rig = await crawlRig(t, shop.spider());
  await rig.run();
  shop.fault = onTeas((usual) => usual.replace('</title>', ', New House</title>'));
  assert.deepEqual([(await rig.run()).result, rig.changes(2)], ['complete', []]);
});

test('one of several sites that stays blocked loses nothing', async (t) => {
  const other = await teaShop(t, 0);
  other.teas.push(tea(101), tea(102));
  const spider = (shop) => shop.spider().replace('start: [', `start: ['${other.site.origin}/list/1', `);
  const { round } = await crawled(t, 8, { spider });
  other.fault = () => NOTICE;
  for (let n = 0; n < 4; n++) assert.deepEqual(await round(), ['partial', []]);
});

for (const [what, answer] of Object.entries({
  'answers 404': () => undefined,
  'breaks off before its pager': (usual) => usual.slice(0, usual.indexOf('<a rel="next"')),
})) {
  test(`a list page that ${what} costs none of the rows behind it`, async (t) => {
    const { shop, round } = await crawled(t, 45);
    shop.fault = (path, usual) => usual && `${usual}</html>`;
    await round();
    shop.fault = (path, usual) => (path === '/list/4' ? answer(usual) : usual && `${usual}</html>`);
    assert.deepEqual(await round(), ['partial', []]);
  });
}

test('a field that some pages lose for one request stays filled', async (t) => {
  const { shop, round } = await crawled(t, 20);
  const asked = new Set();
  shop.fault = onTeas((usual, path) =>
    /t[1-8]$/.test(path) && asked.size < asked.add(path).size ? usual.replace('class="price"', '') : usual,
  );
  assert.deepEqual([await round(), asked.size], [['complete', []], 8]);
});

test('one site among several that answers 404 everywhere holds the crawl', async (t) => {
  const small = await teaShop(t, 12);
  for (const one of small.teas) one.id += 'x';
  const spider = (shop) => shop.spider().replace('start: [', `start: ['${small.site.origin}/list/1', `);
  const { shop, round } = await crawled(t, 50, { spider });
  small.fault = () => undefined;
  assert.deepEqual([await round(), shop.status.hold.effect.remove], [['held', []], 12]);
  assert.ok(shop.status.hold.message.includes(`12 of the 12 items of ${small.site.origin}`));
});

test('a stand-in is known for one after rounds that skipped its page for its depth', async (t) => {
  const { shop, rig, round } = await crawled(t, 8);
  rig.settings = { maxDepth: 0 };
  for (let rounds = 0; rounds < 2; rounds++) assert.deepEqual(await round(), ['complete', []]);
  rig.settings = {};
  shop.fault = (path, usual) =>
    path === '/tea/t3' ? '<title>Bitte Geduld</title><p>Gleich geht es weiter.</p>' : usual;
  assert.deepEqual(await round(), ['partial', []]);
});
