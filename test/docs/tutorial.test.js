import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { PROJECT } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { followPage } from '../support/transcript.js';

const DOCS = path.join(PROJECT, 'docs');
const PAGES = ['tutorial.md', ...fs.readdirSync(path.join(DOCS, 'recipes')).map((name) => `recipes/${name}`)];

// The tutorial mostly waits, as it crawls at the default pace, so the recipes run beside it.
describe('a reader gets the output that the page shows', { concurrency: 2, skip: needs('curl') }, () => {
  for (const page of PAGES) {
    test(page, async (t) => {
      const markdown = fs.readFileSync(path.join(DOCS, page), 'utf8');
      assert.equal(await followPage(t, markdown), markdown.match(/^\$ /gm).length);
    });
  }
});

test('a page that has gone stale fails', async (t) => {
  const follow = (text) => followPage(t, `\`\`\`console\n${text}\n\`\`\`\n`);
  assert.equal(await follow('$ seq 11 14\n1…\n…\n14\n$ false\n$ echo $?\n1'), 3);
  for (const stale of ['$ echo 24 items\n23 items', '$ seq 2\n1', '$ seq 2\n…2', '$ echo 1', '$ true\n1'])
    await assert.rejects(follow(stale), /The page shows/);
  await assert.rejects(follow('$ false'), /exit code/);
});
