// What real workers that are misconfigured, or die, do to a crawl.
import assert from 'node:assert/strict';
import os from 'node:os';
import test from 'node:test';
import { builtinBundle, installBundle } from '#src/bundle/bundle.js';
import { workerFaultOf } from '#src/cluster/worker-faults.js';
import { resolveSettings } from '#src/model/settings.js';
import { Pool } from '#src/pool/pool.js';
import { eventually, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { logged } from '../support/service.js';
import { anchors, page, startSite, unusedPort } from '../support/site.js';
import { startCluster } from './rig.js';

const skip = needs('postgresql');
const FAST = ['-s', 'delay=0', '-s', 'robots=false'];
const BAD_PROXY = { http_proxy: 'ftp://127.0.0.1:1' };

const posts = ({ visits }) => visits.filter(({ method }) => method === 'POST').map(({ path }) => path);

/** It posts to each link of the start page. */
const orderingSpider = (origin) => `export default { name: 'orders', start: '${origin}/', steps: {
  list(page) { for (const { href } of page.links()) page.follow(href, { step: 'ordered', body: 'buy=1' }); },
  ordered(page) { page.emit({ title: page.title }); } } };`;

test('misconfigured workers stop a crawl only while there is no other', { skip }, async (t) => {
  const { folder, coordinator, worker, ctl } = await startCluster(t, { lease: '30s' });
  const paths = Array.from({ length: 20 }, (_, n) => `/order/${n}`);
  const site = await startSite(t, ({ path }) => page(path, path === '/' ? anchors(paths) : ''), { latency: 20 });
  folder.write('orders.js', orderingSpider(site.origin));
  const [leader, bad] = await Promise.all([coordinator('a'), worker({ env: BAD_PROXY })]);
  const naming = ({ child }, cause) => new RegExp(`^(?=.*-${child.pid}-)(?=.*${os.hostname()}).*${cause}`, 'm');

  await ctl('a', 'add', 'orders.js', '-o', 'items.jsonl', '-s', 'retries=0', ...FAST);
  await logged(leader, naming(bad, 'No worker can run this job.*http_proxy'));
  await logged(bad, naming(bad, 'http_proxy'));
  await ctl('a', 'remove', 'orders');

  const [cutOff] = await Promise.all([
    worker({ env: { http_proxy: `http://127.0.0.1:${await unusedPort()}` } }),
    worker(),
  ]);
  const before = leader.stderr.length;
  await ctl('a', 'add', 'orders.js', '-o', 'again.jsonl', ...FAST);
  await ctl('a', 'wait');
  assert.deepEqual(posts(site).sort(), paths.toSorted());
  assert.equal(folder.rows('again.jsonl').length, paths.length);
  assert.match(leader.stderr.slice(before), naming(bad, 'go to other workers.*http_proxy'));
  await logged(cutOff, naming(cutOff, "can't connect to the proxy"));
  assert.doesNotMatch(leader.stderr.slice(before), /No worker can run/);
});

test("a killed worker's POST is not sent again, but one still in its queue is sent", { skip }, async (t) => {
  const { folder, coordinator, worker, ctl, ask, count } = await startCluster(t, { lease: '10s' });
  const site = await startSite(t, {
    '/': page('Home', anchors(['/taken', '/waiting'])),
    '/taken': () => new Promise(() => {}),
    '/waiting': page('Waiting'),
  });
  folder.write('orders.js', orderingSpider(site.origin));
  const [, doomed] = await Promise.all([coordinator('a'), worker()]);
  await ctl('a', 'add', 'orders.js', '-o', 'items.jsonl', '-s', 'hostConcurrency=1', ...FAST);
  await eventually('the first POST has arrived', () => posts(site).length === 1);
  await doomed.kill();
  await ctl('a', 'set', 'orders', 'hostConcurrency=2');
  await eventually('the second is queued', async () => (await count('bullmq.job where attempts_started = 0')) === 1);
  await worker();

  await folder.crawlctl(['wait', '--state', 'a']).expect(3);
  assert.deepEqual(posts(site), ['/taken', '/waiting']);
  assert.deepEqual(folder.rows('items.jsonl'), [{ title: 'Waiting' }]);
  assert.match(JSON.stringify(await ask('a', 'why', `${site.origin}/taken`)), /POST/);
});

test('a setup error counts as unsent only if it comes before the request', async (t) => {
  const folder = scratchFolder(t);
  const site = await startSite(t, () => page('File'));
  const bundle = builtinBundle('site');
  await installBundle(folder.root, bundle);
  const pool = new Pool({ ...resolveSettings(), bundleFolder: folder.root });
  t.after(() => pool.close());
  folder.write('file', '');

  const cases = [
    [{ caFile: folder.path('gone') }, {}, site.origin.replace('http', 'https'), true],
    [{ browser: folder.path('gone') }, { render: {} }, site.origin, true],
    [{ browser: '/bin/false' }, { render: {} }, site.origin, false],
    [{ downloads: folder.path('file/below') }, { role: 'download' }, site.origin, false],
  ];
  for (const [index, [written, options, origin, unsent]] of cases.entries()) {
    const settings = resolveSettings(written);
    const job = {
      kind: 'page',
      attempt: String(index),
      context: JSON.stringify({ crawl: 'c', bundle: bundle.hash, settings, params: {}, secrets: [] }),
      id: String(index),
      url: `${origin}/`,
      requestUrl: `${origin}/`,
      options: { step: 'page', ...options },
      browser: options.render && { cookies: [], privateHosts: [] },
      depth: 0,
      route: { allowPrivate: true, sendCredentials: false },
    };
    const outcome = await pool.run(job);
    assert.deepEqual(workerFaultOf(job, outcome), { kind: 'setup', cause: outcome.message, unsent });
    assert.equal(site.visits.splice(0).length, unsent ? 0 : 1);
  }
});

test('a fault is told by the flags of its outcome, not by its words', () => {
  const job = { kind: 'page', url: 'https://a.test/', route: {} };
  const outcome = { kind: 'error', error: 'unreachable', message: 'of the proxy server', timing: {} };
  assert.equal(workerFaultOf(job, outcome), undefined);
  assert.equal(workerFaultOf(job, { ...outcome, atProxy: true }).kind, 'connect');
  assert.equal(workerFaultOf({ ...job, route: { proxy: 'http://p/' } }, { ...outcome, atProxy: true }), undefined);
  assert.equal(workerFaultOf(job, { ...outcome, error: 'setup', message: 'Setting "caFile"' }).unsent, false);
});
