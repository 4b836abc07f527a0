import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { parseCookieFile } from '#src/cookies/cookie-file.js';
import { Jar } from '#src/cookies/jar.js';
import { UsageError } from '#src/model/errors.js';
import { LIMITS } from '#src/model/limits.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { scratchFolder } from '../support/folder.js';
import { mutated, SEEDED } from '../support/mutation.js';

async function openJar(t) {
  let store;
  t.after(() => store.close());
  const folder = scratchFolder(t);
  store = await openLevelStore(folder.path('store'));
  const load = (file = null) => Jar.load(store, keysOfCrawl('shop'), file);
  const reload = (jar, file) => store.batch(jar.takeWrites()).then(() => load(file));
  return { jar: await load(), folder, load, reload };
}
const set = (jar, url, ...headers) => jar.accept(headers.map((header) => ({ url, header })));

// Where the cookies come from, their headers, and what each URL is then sent.
const CASES = {
  domains: [
    'http://www.shop.co.uk/',
    ['host=1', 'wide=1; Domain=.Shop.co.uk', 'suffix=1; Domain=co.uk', 'other=1; Domain=else.co.uk'],
    {
      'http://www.shop.co.uk:81/': 'host=1; wide=1',
      'http://a.www.shop.co.uk/': 'wide=1',
      'http://else.co.uk/': undefined,
    },
  ],
  paths: [
    'http://s.test/a/b',
    ['root=1; Path=/', 'near=1'],
    { 'http://s.test/a': 'near=1; root=1', 'http://s.test/ab': 'root=1' },
  ],
  addresses: [
    'http://127.0.0.1/',
    ['a=1; Domain=127.0.0.1', 'b=1; Domain=0.0.1', 'c=1; Secure'],
    { 'http://127.0.0.1/': 'a=1; c=1', 'http://127.0.0.2/': undefined },
  ],
  IPv6: ['http://[::1]:8/', ['a=1'], { 'http://[::1]/': 'a=1' }],
  localhost: ['http://localhost/', ['a=1; Domain=localhost; Secure'], { 'http://localhost:3/': 'a=1' }],
  'Secure and prefixes': [
    'https://s.test/',
    ['a=1; Secure', '__Secure-b=1', '__Host-c=1; Secure; Path=/', '__Host-d=1; Secure; Domain=s.test'],
    { 'https://s.test/': 'a=1; __Host-c=1', 'http://s.test/': undefined },
  ],
  'Secure from plain HTTP': ['http://s.test/', ['a=1; Secure'], { 'https://s.test/': undefined }],
  expiry: [
    'http://s.test/',
    [
      'a=1',
      'b=1',
      'a=; Max-Age=0',
      'b=; Expires=Thu, 01-Jan-70 00:00:01 GMT',
      'c=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT',
      'd=1; Expires=soon',
    ],
    { 'http://s.test/': 'c=1; d=1' },
  ],
  'odd pairs': [
    'http://s.test/',
    ['a=1', 'bare', 'b = "x y"=, ', 'c=\xc3\xa0', 'd=\x01', `e=${'x'.repeat(4096)}`, 'a=2'],
    { 'http://s.test/': 'a=2; bare; b="x y"=,; c=\xc3\xa0' },
  ],
};
for (const [name, [source, headers, expected]] of Object.entries(CASES)) {
  test(`cookies: ${name}, before and after a restart`, async (t) => {
    const { jar, reload } = await openJar(t);
    set(jar, source, ...headers);
    for (const kept of [jar, await reload(jar)]) {
      assert.deepEqual(
        Object.keys(expected).map((url) => kept.header(url)),
        Object.values(expected),
      );
    }
    assert.deepEqual(jar.takeWrites(), []);
  });
}

test('a cookie ends when its time is up, and plain HTTP cannot replace a secure one', async (t) => {
  const { jar } = await openJar(t);
  t.mock.timers.enable({ apis: ['Date'], now: 1e12 });
  set(jar, 'https://s.test/', 'a=1; Max-Age=10; Secure');
  set(jar, 'http://s.test/', 'a=2');
  assert.equal(jar.header('https://s.test/'), 'a=1');
  t.mock.timers.tick(10_000);
  assert.equal(jar.header('https://s.test/'), undefined);
});

test('past a limit, the least recently used go', async (t) => {
  const { jar, reload } = await openJar(t);
  set(jar, 'http://s.test/', 'session=1');
  for (let n = 0; n < 300; n++) {
    set(jar, 'http://s.test/', `c=1; Path=/${n}`);
    assert.equal(jar.header('http://s.test/'), 'session=1');
  }
  assert.equal(jar.forBrowser('http://s.test/').length, LIMITS.cookiesPerHost.value);
  for (let n = 0; n < LIMITS.cookiesPerCrawl.value; n++) set(jar, `http://h${n}.test/`, 'a=1');
  const reloaded = await reload(jar);
  assert.deepEqual([reloaded.header('http://s.test/'), reloaded.header('http://h0.test/')], [undefined, 'a=1']);
});

const FILE =
  '# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_.s.test\tTRUE\t/\tFALSE\t0\tid\tone\r\ns.test\tFALSE\t/\tFALSE\t1\told\tx\r\ns.test FALSE / FALSE 4102444800 empty\r\n';

test('cookies.txt is imported once for each version of it', async (t) => {
  const { folder, load, reload } = await openJar(t);
  const file = folder.path('cookies.txt');
  folder.write('cookies.txt', Buffer.from(`\ufeff${FILE}`, 'utf16le'));
  let jar = await load(file);
  assert.equal(jar.header('http://s.test/'), 'id=one; empty=');
  assert.deepEqual(jar.forBrowser('http://www.s.test/'), [
    { name: 'id', value: 'one', domain: '.s.test', path: '/', secure: false, httpOnly: true },
  ]);

  set(jar, 'http://s.test/', 'id=renewed; Domain=s.test');
  jar = await reload(jar, file);
  assert.equal(jar.header('http://www.s.test/'), 'id=renewed');
  folder.write('cookies.txt', FILE.replace('one', 'two'));
  assert.equal((await reload(jar, file)).header('http://www.s.test/'), 'id=two');
});

test('a wrong cookie file is named with its line, and never quoted', async (t) => {
  const { folder, load } = await openJar(t);
  await assert.rejects(load(folder.path('none.txt')), /none\.txt: there is no such file/);
  assert.throws(() => parseCookieFile('[{"name": "id"}]', 'c.txt'), /Netscape format/);
  assert.throws(
    () => parseCookieFile('# mine\nid=hunter2', 'c.txt'),
    ({ message }) => message.startsWith('c.txt:2: ') && !message.includes('hunter2'),
  );
});

test('damaged cookies never break a header', async (t) => {
  const { jar } = await openJar(t);
  const property = fc.property(mutated(FILE, ...Object.values(CASES).flatMap(([, headers]) => headers)), (bytes) => {
    set(jar, 'https://s.test/', bytes.toString('latin1'));
    assert.match(jar.header('https://s.test/') ?? '', /^[\t\x20-\x7e\x80-\xff]*$/);
    try {
      parseCookieFile(bytes.toString(), 'c.txt');
    } catch (error) {
      assert.ok(error instanceof UsageError, error);
    }
  });
  fc.assert(property, SEEDED);
});
