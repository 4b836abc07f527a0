// What one crawl may do to the others of its daemon.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { cappedOptions } from '#src/model/operator-caps.js';
import { resolveSettings } from '#src/model/settings.js';
import { HASTY, startApi } from '../support/api.js';
import { eventually } from '../support/folder.js';
import { anchors, branching, page, startSite } from '../support/site.js';

const yaml = (start, more = '') => ({
  file: 'mine.yaml',
  text: `start: ['${start}']\n${more}\nsteps: {page: {fields: {title: title}}}`,
});

test('neighbours', async (t) => {
  const { folder, admin, addUser } = await startApi(t, [
    '-s',
    'concurrency=8',
    '-s',
    'threads=1',
    '-s',
    'retryPause=2m',
  ]);
  const operator = await addUser('op', 'operator');
  const quick = await startSite(t, branching(10), { address: '127.0.0.2' });
  const crawlQuickSite = async (name) =>
    assert.equal((await admin.crawl({ name, urls: [`${quick.origin}/n/0`] })).counts.fetched, 10);

  await t.test('requests that hang in every place hold up no other crawl', async (t) => {
    const hanging = await startSite(t, () => new Promise(() => {}));
    const urls = Array.from({ length: 20 }, (_, n) => `${hanging.origin}/${n}`);
    await admin.call('add', { name: 'hanging', urls, settings: { ...HASTY, robots: false, timeout: '1d' } });
    await eventually('it has every place', () => hanging.peak === 8);
    await crawlQuickSite('beside-hanging');
    assert.equal(hanging.visits.length, 8);
  });
  await admin.call('cancel', { crawl: 'hanging' });

  await t.test(
    'stop ends a step that loops and keeps its request, and such a step holds up no other crawl',
    async (t) => {
      const site = await startSite(t, { '/': page('Home') });
      const marker = JSON.stringify(folder.path('looping'));
      const text = `import fs from 'node:fs';
      export default { start: ['${site.origin}/'], steps: { any(page) {
        if (fs.existsSync(${marker})) return page.emit({ title: page.title });
        for (fs.writeFileSync(${marker}, ''); fs.existsSync(${marker}); );
      } } };`;
      await admin.call('add', { name: 'loop', spider: { file: 's.js', text }, settings: { stepTimeout: '1d' } });
      await eventually('the step loops', () => fs.existsSync(folder.path('looping')));
      const { state, counts } = await admin.call('stop', { crawl: 'loop' });
      assert.deepEqual([state, counts.queued, counts.failed], ['stopped', 1, 0]);
      await admin.call('start', { crawl: 'loop' });
      assert.equal((await admin.call('wait', { crawl: 'loop' })).counts.items, 1);

      fs.rmSync(folder.path('looping'));
      const endless = { file: 's.js', text: text.replace(/if .*/, '') };
      await admin.call('add', { name: 'loop2', spider: endless, settings: { stepTimeout: '1d' } });
      await eventually('the step loops', () => fs.existsSync(folder.path('looping')));
      await crawlQuickSite('beside-loop');
      await admin.call('cancel', { crawl: 'loop2' });
    },
  );

  await t.test("a crawl that waits for another's delay says so", async (t) => {
    const site = await startSite(t, { '/': page('Home', anchors(['/more'])) }, { address: '127.0.0.3' });
    const urls = [`${site.origin}/`];
    await admin.call('add', { name: 'gentle', urls, settings: { delay: '1h', robots: false } });
    await eventually(
      'it has a page',
      async () => (await admin.call('crawlStatus', { crawl: 'gentle' })).counts.fetched,
    );
    await admin.call('add', { name: 'eager', urls, settings: HASTY });
    const reason = await eventually(
      'it waits',
      async () => (await admin.call('crawlStatus', { crawl: 'eager' })).reason,
    );
    assert.equal(reason, 'At 127.0.0.3 it waits for the delay of the crawl "gentle" (1h).');
    assert.equal((await admin.call('crawlStatus', { crawl: 'gentle' })).reason, null);
    await admin.call('stop', { crawl: 'gentle' });
    assert.equal((await admin.call('wait', { crawl: 'eager' })).counts.fetched, 1);
  });

  await t.test('an operator may set no more than the caps, wherever the setting stands', async () => {
    const url = `${quick.origin}/n/0`;
    const refused = async (route, input, name) => {
      const { status, message } = await operator.send(route, input);
      assert.equal(status, 403, `${route} ${name}`);
      assert.match(message, new RegExp(`Only an admin may set "${name}" above`));
    };
    const waits = { stepTimeout: '1d', delay: '61s', retryPause: '3m', connectTimeout: '2m', timeout: '6m' };
    const sizes = { maxBody: '33MB', maxDownload: '3GB', maxBacklog: '1GB', browserTabs: 5 };
    for (const [name, value] of Object.entries({ ...waits, ...sizes }))
      await refused('add', { urls: [url], settings: { [name]: value } }, name);
    const slow = yaml(url, 'settings: {stepTimeout: 1d}');
    await refused('add', { spider: slow }, 'stepTimeout');
    await refused('check', { spider: slow }, 'stepTimeout');
    await refused('try', { spider: yaml(url), url, settings: { stepTimeout: '1d' } }, 'stepTimeout');
    await refused('set', { crawl: 'eager', settings: { delay: '1d' } }, 'delay');

    // The daemon's own default is allowed, and what a crawl has above a cap stays.
    await operator.call('add', { name: 'own', spider: yaml(url), settings: { stepTimeout: '1m', retryPause: '2m' } });
    await refused('update', { crawl: 'own', spider: slow }, 'stepTimeout');
    await admin.call('set', { crawl: 'own', settings: { stepTimeout: '1d' } });
    await operator.call('set', { crawl: 'own', settings: { maxPages: 5 } });
    assert.equal((await operator.call('definition', { crawl: 'own' })).settings.stepTimeout, '1d');
  });
});

test("a request's time-outs in an operator's crawl are cut to the cap, or to the crawl's setting", () => {
  const options = { step: 'any', timeout: 86_400_000, connectTimeout: 86_400_000 };
  assert.deepEqual(cappedOptions(options, resolveSettings({ connectTimeout: '2m' })), {
    step: 'any',
    timeout: 300_000,
    connectTimeout: 120_000,
  });
});
