import assert from 'node:assert/strict';
import test from 'node:test';
import { serveExampleSite } from '../../examples/site/server.js';
import { scratchFolder } from '../support/folder.js';

async function served(t, options) {
  const { origin, close } = await serveExampleSite(0, options);
  t.after(close);
  return Object.assign(
    async (path, body) => {
      const response = await fetch(origin + path, body === undefined ? {} : { method: 'POST', body });
      return `${response.status} ${await response.text()}`;
    },
    { port: new URL(origin).port },
  );
}

test("a change stays in its own server, and the daemon's shop takes none", async (t) => {
  const [own, shared] = [await served(t, { admin: true }), await served(t)];
  assert.match(await own('/admin/remove', 'sku=T101'), /^200/);
  assert.match(await own('/product/T101'), /^404/);
  assert.match(await shared('/admin/remove', 'sku=T101'), /^404/);
  assert.match(await shared('/webhook', '{}'), /^404/);
  assert.match(await shared('/product/T101'), /^200/);
});

test('a mistyped change says what to give, and changes nothing', async (t) => {
  const ask = await served(t, { admin: true });
  const before = await ask('/api/products');
  assert.match(await ask('/admin/price', 'sku=T999&price=1'), /^400 Give a sku from T101 to T124/);
  for (const price of ['', '&price=cheap', '&price=-1'])
    assert.match(await ask('/admin/price', `sku=T101${price}`), /^400 Give a price/);
  assert.match(await ask('/admin/edit', 'title=Coffee'), /^400 Give an article's title/);
  assert.match(await ask('/admin/remove?sku=T101'), /^405 Send a POST/);
  assert.equal(await ask('/api/products'), before);
});

test('crawld example explains a port that is taken or is no number', async (t) => {
  const { port } = await served(t);
  const folder = scratchFolder(t);
  assert.match((await folder.crawld(['example', '--port', port]).expect(1)).stderr, /is in use.*give --port/);
  assert.match((await folder.crawld(['example', '--port', 'http']).expect(2)).stderr, /--port takes a number/);
});
