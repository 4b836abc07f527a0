// Stores a state of the current format: build, then `node test/compatibility/make-state.js`. Run it once for each format.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import zlib from 'node:zlib';
import { FORMAT } from '#src/store/format.js';
import { scratchFolder } from '../support/folder.js';
import { startPostgres } from '../support/postgres.js';
import { findProgram } from '../support/programs.js';
import { logged } from '../support/service.js';
import { FIRST, SECOND, serveBooks, SPIDER } from './scenario.js';

test(`a state of format ${FORMAT}, stopped in its second round`, async (t) => {
  const target = path.join(import.meta.dirname, `format-${FORMAT}`);
  fs.mkdirSync(target);
  let prices = FIRST;
  const { env } = await serveBooks(t, () => prices);
  const folder = scratchFolder(t);
  const ctl = (code, ...args) => folder.crawlctl(args).expect(code);
  folder.write('books.js', SPIDER);

  const daemon = folder.crawld(['serve'], env);
  await logged(daemon, /serving/);
  await ctl(0, 'add', 'books.js');
  await ctl(0, 'wait');
  await ctl(0, 'user', 'add', 'reader', '--role', 'viewer');
  prices = SECOND;
  await ctl(0, 'set', 'maxPages=3');
  await ctl(0, 'start');
  await ctl(4, 'wait');
  await ctl(0, 'set', '--unset', 'maxPages');
  await daemon.kill('SIGTERM');

  const owner = ['--owner=0', '--group=0', '--numeric-owner'];
  execFileSync('tar', ['czf', `${target}/leveldb.tar.gz`, ...owner, '-C', folder.path('.crawld'), 'store', 'archive']);
  const db = await startPostgres(t);
  await folder.crawld(['migrate', '--cluster', db.url]).expect(0);
  const dump = execFileSync(findProgram('pg_dump'), ['--no-owner', db.url]);
  fs.writeFileSync(`${target}/postgres.sql.gz`, zlib.gzipSync(dump));
});
