import assert from 'node:assert/strict';
import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import test from 'node:test';
import { classOf, publicAddresses } from '#workers/fetch/net/guard.js';
import { get, startRaw, textAt } from '../support/fetching.js';

// These addresses are only classified. Nothing connects to them.
const CLASSES = {
  loopback: '127.0.0.1 127.255.255.254 0.0.0.0 ::1 :: ::ffff:127.0.0.1 ::ffff:7f00:1 ::127.0.0.1 2002:7f00:1::',
  private:
    '10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 fc00::1 fdff::1 fec0::1 64:ff9b::10.0.0.1 ::ffff:0:a00:1 ' +
    '2001:0:808:808::f5ff:fffe 2a00::5efe:192.168.0.1',
  'link-local': '169.254.0.1 169.254.255.255 fe80::1 fe80::1%eth0 febf::1 64:ff9b::a9fe:1',
  reserved: '224.0.0.1 255.255.255.255 198.18.0.1 192.0.0.8 ff02::1 2001:db8::1 nonsense',
  public:
    '1.2.3.4 9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255 2a00::1 ::ffff:1.2.3.4 64:ff9b::102:304 2002:102:304::',
};

for (const [name, addresses] of Object.entries(CLASSES)) {
  test(`knows ${name} addresses`, () => {
    for (const address of addresses.split(' ')) assert.equal(classOf(address) ?? 'public', name, address);
  });
}

test('of a mixed DNS answer, only the public addresses are left to dial', () => {
  assert.deepEqual(publicAddresses('a.test', ['10.0.0.1', '1.2.3.4', '::1']), ['1.2.3.4']);
});

const HELLO = (socket) => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi');
const GUARDED = { route: { allowPrivate: false } };
const REFUSAL = { kind: 'private', message: /loopback address.*privateHosts/ };

test('no spelling of a loopback host is connected to', async (t) => {
  const server = await startRaw(t, HELLO);
  for (const host of [
    '127.0.0.1',
    '127.1',
    '2130706433',
    '0x7f.1',
    '[::ffff:127.0.0.1]',
    'localhost',
    'a.localhost.',
  ]) {
    await assert.rejects(get(new URL(`http://${host}:${server.port}/`).href, GUARDED), REFUSAL);
  }
  assert.equal(server.sockets.length, 0);
});

test('a connection that was opened with leave is not lent to a request without it', async (t) => {
  const server = await startRaw(t, HELLO);
  await get(server.url);
  await assert.rejects(get(server.url, GUARDED), REFUSAL);
  assert.equal(server.requests.length, 1);
});

test('a DNS answer is judged, and cached; a failure is not cached', async (t) => {
  const server = await startRaw(t, HELLO);
  const lookup = t.mock.method(dns, 'lookup', async () => [{ address: '127.0.0.1', family: 4 }]);
  lookup.mock.mockImplementationOnce(() => Promise.reject(Object.assign(new Error(), { code: 'ENOTFOUND' })));
  syncBuiltinESMExports();
  const url = `http://inner.test:${server.port}/`;
  await assert.rejects(get(url), { kind: 'unreachable', message: /inner.test.*not in DNS/ });
  await assert.rejects(get(url, GUARDED), REFUSAL);
  assert.deepEqual(await Promise.all([textAt(url), textAt(url)]), ['hi', 'hi']);
  assert.equal(lookup.mock.callCount(), 2);
});

test('names that hang in the system resolver hold up no others', { skip: process.platform === 'win32' }, async (t) => {
  const server = await startRaw(t, HELLO);
  t.mock.method(dns, 'lookup', () => new Promise(() => {}));
  t.mock.method(dns.Resolver.prototype, 'resolve4', async () => ['127.0.0.1']);
  t.mock.method(dns.Resolver.prototype, 'resolve6', () => new Promise(() => {}));
  syncBuiltinESMExports();
  const at = (name, how) => textAt(`http://${name}.test:${server.port}/`, how);
  for (const name of ['dead1', 'dead2'])
    await assert.rejects(at(name, { options: { connectTimeout: 20 } }), { kind: 'unreachable' });
  await assert.rejects(at('alive', GUARDED), REFUSAL);
  assert.equal(await at('alive'), 'hi');
});
