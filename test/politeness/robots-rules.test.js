import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { LIMITS } from '#src/model/limits.js';
import { parseRobots } from '#src/politeness/robots.js';
import { mutated, SEEDED } from '../support/mutation.js';

const parse = (text) => parseRobots(Buffer.from(text).toString('latin1'));
const ALL = 'User-agent: *\n';

// The file, what it allows, and what it forbids.
const FILES = {
  'our own groups add up and replace the general one': [
    `${ALL}Disallow: /\nUser-agent: CrawlD/2.0\nDisallow: /a\n\nUser-agent: x\nUser-agent: crawld\nDisallow: /b`,
    ['/c'],
    ['/a', '/b'],
  ],
  'an empty group of our own allows all': [`${ALL}Disallow: /\nUser-agent: crawld`, ['/a'], []],
  'a similar token is another crawler': [
    'User-agent: crawld-news\nUser-agent: crawl\nUser-agent: crawld2\nDisallow: /',
    ['/a'],
    [],
  ],
  'rules before any agent count for nobody': [`Disallow: /a\n${ALL}Disallow: /b`, ['/a'], ['/b']],
  'other records do not end a group': [
    'User-agent: crawld\nSitemap: /s\n\nUser-agent: x\nHost: y\nDisallow: /a',
    [],
    ['/a'],
  ],
  'the longest rule wins, and Allow a tie': [
    `${ALL}Disallow: /a\nAllow: /a/b\nDisallow: /a/b/c\nDisallow: /t\nAllow: /t`,
    ['/a/b', '/t', '/A'],
    ['/a/x', '/a/b/c'],
  ],
  wildcards: [
    `${ALL}Disallow: /*.pdf$\nDisallow: *?s=\nDisallow: /x$y\nDisallow: /$`,
    ['/a.pdf?v', '/a?t=', '/x'],
    ['/a.pdf.pdf', '/a?s=1', '/x$y', '/'],
  ],
  escapes: [
    `${ALL}Disallow: /à\nDisallow: /%7euser\nDisallow: /a%2fb\nDisallow: /s p\nDisallow: /x%2A`,
    ['/%C3%A9', '/a/b', '/xy'],
    ['/%c3%a0', '/~user', '/a%2Fb', '/s%20p', '/x*'],
  ],
  'sloppy lines': ['\ufeffuseragent : * # all\r  DISALLOW\t/a # why\r\ndissallow:/b\nDisallow:', ['/c'], ['/a', '/b']],
  'robots.txt itself': [`${ALL}Disallow: /`, ['/robots.txt'], ['/robots']],
};
for (const [name, [text, allowed, forbidden]] of Object.entries(FILES)) {
  test(`robots.txt: ${name}`, () => {
    assert.deepEqual(
      [...allowed, ...forbidden].filter((path) => parse(text).decide(path).allowed),
      allowed,
    );
  });
}

test('a decision quotes its line', () => {
  assert.deepEqual(parse(`${ALL}\nDisallow: /茶 # tea`).decide('/%E8%8C%B6'), {
    allowed: false,
    rule: 'Disallow: /茶',
    line: 3,
  });
});

test('Crawl-delay is that of our group, within the limit', () => {
  assert.equal(parse(`${ALL}Crawl-delay: 0.5\nUser-agent: x\nCrawl-delay: 30`).crawlDelayMs, 500);
  assert.equal(parse(`${ALL}Crawl-delay: 9\nAllow: /\nUser-agent: crawld\nCrawl-delay: soon`).crawlDelayMs, undefined);
  assert.equal(parse(`${ALL}Crawl-delay: 1e99`).crawlDelayMs, LIMITS.hostHold.value);
});

test('sitemaps belong to no group and are listed once', () => {
  assert.deepEqual(parse('Sitemap: http://s/à\nUser-agent: x\nsitemap:/b\nSitemap: /b').sitemaps, ['http://s/à', '/b']);
});

test('a rule that the size limit cuts is ignored', () => {
  const text = `${`${ALL}Disallow: /a\n`.padEnd(LIMITS.robotsSize.value - 12, '#')}\nDisallow: /b`;
  assert.deepEqual(
    ['/a', '/b', '/c'].map((path) => parse(text).decide(path).allowed),
    [false, true, true],
  );
});

test('a thousand wildcards need no backtracking', () => {
  assert.equal(parse(`${ALL}Disallow: /${'*a'.repeat(1000)}b$`).decide(`/${'a'.repeat(60_000)}`).allowed, true);
});

test('a pattern matches what the same regular expression matches', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const property = fc.property(text('a', 'b', '*'), fc.constantFrom('', '$'), text('a', 'b'), (pattern, end, path) => {
    const forbidden = new RegExp(`^${pattern.replaceAll('*', '.*')}${end}`).test(path);
    assert.equal(parse(`${ALL}Disallow: /${pattern}${end}`).decide(`/${path}`).allowed, !forbidden);
  });
  fc.assert(property, SEEDED);
});

test('a damaged file forbids nothing without a rule to quote', () => {
  const property = fc.property(mutated(...Object.values(FILES).map(([text]) => text)), (bytes) => {
    const { allowed, rule } = parseRobots(bytes.toString('latin1')).decide('/a');
    assert.ok(allowed || /^d/i.test(rule));
  });
  fc.assert(property, SEEDED);
});
