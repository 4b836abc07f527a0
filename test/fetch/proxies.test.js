import assert from 'node:assert/strict';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { pipeline } from 'node:stream';
import test from 'node:test';
import tls from 'node:tls';
import { proxyChoice } from '#workers/fetch/net/proxy-choice.js';
import { get, listen, textAt } from '../support/fetching.js';
import { makeCertificate, startMicrosocks, startTinyproxy } from '../support/network-servers.js';
import { needs } from '../support/programs.js';
import { unusedPort } from '../support/site.js';

test('through real proxies', { skip: needs('tinyproxy', 'microsocks', 'openssl') }, async (t) => {
  const { caFile, ...pair } = makeCertificate(t);
  const report = ({ url, headers, socket, httpVersion }, response) =>
    response.end(JSON.stringify({ url, headers, httpVersion, from: socket.remoteAddress }));
  const plain = await listen(t, http.createServer(report));
  const secure = await listen(t, http2.createSecureServer(pair, report));
  const urls = [`${plain.url}a?b`, `https://${secure.host}/a?b`];
  const httpPort = await startTinyproxy(t, 'ann', 'sesame');
  const socksPort = await startMicrosocks(t, 'ann', 'p@ss:é');
  const tlsFront = await listen(
    t,
    tls.createServer(pair, (socket) => pipeline(socket, net.connect(httpPort, '127.0.0.1'), socket, () => {})),
  );
  const proxies = {
    http: `http://ann:sesame@127.0.0.1:${httpPort}`,
    https: `https://ann:sesame@${tlsFront.host}`,
    socks5: `socks5://ann:${encodeURIComponent('p@ss:é')}@127.0.0.1:${socksPort}`,
    socks5h: `socks5h://ann:${encodeURIComponent('p@ss:é')}@127.0.0.1:${socksPort}`,
  };
  const through = (proxy, allowPrivate = true) => ({ route: { proxy, allowPrivate }, settings: { caFile } });

  for (const [kind, proxy] of Object.entries(proxies)) {
    await t.test(`${kind}: carries http and https, and keeps its password from the site`, async () => {
      for (const url of [...urls, ...urls]) {
        const seen = JSON.parse(await textAt(url, through(proxy)));
        assert.deepEqual([seen.url, seen.headers['proxy-authorization']], ['/a?b', undefined]);
        if (kind.startsWith('socks')) assert.equal(seen.from, '127.0.0.9');
        else if (url.startsWith('http:')) assert.match(seen.headers.via, /tinyproxy/);
        else assert.equal(seen.httpVersion, '2.0');
      }
    });

    await t.test(`${kind}: a wrong or missing password is explained and not shown`, async () => {
      const wrong = proxy.replace(/:[^:]+@/, ':hunter2@');
      await assert.rejects(get(urls[1], through(wrong)), {
        kind: 'unreachable',
        message: /^the proxy [\d.:]+ refused the user name and password$/,
      });
      for (const url of urls)
        await assert.rejects(get(url, through(proxy.replace(/ann:.*@/, ''))), { message: /wants a login/ });
    });

    await t.test(`${kind}: the guard refuses private literals and localhost`, async () => {
      for (const url of [...urls, `http://localhost:${plain.port}/`])
        await assert.rejects(get(url, through(proxy, false)), { kind: 'private' });
    });

    await t.test(`${kind}: a host that the proxy can't reach is unreachable`, async () => {
      await assert.rejects(get(`https://127.0.0.1:${await unusedPort()}/`, through(proxy)), {
        kind: 'unreachable',
        message: /did not connect/,
      });
    });
  }

  await t.test('a proxy that is down is named, and the site is not asked directly', async () => {
    const before = plain.sockets.length;
    await assert.rejects(get(urls[0], through(`http://127.0.0.1:${await unusedPort()}`)), {
      message: /connect to the proxy/,
      flags: { atProxy: true },
    });
    assert.equal(plain.sockets.length, before);
  });
});

test('the environment names a proxy for each scheme', () => {
  const both = (environment) => ['http://a.test', 'https://a.test'].map(proxyChoice(environment));
  assert.deepEqual(both({ HTTP_PROXY: 'one:1', HTTPS_PROXY: 'http://two:2' }), ['http://one:1/', 'http://two:2/']);
  assert.deepEqual(both({ HTTP_PROXY: 'one:1', http_proxy: 'two:2' }), ['http://two:2/', 'http://two:2/']);
  assert.deepEqual(both({ HTTPS_PROXY: 'one:1', http_proxy: '' }), [undefined, 'http://one:1/']);
  assert.deepEqual(both({ ALL_PROXY: 'socks5h://one:1' }), ['socks5h://one:1', 'socks5h://one:1']);
  assert.throws(() => both({ HTTP_PROXY: 'ftp://a:secret@b' }), {
    kind: 'setup',
    message: /^(?!.*secret).*HTTP_PROXY/,
  });
});

test('NO_PROXY takes domains, ports, addresses and ranges', () => {
  const direct = (NO_PROXY, origin) => proxyChoice({ HTTP_PROXY: 'proxy:1', NO_PROXY })(origin) === undefined;
  const list = 'A.test, .b.test *.c.test,d.test:443,10.0.0.0/8,::1,[fd00::1]:81,1.2.3.4,9.9.9.9/99';
  const exempt = [
    'http://a.test',
    'http://x.a.test.',
    'http://b.test',
    'http://x.c.test',
    'https://d.test',
    'http://10.9.9.9',
    'http://[::1]:8',
    'http://[fd00::1]:81',
    'http://1.2.3.4',
  ];
  for (const origin of exempt) assert.ok(direct(list, origin), origin);
  for (const origin of ['http://nota.test', 'http://d.test', 'http://11.0.0.1', 'http://[fd00::1]', 'http://9.9.9.9'])
    assert.ok(!direct(list, origin), origin);
  assert.ok(direct('*', 'http://any.test'));
});
