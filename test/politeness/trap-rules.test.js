import assert from 'node:assert/strict';
import test from 'node:test';
import { findTrap } from '#src/politeness/traps.js';

const ruleFor = (path, traps = ['true']) => findTrap(new URL(path, 'http://site.test').href, traps)?.rule;

// Each makes the next link from the last.
const ENDLESS = {
  'one segment': ['segments', (path) => `${path}b/`],
  'a group of segments': ['segments', (path) => `${path}2020/05/`],
  'segments in any order': ['segments', (path, n) => `${path}${['en', 'shop', 'help'][Math.floor(n * n * 0.37) % 3]}/`],
  'ever new segments': ['segments', (path, n) => `${path}${n}/`],
  'one pair': ['query', (path, n) => `${path}${n ? '&' : '?'}x=1`],
  'ever new pairs': ['query', (path, n) => `${path}${n ? '&' : '?'}f${n}=1`],
  'a URL in a URL': ['query', (path) => `/login?next=${encodeURIComponent(path)}`],
  'an unescaped URL in a URL': ['query', (path) => `/login?next=${path}`],
  'an ampersand escaped again': ['query', (path, n) => (n ? path.replace('&', '&amp;') : '/?a&b')],
  'a growing value': ['length', (path, n) => `${path}${n ? 'x'.repeat(50) : '?s='}`],
};
for (const [name, [rule, grow]] of Object.entries(ENDLESS)) {
  test(`a chain that grows by ${name} ends`, () => {
    let [path, steps] = ['/', 0];
    while (steps < 70 && !ruleFor(path)) path = grow(path, steps++);
    assert.equal(ruleFor(path), rule);
    assert.ok(steps >= 4, `ended after ${steps}`);
    assert.equal(ruleFor(path, ['false']), undefined);
    assert.equal(
      ruleFor(
        path,
        ['segments', 'query', 'length'].filter((other) => other !== rule),
      ),
      undefined,
    );
  });
}

test('a calendar ends in the far future and the far past', () => {
  const now = new Date().getUTCFullYear();
  const forms = ['/calendar/Y/5', '/cal?year=Y&month=5', '/kalender/Y-05-17/', '/?view=calendar&d=Y0517'];
  const aheadOnly = ['/events/Y-05/', '/?tribe-bar-date=Y-05-17', '/x.php?month=5&year=Y'];
  const rulesAt = (years, traps) =>
    [...forms, ...aheadOnly].map((form) => ruleFor(form.replace('Y', now + years), traps));
  assert.deepEqual(rulesAt(11), Array(7).fill('calendar'));
  assert.deepEqual(rulesAt(-41), [...Array(4).fill('calendar'), ...Array(3).fill(undefined)]);
  assert.deepEqual([...rulesAt(10), ...rulesAt(-40), ...rulesAt(11, ['query'])].filter(Boolean), []);
});

test('honest URLs pass', () => {
  const paths = [
    '/2011/11/11/11/11',
    '/tiles/0/0/0/1/0/1/1/0/1/1/2/0.png',
    '/org/tea/tea/blob/main/tea/src/main/java/org/tea/tea/Main.java',
    '/web/2020/http://site.test/a/b/a/b',
    `/search?${Array.from({ length: 40 }, (_, n) => `id=${n}`).join('&')}`,
    `/sso?to=${encodeURIComponent(`/auth?back=${encodeURIComponent('/cart?off=25%25')}`)}`,
    '/events/2145/3',
    '/calendar/event/2145',
    '/medical/2145/03',
    '/forecast?year=2100',
    '/papers?date=1851-09-18',
    '/ask?q=what???????',
  ];
  assert.deepEqual(
    paths.filter((path) => ruleFor(path)),
    [],
  );
});

test('the longest URL is a limit that stays on', () => {
  assert.match(findTrap(`http://site.test/${'x'.repeat(70_000)}`, ['false']).reason, /limit urlLength/);
});
