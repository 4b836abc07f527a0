// The cookie jar. tough-cookie already reads the attributes and matches the paths, so this measures the rest.
import { CookieJar } from 'tough-cookie';
import { Jar } from '#src/cookies/jar.js';
import { LIMITS } from '#src/model/limits.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';

const [PLAIN, SECURE] = ['http://shop.test/', 'https://shop.test/'];
const SESSION = Array.from({ length: 10 }, (_, n) => `c${n}=${'v'.repeat(32)}; Path=/; Max-Age=86400; HttpOnly`);
const MOST = LIMITS.cookiesPerHost.value;
const numbered = (count) => Array.from({ length: count }, (_, n) => `c${n}=1`);

/** The headers that are received, each with its URL, then the URL that is asked for, and the header that it gets. */
const sent = (received, url, header) => [{ received, url }, header];
const from = (url, ...headers) => headers.map((header) => ({ url, header }));

const CASES = {
  'a public suffix as the domain': sent(from('http://a.co.uk/', 'a=1; Domain=co.uk'), 'http://b.co.uk/', undefined),
  'a cookie with no name': sent(from(PLAIN, 'bare'), PLAIN, 'bare'),
  'a prefix that is not kept': sent(from(SECURE, '__Host-a=1'), SECURE, undefined),
  'a prefix in lower case': sent(from(SECURE, '__host-a=1'), SECURE, undefined),
  'Secure from plain HTTP': sent(from(PLAIN, 'a=1; Secure'), SECURE, undefined),
  'plain HTTP over a secure cookie': sent([...from(SECURE, 'a=1; Secure'), ...from(PLAIN, 'a=2')], SECURE, 'a=1'),
  'one name for the host and for its domain': sent(from(PLAIN, 'a=1', 'a=2; Domain=shop.test'), PLAIN, 'a=1; a=2'),
  'an address as the domain': sent(from('http://127.0.0.1/', 'a=1; Domain=127.0.0.1'), 'http://127.0.0.1/', 'a=1'),
  'a value that ends in à': sent(from(PLAIN, 'a=\xc3\xa0'), PLAIN, 'a=\xc3\xa0'),
  'a cookie past cookieSize': sent(from(PLAIN, `a=${'x'.repeat(LIMITS.cookieSize.value)}`), PLAIN, undefined),
  'more than cookiesPerHost': sent(
    from(PLAIN, ...numbered(MOST + 1)),
    PLAIN,
    numbered(MOST + 1)
      .slice(1)
      .join('; '),
  ),
};

function libraryJar() {
  const jar = new CookieJar(undefined, { looseMode: true });
  return {
    accept: (cookies) => cookies.forEach(({ url, header }) => jar.setCookieSync(header, url, { ignoreError: true })),
    header: (url) => jar.getCookieStringSync(url) || undefined,
  };
}

async function ownJar(folder) {
  const store = await openLevelStore(`${folder}/cookies`);
  try {
    return await Jar.load(store, keysOfCrawl('bench'), null);
  } finally {
    await store.close();
  }
}

export async function comparisonsOn(pages, { folder }) {
  const sides = [];
  const readers = {};
  for (const [name, newJar] of Object.entries({ crawld: () => ownJar(folder), 'tough-cookie': libraryJar })) {
    const jar = await newJar();
    jar.accept(from(SECURE, ...SESSION));
    // Each page is sent the session's cookies, and renews one.
    const run = ({ path }) => {
      const url = SECURE + path.slice(1);
      jar.accept(from(url, `c0=${path.length}; Path=/`));
      return jar.header(url);
    };
    sides.push({ name, run });
    readers[name] = async ({ received, url }) => {
      const empty = await newJar();
      empty.accept(received);
      return empty.header(url);
    };
  }
  return [{ part: 'Ten cookies sent, and one set', inputs: pages, sides, cases: CASES, readers }];
}
