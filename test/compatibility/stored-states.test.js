import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import zlib from 'node:zlib';
import { FORMAT } from '#src/store/format.js';
import { scratchFolder } from '../support/folder.js';
import { startPostgres } from '../support/postgres.js';
import { findProgram, needs } from '../support/programs.js';
import { logged } from '../support/service.js';
import { SECOND, serveBooks, SITE } from './scenario.js';

function unpack(t, stored, ...parts) {
  const folder = scratchFolder(t);
  fs.mkdirSync(folder.path('.crawld'));
  execFileSync('tar', ['xzf', `${stored}/leveldb.tar.gz`, '-C', folder.path('.crawld'), ...parts]);
  return folder;
}

/** The queue, the cookie, the waiting `done`, the ledger, the archive and the user must all have lasted. */
async function assertResumes(folder, site) {
  const [{ round, state, counts }] = (await folder.ask('status'))[0].crawls;
  assert.deepEqual([round, state, counts.queued], [2, 'stopped', 4]);
  await folder.crawlctl(['start']).expect(0);
  await folder.crawlctl(['wait']).expect(0);
  assert.deepEqual(
    site.paths().filter((url) => !url.endsWith('robots.txt')),
    // The shelf is read again before the book that it has lost is removed.
    ['c', 'd', 'e', 'g', 'shelf'].map((book) => `${SITE}/${book}`),
  );

  const byTitle = (a, b) => (a.title ?? '~').localeCompare(b.title ?? '~');
  const books = Object.entries(SECOND).map(([title, price]) => ({ title, price, shelf: 'Shelf' }));
  assert.deepEqual((await folder.ask('export')).sort(byTitle), [...books, { total: 67 }].sort(byTitle));
  const changes = (await folder.ask('changes')).map(({ change, key }) => `${change} ${key}`);
  assert.deepEqual(changes.sort(), ['added g', 'changed a', 'changed d', 'changed total', 'removed f']);
  for (const [key, expected] of Object.entries({ b: '', a: ', 2 changed', d: ', 2 changed', f: ', 2 removed' })) {
    const history = (await folder.ask('history', key)).map(({ round, change }) => `${round} ${change}`);
    // A change that format 1 had already made counts as the item's addition.
    assert.ok(
      [`1 added${expected}`, ...(key === 'a' ? ['2 added'] : [])].includes(history.join(', ')),
      `${key}: ${history}`,
    );
  }
  assert.match((await folder.crawlctl(['show', `${SITE}/b`, '--body']).expect(0)).stdout, /<b>2<\/b>/);
  assert.deepEqual(
    (await folder.ask('user', 'list')).map(({ name }) => name),
    ['reader'],
  );
}

for (let format = 1; format <= FORMAT; format++) {
  const stored = path.join(import.meta.dirname, `format-${format}`);

  test(`a LevelDB state of format ${format} opens and resumes`, async (t) => {
    const { site, env } = await serveBooks(t, () => SECOND);
    const folder = unpack(t, stored);
    await logged(folder.crawld(['serve'], env), /serving/);
    await assertResumes(folder, site);
  });

  test(`a PostgreSQL state of format ${format} opens and resumes`, { skip: needs('postgresql') }, async (t) => {
    const { site, env } = await serveBooks(t, () => SECOND);
    const folder = unpack(t, stored, 'archive');
    const db = await startPostgres(t);
    // Only some releases of psql know the lines that lock a dump's own commands.
    const input = zlib
      .gunzipSync(fs.readFileSync(`${stored}/postgres.sql.gz`))
      .toString()
      .replace(/^\\(un)?restrict .*/gm, '');
    execFileSync(findProgram('psql'), ['-q', '-v', 'ON_ERROR_STOP=1', db.url], { input });
    folder.crawld(['work', '--cluster', db.url, '--state', 'worker'], env);
    await logged(folder.crawld(['serve', '--cluster', db.url]), /Leading/);
    await assertResumes(folder, site);
  });
}
