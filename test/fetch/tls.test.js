import assert from 'node:assert/strict';
import { randomBytes, X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import https from 'node:https';
import test from 'node:test';
import { get, listen, textAt } from '../support/fetching.js';
import { scratchFolder } from '../support/folder.js';
import { makeCertificate, startNginx } from '../support/network-servers.js';
import { needs } from '../support/programs.js';
import { startSite } from '../support/site.js';

test('against nginx', { skip: needs('nginx', 'openssl') }, async (t) => {
  const certificate = makeCertificate(t);
  const { caFile } = certificate;
  const text = randomBytes(400_000).toString('hex');
  const port = await startNginx(t, certificate, { 'big.html': text, 'small.html': 'small' });
  const url = `https://localhost:${port}/small.html`;
  const seen = async (settings) => (await get(url, { settings })).headers['x-seen'].split(' ');

  await t.test('speaks HTTP/2 where it is offered, on one connection, and HTTP/1.1 if told to', async () => {
    const first = await seen({ caFile });
    assert.deepEqual([first[0], first[2], await seen({ caFile })], ['HTTP/2.0', 'localhost', first]);
    assert.equal((await seen({ caFile, http2: false }))[0], 'HTTP/1.1');
  });

  await t.test('reads gzip over both, and goes on when the server retires its connections', async () => {
    for (const http2 of [true, false]) {
      const how = { settings: { caFile, http2 } };
      const { headers, body } = await get(url.replace('small', 'big'), how);
      assert.deepEqual([headers['content-encoding'], body.toString() === text], ['gzip', true]);
      for (let n = 0; n < 45; n++) assert.equal(await textAt(url, how), 'small');
    }
  });

  await t.test('refuses an unknown authority, even after others have trusted it', async () => {
    assert.equal(await textAt(url, { settings: { insecureTls: true } }), 'small');
    await assert.rejects(get(url), {
      kind: 'tls',
      message: /certificate of localhost was refused.*caFile.*insecureTls/,
    });
  });

  await t.test("refuses another host's certificate", async () => {
    const misnamed = url.replace('localhost', 'other.localhost');
    for (let n = 0; n < 2; n++)
      await assert.rejects(get(misnamed, { settings: { caFile } }), { kind: 'tls', message: /does not match/ });
  });

  await t.test('takes caFile as people save it, and explains a wrong one', async (t) => {
    const folder = scratchFolder(t);
    const pem = fs.readFileSync(caFile, 'utf8');
    const forms = [
      `\ufeffOur CA\r\n${pem.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\ufeff${pem}`, 'utf16le'),
      new X509Certificate(pem).raw,
    ];
    for (const [n, form] of forms.entries()) {
      folder.write(`${n}`, form);
      assert.equal(await textAt(url, { settings: { caFile: folder.path(`${n}`) } }), 'small');
    }
    folder.write('key', certificate.key);
    await assert.rejects(seen({ caFile: folder.path('key') }), {
      kind: 'setup',
      message: /caFile.*no PEM or DER certificate/,
    });
    await assert.rejects(seen({ caFile: folder.path('gone') }), { kind: 'setup', message: /caFile.*no such file/ });
  });
});

test('https to a plain port says so', async (t) => {
  const site = await startSite(t, {});
  await assert.rejects(get(`${site.origin.replace('http', 'https')}/`), { kind: 'tls', message: /does not speak TLS/ });
});

test('caFile adds to the authorities that Node was told to use', { skip: needs('openssl') }, async (t) => {
  const folder = scratchFolder(t);
  const [system, extra, own, unknown] = await Promise.all(
    [1, 2, 3, 4].map(async () => {
      const { caFile, ...pair } = makeCertificate(t);
      const server = https.createServer(pair, (_, response) => response.end('<title>Hi</title>'));
      return { caFile, url: `https://${(await listen(t, server)).host}/` };
    }),
  );
  const urls = [system, extra, own, unknown].map(({ url }) => url);
  const env = { NODE_OPTIONS: '--use-openssl-ca', SSL_CERT_FILE: system.caFile, NODE_EXTRA_CA_CERTS: extra.caFile };
  await folder.crawld(['run', ...urls, '-o', 'out.jsonl', '-s', `caFile=${own.caFile}`, '-s', 'robots=false'], env)
    .closed;
  assert.deepEqual(
    folder
      .rows('out.jsonl')
      .map(({ url }) => url)
      .sort(),
    urls.slice(0, 3).sort(),
  );
});
