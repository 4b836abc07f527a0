import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { after, describe, test } from 'node:test';
import { closeBrowsers } from '#workers/render/tabs.js';
import { contextWith, listen } from '../support/fetching.js';
import { makeCertificate, startMicrosocks } from '../support/network-servers.js';
import { needs } from '../support/programs.js';
import { render, resultOf, scripted, UNTIL_DONE } from '../support/rendering.js';
import { startSite } from '../support/site.js';

const script = (body, headers) => ({ headers: { 'content-type': 'text/javascript', ...headers }, body });

/** Answers anything, WebSockets too, and logs the paths. */
async function startInner(t) {
  const paths = new Set();
  const server = http.createServer(({ url }, response) => (paths.add(url), response.end()));
  server.on('upgrade', ({ url, headers }, socket) => {
    paths.add(url);
    const accept = createHash('sha1')
      .update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
      .digest('base64');
    socket.write(
      `HTTP/1.1 101 \r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n\x81\x02hi`,
      'latin1',
    );
  });
  return { ...(await listen(t, server, '127.0.0.2')), paths };
}

/** A site whose page asks `inner` for something in every way, and shows what its WebSocket heard. */
async function startCurious(t, inner) {
  const ask = (path) => `fetch('${inner.url}${path}', { mode: 'no-cors' }).catch(() => {})`;
  const site = await startSite(t, {
    '/': () =>
      scripted(
        `const ended = (target, event) => new Promise((resolve) => (target.onerror = target[event] = resolve));
      const socket = ended(new WebSocket('ws://${inner.host}/socket'), 'onmessage');
      await Promise.all([socket, ${ask('fetch')}, fetch('/hop', { mode: 'no-cors' }).catch(() => {}), ended(new Worker('/worker.js'), 'onmessage'),
        ended(new EventSource('${inner.url}events'), 'onopen'), ended(window, 'onmessage'), ended(window, 'onload')]);
      return (await socket).data ?? 'nothing'`,
        `<script src="${inner.url}script"></script><iframe src="${inner.url}frame"></iframe><iframe src="http://${foreignHost}/foreign"></iframe>`,
      ),
    '/hop': { status: 302, headers: { location: `${inner.url}redirect` } },
    '/worker.js': script(`${ask('worker')}.then(() => postMessage(1))`),
    '/foreign': `<script>${ask('foreign-frame')}.then(() => parent.postMessage(1, '*'))</script>`,
  });
  const foreignHost = `localhost:${new URL(site.origin).port}`;
  const visit = (named, how) =>
    render(`${site.origin}/`, {
      ...UNTIL_DONE,
      browser: { cookies: [], privateHosts: [foreignHost, ...named] },
      ...how,
    });
  return visit;
}
const EVERY_WAY = ['/events', '/fetch', '/foreign-frame', '/frame', '/redirect', '/script', '/socket', '/worker'];

describe("a rendered page's requests", { skip: needs('chromium', 'openssl', 'microsocks'), concurrency: 2 }, () => {
  after(closeBrowsers);

  test('reach a private host only if it is named, whichever way they are made', async (t) => {
    const inner = await startInner(t);
    const visit = await startCurious(t, inner);
    assert.deepEqual([resultOf(await visit([])), inner.sockets.length], ['nothing', 0]);
    assert.deepEqual([resultOf(await visit([inner.host])), [...inner.paths].sort()], ['hi', EVERY_WAY]);
  });

  test("all go through the crawl's proxy", async (t) => {
    const inner = await startInner(t);
    const visit = await startCurious(t, inner);
    const proxy = `socks5://ann:sesame@127.0.0.1:${await startMicrosocks(t, 'ann', 'sesame')}`;
    const sources = new Set();
    inner.sockets.push = (socket) => (
      sources.add(socket.remoteAddress),
      Array.prototype.push.call(inner.sockets, socket)
    );
    assert.equal(resultOf(await visit([inner.host], { route: { proxy } })), 'hi');
    assert.deepEqual([[...sources], [...inner.paths].sort()], [['127.0.0.9'], EVERY_WAY]);
  });

  test("carry the crawl's user agent and headers, and its credentials to the page's origin only", async (t) => {
    const other = await startSite(t, () => 'not for other origins');
    const code = `await fetch('/own'); return navigator.userAgent + ' ' + await fetch('${other.origin}/').then(() => 'read', () => 'kept from the page')`;
    const site = await startSite(t, { '/': scripted(code), '/own': { status: 302, headers: { location: '/moved' } } });
    const context = contextWith({
      userAgent: 'tester/1',
      basicAuth: 'a:b',
      headers: 'X-Team: blue, X-Api-Key: k',
      privateHosts: true,
    });
    assert.equal(resultOf(await render(`${site.origin}/`, { ...UNTIL_DONE, context })), 'tester/1 kept from the page');
    const carried = ({ headers }) =>
      ['user-agent', 'x-team', 'authorization', 'x-api-key'].map((name) => headers[name]);
    assert.deepEqual(site.visits.map(carried), Array(3).fill(['tester/1', 'blue', 'Basic YTpi', 'k']));
    assert.deepEqual(other.visits.map(carried), [['tester/1', 'blue', undefined, undefined]]);
  });

  test('trust caFile', async (t) => {
    const { caFile, ...pair } = makeCertificate(t);
    const server = https.createServer(pair, ({ url }, response) => {
      if (url === '/hop') response.writeHead(302, { location: '/data' });
      response.end(url === '/' ? scripted(`return (await fetch('/hop')).text()`) : 'secure');
    });
    const url = `https://${(await listen(t, server)).host}/`;
    assert.equal(resultOf(await render(url, { ...UNTIL_DONE, context: contextWith({ caFile }) })), 'secure');
    await assert.rejects(render(url), { kind: 'tls' });
  });

  test('leave out what browserBlock names, and scripts that are still fresh', async (t) => {
    const markup = `<link rel=stylesheet href=/style><style>@font-face { font-family: f; src: url(/font) } body { font-family: f }</style>
      text<img src=/image><video src=/media preload=auto></video><script src=/fresh></script><script src=/stale></script>`;
    const routes = {
      '/fresh': script('', { 'cache-control': 'max-age=600' }),
      '/stale': script('', { 'cache-control': 'no-cache' }),
    };
    const site = await startSite(t, { ...routes, '/': markup });
    const foreign = await startSite(t, { '/': markup }, { address: '127.0.0.2' });
    const framing = await startSite(t, { '/': `<iframe src="${foreign.origin}/"></iframe>` });
    const drive = (page) => page.waitForLoadState('load');
    await render(`${framing.origin}/`, { context: contextWith({ privateHosts: true }), drive });
    assert.deepEqual(foreign.paths().sort(), ['/', '/fresh', '/stale', '/style']);
    await render(`${site.origin}/`);
    assert.deepEqual(
      site.visits
        .splice(0)
        .map(({ path }) => path)
        .sort(),
      ['/', '/fresh', '/stale', '/style'],
    );
    await render(`${site.origin}/`, { context: contextWith({ browserBlock: 'stylesheet' }) });
    assert.deepEqual(site.paths().sort(), ['/', '/font', '/image', '/media', '/stale']);
  });
});
