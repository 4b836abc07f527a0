import assert from 'node:assert/strict';
import test from 'node:test';
import { startDokuWiki } from '../../support/dokuwiki.js';
import { IMPOLITE, scratchFolder } from '../../support/folder.js';
import { needs } from '../../support/programs.js';

const skip = needs('dokuwiki', 'php-cli');

test('a crawl of DokuWiki ends with every page, and says what it left out', { skip }, async (t) => {
  const teas = Array.from({ length: 30 }, (_, n) => `tea${n}`);
  const pages = {
    start: teas.map((id) => `  * [[${id}]]`).join('\n'),
    ...Object.fromEntries(teas.map((id) => [id, `====== ${id} ======\nHow to brew ${id}.`])),
    'cellar:aged': 'No page links here, but the index does.',
  };
  const origin = await startDokuWiki(t, pages);
  const folder = scratchFolder(t);
  const run = (...args) => folder.crawld(['run', `${origin}/doku.php`, '-o', 'out.jsonl', ...IMPOLITE, ...args]);

  const stopped = await run('-s', 'maxPages=32').expect(4);
  assert.match(stopped.stderr, /% of the queue is like \S+do=\w+&id=\*\. -s 'exclude=\/doku\.php\?\*do=\w+\*'/);
  const ended = await run().expect(0);
  assert.match(ended.stderr, /skipped as variants of known pages, \d+ like \/doku\.php.*variants=follow/);
  const urls = folder.rows('out.jsonl').map(({ url }) => url);
  assert.deepEqual(
    Object.keys(pages).filter((id) => !urls.includes(`${origin}/doku.php?id=${id}`)),
    [],
  );

  const patterns = (await folder.ask('patterns')).filter(({ pattern }) => pattern.startsWith(origin));
  const sum = (count) => patterns.reduce((all, row) => all + row[count], 0);
  assert.deepEqual([sum('fetched'), sum('queued')], [urls.length, 0]);
  assert.ok(sum('skipped') > sum('fetched'), `${sum('skipped')} skipped, ${sum('fetched')} fetched`);
  const edits = patterns.find(({ pattern }) => pattern.endsWith('?do=edit&id=*'));
  assert.equal(edits.setting, 'variants=follow');
  const [why] = await folder.ask('why', edits.example);
  assert.equal(why.verdict, 'trap');
  assert.match(why.reason, /the last \d+ URLs like \/doku\.php.*noindex/);
});
