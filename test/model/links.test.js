import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { digest } from '#src/model/identity.js';
import { LinkReader, packLinks } from '#src/model/links.js';

const text = fc.string({ unit: 'grapheme', maxLength: 12 }).map((anchor) => anchor.replace(/\s+/g, ' '));
const OPTIONS = Array.from({ length: 12 }, (_, n) => ({ step: `étape ${n}`, data: { note: `a\tb\n${n}` } }));
const link = fc
  .record({
    host: fc.constantFrom('a.test', 'bücher.test'),
    path: text,
    anchor: text,
    options: fc.constantFrom(...OPTIONS),
  })
  .map(({ host, path, ...rest }) => {
    const url = new URL(`https://${host}/shelf/${path}`).href;
    return { id: digest(url), url, ...rest };
  });

test('packed links read back the same, in whatever order they are asked for', () => {
  const readsBack = (links) => {
    assert.deepEqual([...new LinkReader(packLinks(links))], links);
    const reader = new LinkReader(packLinks(links));
    for (let position = links.length - 1; position >= 0; position--)
      assert.deepEqual(reader.at(position), links[position]);
  };
  fc.assert(fc.property(fc.array(link, { maxLength: 40, size: 'max' }), readsBack), { seed: 7, numRuns: 60 });
});
