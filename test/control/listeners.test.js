import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { LIMITS } from '#src/model/limits.js';
import { serveIn, startApi } from '../support/api.js';
import { scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { unusedPort } from '../support/site.js';

test('the socket is private, works under a long path, and replaces the one that a kill left', async (t) => {
  const folder = scratchFolder(t);
  const state = ['--state', `${'long-'.repeat(30)}/state`];
  const socket = folder.path(`${state[1]}/control.sock`);
  await (await serveIn(folder, state)).kill();
  assert.equal(fs.statSync(socket).mode & 0o777, 0o600);
  assert.equal((await folder.ask('nodes', ...state))[0].alive, false);
  const daemon = await serveIn(folder, state);
  assert.equal((await folder.ask('nodes', ...state))[0].alive, true);
  assert.equal((await daemon.kill('SIGTERM')).code, 0);
  assert.equal(fs.existsSync(socket), false);
});

test('TLS needs a certificate that crawlctl trusts', { skip: needs('openssl') }, async (t) => {
  const folder = scratchFolder(t);
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: folder.root,
    stdio: 'ignore',
  });
  const address = `127.0.0.1:${await unusedPort()}`;
  await serveIn(folder, ['--listen', address, '--tls-cert', 'cert.pem', '--tls-key', 'key.pem']);
  const [{ token }] = await folder.ask('user', 'add', 'far', '--role', 'viewer');
  const status = (...more) =>
    folder.crawlctl(['status', '--url', `https://${address}`, ...more], { CRAWLD_TOKEN: token });
  assert.match((await status().expect(1)).stderr, /--ca/);
  await status('--ca', 'cert.pem').expect(0);
});

test('over TCP', async (t) => {
  const { url, daemon, admin, addUser, withToken } = await startApi(t);
  const send = (path, { headers, ...options } = {}) =>
    fetch(url + path, {
      ...options,
      headers: { authorization: `Bearer ${admin.token}`, 'content-type': 'application/json', ...headers },
    });
  const statusOf = async (...args) => (await send(...args)).status;

  await t.test('the first start says how to get a token, and the probes need none', async () => {
    assert.match(daemon.stderr, /crawlctl user add admin --role admin/);
    for (const probe of ['/healthz', '/readyz']) assert.equal((await fetch(url + probe)).status, 200);
    assert.equal(JSON.parse(await admin.call('openapi')).openapi, '3.1.0');
  });

  await t.test('a removed user follows the log no longer', async () => {
    const { token } = await addUser('leaver', 'viewer');
    const following = await send('/v1/logs?follow=true', { headers: { authorization: `Bearer ${token}` } });
    assert.equal(following.status, 200);
    const brokenOff = assert.rejects(following.text(), /terminated/);
    await admin.call('removeUser', { name: 'leaver' });
    await brokenOff;
  });

  await t.test('a wrong request is told what is wrong with it', async () => {
    assert.equal(await statusOf('/v1/nothing'), 404);
    assert.equal(await statusOf('/v1/status', { method: 'DELETE' }), 405);
    assert.equal(await statusOf('/v1/crawls/%ff'), 400);
    assert.equal(await statusOf('/v1/users', { method: 'POST', body: '{"name":' }), 400);
    assert.equal(
      await statusOf('/v1/users', { method: 'POST', body: '{}', headers: { 'content-type': 'text/plain' } }),
      415,
    );
    assert.match((await admin.send('addUser', { name: 'x', rol: 'admin' })).message, /no field "rol".*"role"/);
    assert.match((await admin.send('logs', { lines: -1 })).message, /"lines"/);
  });

  await t.test('a body past the limit is refused, whether or not it announces its size', async () => {
    const body = JSON.stringify({ name: 'x'.repeat(LIMITS.requestSize.value), role: 'viewer' });
    assert.equal(await statusOf('/v1/users', { method: 'POST', body }), 413);
    assert.equal(await statusOf('/v1/users', { method: 'POST', body: new Blob([body]).stream(), duplex: 'half' }), 413);
  });

  await t.test("other sites' pages are refused, even with a token", async () => {
    assert.equal(await statusOf('/v1/status', { headers: { origin: 'https://elsewhere.example' } }), 403);
    assert.equal(await statusOf('/v1/status', { headers: { origin: 'null' } }), 403);
    assert.equal(await statusOf('/v1/status', { headers: { 'sec-fetch-site': 'same-site' } }), 403);
    const { status, headers } = await send('/v1/status', { headers: { origin: url } });
    assert.deepEqual([status, headers.get('access-control-allow-origin')], [200, null]);
    assert.match(headers.get('content-security-policy'), /sandbox/);
  });

  await t.test('no path leads out of the console', async () => {
    for (const path of ['/..%2fsrc/index.js', '/%2e%2e%2fsrc%2findex.js', '//src/index.js'])
      assert.equal(await statusOf(path), 404, path);
  });

  await t.test('wrong tokens shut an address out, except for those who had signed in', async () => {
    const newcomer = await addUser('new', 'viewer');
    const most = LIMITS.failedSignIns.value;
    const answers = await Promise.all(
      Array.from({ length: most + 5 }, (_, n) => withToken(`wrong${n}`).send('status')),
    );
    assert.deepEqual(answers.map(({ status }) => status).sort(), [...Array(most).fill(401), ...Array(5).fill(429)]);
    assert.equal((await newcomer.send('status')).status, 429);
    await admin.call('status');
  });
});
