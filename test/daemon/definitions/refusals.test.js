// A change that is refused leaves the store, the files and the tables as they were.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { bundleText } from '#src/bundle/bundle.js';
import { readConfig } from '#src/daemon/config/config.js';
import { checkDeclared } from '#src/daemon/config/reconciler.js';
import { startPostgres } from '../../support/postgres.js';
import { daemonFolder } from '../../support/service.js';
import { branching, startSite } from '../../support/site.js';

const spider = (origin, field) =>
  bundleText(`start: [${origin}/n/0]\nsteps: { any: { fields: { ${field}: { css: title } } } }`, 'spider.yaml');

/** A daemon whose crawl "a" has run a round, and `unchanged`, which expects a refusal that leaves no trace. */
async function afterOneRound(t, { sinks = ['a.jsonl'], tables = () => [], mode } = {}) {
  const { origin } = await startSite(t, branching(1));
  const folder = daemonFolder(t);
  const first = await folder.open();
  const spec = (rest) => folder.spec([`${origin}/n/0`], rest);
  await first.daemon.add(spec({ name: 'a', bundle: await spider(origin, 'title'), sinks, schedule: '1h' }));
  await first.daemon.settled('a');
  const { daemon } = mode ? await first.close().then(() => folder.open({ mode })) : first;
  const snapshot = async () => ({
    stored: (await daemon.store.range({ gte: '', lt: '~' }, 1000)).map(([key, value]) => [key, String(value)]),
    files: fs.readdirSync(folder.path(''), { recursive: true }).filter((file) => !file.startsWith('state/store')),
    definitions: daemon.names().map((name) => daemon.definition(name)),
    statuses: await daemon.statuses(),
    defaults: daemon.defaults,
    tables: await tables(),
  });
  async function unchanged(change, message) {
    const before = await snapshot();
    await assert.rejects(change(), message);
    assert.deepEqual(await snapshot(), before);
  }
  return { origin, folder, daemon, spec, unchanged };
}

test('a refused add, update or set keeps no spider, start list, secret, schedule or folder', async (t) => {
  const { origin, daemon, spec, unchanged } = await afterOneRound(t);
  const rest = {
    bundle: await spider(origin, 'other'),
    startUrls: [[`${origin}/other`]],
    params: { password: 'hunter2' },
    schedule: '2h',
    trusted: true,
  };
  for (const [wrong, message] of [
    [{ sinks: ['new/b.jsonl', 'a.jsonl/b.csv'] }, /Can't write .*b\.csv: not a directory/],
    [{ sinks: ['new/b.jsonl'], changes: 'state' }, /Can't write .*state/],
    [{ sinks: ['new/b.jsonl'], settings: { cookieFile: 'missing.txt' } }, /missing\.txt/],
    [{ sinks: ['missing.js'] }, /missing\.js/],
    [{ schedule: 'sometimes' }, /Schedule/],
  ]) {
    await unchanged(() => daemon.add(spec({ name: 'b', ...rest, ...wrong })), message);
    await unchanged(() => daemon.update('a', { ...rest, ...wrong }), message);
  }
  await unchanged(() => daemon.add(spec({ name: 'a', ...rest })), /already/);
  await unchanged(() => daemon.add(spec({ name: 'b', sinks: ['new/b.jsonl', 'a.jsonl'] })), /"a" writes to/);
  await unchanged(() => daemon.set('a', { delay: '1s', concurrency: 'many' }, true), /concurrency/);
  await unchanged(() => daemon.set('a', { delay: '1s', cookieFile: 'missing.txt' }, true), /missing\.txt/);
});

test('a wrong output keeps the tables beside it from being made or taken over', async (t) => {
  const { url, query } = await startPostgres(t);
  const tables = async () => {
    const found = await query("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1");
    return Promise.all(found.map(async ({ tablename }) => [tablename, await query(`SELECT * FROM "${tablename}"`)]));
  };
  const [old, other, wrong] = [`${url}?table=old`, `${url}?table=other`, 'a.jsonl/b.csv'];
  const { daemon, spec, unchanged } = await afterOneRound(t, { sinks: [old, 'a.jsonl'], tables });
  await unchanged(() => daemon.add(spec({ name: 'b', sinks: [other, wrong] })), /b\.csv/);
  await unchanged(() => daemon.update('a', { sinks: [other, wrong], trusted: true }), /b\.csv/);

  const kept = `${url}?table=kept`;
  const run = await afterOneRound(t, { sinks: [kept, 'a.jsonl'], tables, mode: 'run' });
  const fresh = (sink) => () => run.daemon.define(run.spec({ name: 'a', sinks: [kept, sink] }), { fresh: true });
  await run.unchanged(fresh(wrong), /b\.csv/);
  await run.unchanged(fresh('missing.js'), /missing\.js/);
});

test('a refused add leaves no key for a later crawl of that name', async (t) => {
  const { url } = await startPostgres(t);
  const { daemon, spec, unchanged } = await afterOneRound(t);
  await unchanged(() => daemon.add(spec({ name: 'b', sinks: [`${url}?table=b`, 'missing.js'] })), /missing\.js/);
});

test('a refused config changes neither crawls nor defaults', async (t) => {
  const { origin, folder, daemon, unchanged } = await afterOneRound(t);
  const crawl = (name) => `  ${name}: { start: '${origin}/${name}', out: new/same.jsonl, schedule: 2h }\n`;
  fs.writeFileSync(folder.path('crawld.yaml'), `crawls:\n${crawl('a')}${crawl('b')}`);
  await unchanged(() => checkDeclared(daemon, readConfig(folder.path('crawld.yaml')).crawls), /in common with "a"/);

  const batch = t.mock.method(daemon.store, 'batch', () => Promise.reject(new Error('disk full')));
  await unchanged(() => daemon.setDefaults({ delay: '1s' }), /disk full/);
  batch.mock.restore();
});
