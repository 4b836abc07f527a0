import assert from 'node:assert/strict';
import test from 'node:test';
import { resolveSettings } from '#src/model/settings.js';
import { Scope } from '#src/politeness/scope.js';

const startHosts = new Map([
  ['example.com', true],
  ['www.moved.org', false],
]);
const scopeOf = (settings, trusted = true) =>
  new Scope({ trusted, outline: {}, params: {} }, resolveSettings(settings), startHosts);

for (const [settings, inside, outside, role] of [
  [
    {},
    ['example.com/', 'www.example.com/', 'moved.org/'],
    ['shop.example.com/', 'example.com:8080/', 'example.com.evil.net/'],
  ],
  [{ hosts: '*.example.com' }, ['example.com/', 'a.b.example.com:81/'], ['badexample.com/', 'moved.org/']],
  [
    { hosts: 'A.org:*,b.org:443,bücher.de' },
    ['a.org:81/', 'b.org/', 'xn--bcher-kva.de/'],
    ['b.org:81/', 'www.a.org/', 'example.com/'],
  ],
  [{ hosts: '*' }, ['any.net:9/'], []],
  [
    { include: '/docs/*,/新闻/*', exclude: '*?print*' },
    ['example.com/docs/a', 'example.com/%E6%96%B0%E9%97%BB/1'],
    ['example.com/docs', 'example.com/docs/a?print=1'],
  ],
  [{ include: '/docs/*', exclude: '*.gif', maxDepth: 0 }, ['cdn.net/a.png'], ['cdn.net/a.gif'], 'download'],
]) {
  test(`scope of ${role ?? 'link'}s with ${JSON.stringify(settings)}`, () => {
    const verdict = (url) => scopeOf(settings).judge(`https://${url}`, { step: 's', role }, 1)?.verdict;
    for (const url of inside) assert.equal(verdict(url), undefined, url);
    for (const url of outside) assert.equal(verdict(url), 'scope', url);
  });
}

test('a link to a host with an overlong name is skipped, whatever the settings', () => {
  const scope = scopeOf({ hosts: '*', traps: 'false' });
  const judge = (length) => scope.judge(`https://${'a'.repeat(length)}:8443/${'b'.repeat(300)}`, { step: 's' }, 1);
  assert.equal(judge(255), undefined);
  assert.match(judge(256).reason, /hostName/);
});

test('only a host that a trusted user names in full may be private', () => {
  const hosts = ['example.com', 'www.example.com', 'www.moved.org', 'db.lan:81', 'a.wild.lan'];
  const allowed = (scope) => hosts.filter((host) => scope.mayBePrivate(host));
  assert.deepEqual(allowed(scopeOf({ hosts: 'db.lan:81,*.wild.lan,*' })), ['example.com', 'db.lan:81']);
  assert.deepEqual(allowed(scopeOf({ hosts: 'db.lan:81' }, false)), []);
  assert.deepEqual(allowed(scopeOf({ privateHosts: true })), hosts);
});
