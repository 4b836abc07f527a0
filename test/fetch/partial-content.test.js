import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { fetchOrSave } from '#workers/fetch/download.js';
import { requestFor } from '#workers/fetch/request.js';
import { contextWith, get, pageJob, textAt } from '../support/fetching.js';
import { scratchFolder } from '../support/folder.js';
import { startSite } from '../support/site.js';

const startPartial = (t) =>
  startSite(t, ({ path }) => ({
    status: 206,
    headers: path === '/' ? {} : { 'content-range': `bytes ${path.slice(1)}` },
    body: 'hello',
  }));

test('a 206 that nobody asked for fails, unless it holds the whole', async (t) => {
  const { origin } = await startPartial(t);
  for (const range of ['0-4/500', '5-9/10', '0-4/*', ''])
    await assert.rejects(get(`${origin}/${range}`), { kind: 'network', message: /only a part \(status 206/ });
  await assert.rejects(get(`${origin}/0-9/10`), { kind: 'network', message: /cut short after 5 of 10/ });
  assert.equal(await textAt(`${origin}/0-4/5`), 'hello');
});

test('a part is fine where it was asked for, or is not read', async (t) => {
  const url = `${(await startPartial(t)).origin}/0-4/500`;
  assert.equal(await textAt(url, { options: { headers: { range: 'bytes=0-4' } } }), 'hello');
  assert.equal((await get(url, { wantsBody: () => false })).bodySkipped, true);
});

test('a part is not saved as a file', async (t) => {
  const folder = scratchFolder(t);
  const job = pageJob(`${(await startPartial(t)).origin}/0-4/500`);
  const context = contextWith({ downloads: folder.root });
  await assert.rejects(
    fetchOrSave(requestFor(job, context.settings), job, context, () => 'save'),
    /only a part/,
  );
  assert.deepEqual(fs.readdirSync(folder.root), []);
});
