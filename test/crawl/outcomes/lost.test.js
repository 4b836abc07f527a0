import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { crawlRig } from '../../support/crawl-rig.js';
import { page, startSite } from '../../support/site.js';

/** Loses the first job for /order, after or before it has run. Gives how often the site was asked, and the failures. */
async function loseOnce(t, options, { sent = true, redirect } = {}) {
  const site = await startSite(t, {
    '/': page('Home'),
    '/go': { status: redirect, headers: { location: '/order' } },
    '/order': page('Order'),
  });
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'], steps: {
      first: (page) => page.follow('${redirect ? '/go' : '/order'}', { step: 'second', ...${JSON.stringify(options)} }),
      second: (page) => page.emit({}) } }`,
  );
  let lost = false;
  rig.wiring.run = async (job) => {
    if (lost || !job.url?.endsWith('/order')) return rig.runJob(job);
    lost = true;
    if (sent) await rig.runJob(job);
    return { kind: 'lost', attempt: job.attempt, unsent: sent ? undefined : true };
  };
  const { findings } = await rig.run();
  return [site.paths().filter((path) => path === '/order').length, Object.keys(findings.failures)];
}

const notRepeated = (method) => [
  1,
  [`its thread or worker went away (a ${method} is sent again only if its request sets "retries")`],
];

test('a lost POST or PATCH that may have been sent fails, and says why', async (t) => {
  assert.deepEqual(await loseOnce(t, { body: 'buy=1' }), notRepeated('POST'));
  assert.deepEqual(await loseOnce(t, { body: 'buy=1', method: 'PATCH' }), notRepeated('PATCH'));
  assert.deepEqual(await loseOnce(t, { body: 'buy=1' }, { redirect: 307 }), notRepeated('POST'));
});

test('a lost request is sent again if it was never sent, is safe to repeat, or sets retries', async (t) => {
  assert.deepEqual(await loseOnce(t, { body: 'buy=1' }, { sent: false }), [1, []]);
  assert.deepEqual(await loseOnce(t, { retries: 0 }), [2, []]);
  assert.deepEqual(await loseOnce(t, { body: 'buy=1' }, { redirect: 303 }), [2, []]);
  assert.deepEqual(await loseOnce(t, { body: 'buy=1', retries: 1 }), [2, []]);
});

test("a POST whose thread is ended for another page's loop is sent once", async (t) => {
  const site = await startSite(t, async ({ path }) => {
    await sleep({ '/order': 3000, '/loop': 200 }[path] ?? 0);
    return page('Page');
  });
  const rig = await crawlRig(
    t,
    `{ start: ['${site.origin}/'], steps: {
      first(page) { page.follow('/order', { step: 'ordered', body: 'buy=1' }); page.follow('/loop', { step: 'loop' }); },
      ordered() {}, loop() { for (;;); } } }`,
    { stepTimeout: '300ms', robots: false },
  );
  assert.equal((await rig.run()).counts.failed, 2);
  assert.deepEqual(site.paths().sort(), ['/', '/loop', '/order']);
});
