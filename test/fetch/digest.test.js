import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import test from 'node:test';
import { digestChallenge, digestCredentials } from '#workers/fetch/http/digest.js';
import { download, get, textAt } from '../support/fetching.js';
import { scratchFolder } from '../support/folder.js';
import { startSite } from '../support/site.js';

const fieldsOf = (header = '') =>
  Object.fromEntries([...header.matchAll(/(\w+)=(?:"([^"]*)"|([^,]*))/g)].map(([, name, a, b]) => [name, a ?? b]));

test('gives the responses of RFC 7616 and RFC 2617, choosing the strongest algorithm', () => {
  const offer = (algorithm) =>
    `Digest realm="http-auth@example.org", qop="auth, auth-int", algorithm=${algorithm}, nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"`;
  const answer = (header, login = 'Mufasa:Circle of Life', cnonce = 'f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ') =>
    fieldsOf(digestCredentials(digestChallenge(header), login, { method: 'GET', path: '/dir/index.html' }, cnonce))
      .response;
  assert.equal(
    answer(`Negotiate, ${offer('SHA-9')}, ${offer('MD5')}, Basic realm="other"`),
    '8ca523f5e9506fed4657c9700eebdbec',
  );
  assert.equal(
    answer(`${offer('MD5')}, ${offer('SHA-256')}`),
    '753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1',
  );
  const old = 'Digest realm="testrealm@host.com", qop="auth", nonce="dcd98b7102dd2f0e8b11d0f600bfb0c093"';
  assert.equal(answer(old, 'Mufasa:Circle Of Life', '0a4f113b'), '6629fae49393a05397450978507c4ef1');
  assert.equal(digestChallenge('Basic realm="Digest nonce=1"'), undefined);
});

/** Lets in `zoë:open:sesame`. A nonce is good for three requests, each with a new count. */
function startGuarded(t, { algorithm = 'MD5', qop = 'auth', userhash = false } = {}) {
  const name = algorithm.replace('-sess', '').replace('SHA-', 'sha');
  const hash = (...parts) => createHash(name).update(parts.join(':')).digest('hex');
  let [nonce, uses] = [1, 0];
  return startSite(t, ({ path, method, headers: { authorization }, body }) => {
    if (path === '/basic')
      return authorization.startsWith('Basic')
        ? 'basic'
        : { status: 401, headers: { 'www-authenticate': 'Basic realm="b"' } };
    const given = fieldsOf(authorization);
    let secret = hash('zoë', 'a, b', 'open:sesame');
    if (algorithm.endsWith('-sess')) secret = hash(secret, given.nonce, given.cnonce);
    const target = hash(method, path, ...(qop === 'auth-int' ? [hash(body)] : []));
    const right =
      given.response === hash(secret, given.nonce, ...(qop ? [given.nc, given.cnonce, qop] : []), target) &&
      given.username === (userhash ? hash('zoë', 'a, b') : Buffer.from('zoë').toString('latin1')) &&
      given.uri === path &&
      given.opaque === 'o';
    if (right && uses < 3 && given.nonce === `${nonce}` && (!qop || Number(given.nc) === uses + 1)) {
      uses++;
      return `${method} ${body}`;
    }
    [nonce, uses] = [nonce + 1, 0];
    const more = `${qop ? `, qop="${qop}"` : ''}, userhash=${userhash}, stale=${right}`;
    const challenge = `Digest realm="a, b", nonce="${nonce}", opaque="o", algorithm=${algorithm}${more}`;
    return { status: 401, headers: { 'www-authenticate': challenge, 'set-cookie': 'seen=1' }, body: 'Who?' };
  });
}

const settings = { basicAuth: 'zoë:open:sesame' };

test('basicAuth answers each kind of challenge, and keeps a nonce until it is stale', async (t) => {
  const kinds = [
    {},
    { qop: '' },
    { algorithm: 'MD5-sess' },
    { algorithm: 'SHA-256', qop: 'auth-int' },
    { algorithm: 'SHA-512-256', userhash: true },
  ];
  for (const kind of kinds) {
    const { origin, visits } = await startGuarded(t, kind);
    const options = { method: 'POST', body: 'é' };
    for (let n = 0; n < 4; n++) assert.equal(await textAt(`${origin}/a?n=${n}`, { settings, options }), 'POST é');
    assert.deepEqual(
      visits.map(({ status }) => status),
      [401, 200, 200, 200, 401, 200],
    );
    assert.equal(visits.filter(({ headers }) => headers.authorization.startsWith('Basic')).length, 1);
  }
});

test('Digest works for a download, beside a part of the site that wants Basic', async (t) => {
  const { origin } = await startGuarded(t);
  const { saved, setCookies } = await download(`${origin}/file`, {
    settings: { ...settings, downloads: scratchFolder(t).root },
  });
  assert.deepEqual([saved.bytes, setCookies], ['GET '.length, ['seen=1']]);
  assert.equal(await textAt(`${origin}/basic`, { settings }), 'basic');
});

test('a wrong password is tried once, and a host that gets no credentials gets no answer', async (t) => {
  const { origin, visits } = await startGuarded(t);
  const { status, body } = await get(`${origin}/`, { settings: { basicAuth: 'zoë:wrong' } });
  assert.deepEqual([status, body.toString(), visits.splice(0).length], [401, 'Who?', 2]);
  await get(`${origin}/`, { settings });
  visits.length = 0;
  await get(`${origin}/`, { settings, route: { sendCredentials: false } });
  assert.deepEqual(
    visits.map(({ headers }) => headers.authorization),
    [undefined],
  );
});

test('a server that calls every nonce stale is not asked without end', async (t) => {
  const site = await startSite(t, () => ({
    status: 401,
    headers: { 'www-authenticate': 'Digest nonce="n", stale=true' },
  }));
  assert.deepEqual([(await get(`${site.origin}/`, { settings })).status, site.visits.length], [401, 4]);
});
