// A labelled page gives its main content as plain text. This finds out which blocks that text came from.
const RUN = 3;
/** A run of words that occurs more often than this in the label is matched at its first places only. */
const MOST_PLACES = 20;

export const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** Every longest run of words that both lists have. */
function commonRuns(page, wanted) {
  const keyAt = (words, at) => words.slice(at, at + RUN).join(' ');
  const places = new Map();
  for (let at = 0; at + RUN <= wanted.length; at++) {
    const key = keyAt(wanted, at);
    if (!places.get(key)?.push(at)) places.set(key, [at]);
  }
  const runs = [];
  for (let from = 0; from + RUN <= page.length; from++) {
    for (const to of places.get(keyAt(page, from))?.slice(0, MOST_PLACES) ?? []) {
      if (from > 0 && page[from - 1] === wanted[to - 1]) continue;
      let length = RUN;
      while (from + length < page.length && page[from + length] === wanted[to + length]) length++;
      runs.push({ from, to, length });
    }
  }
  return runs.sort((a, b) => b.length - a.length);
}

/**
 * For each block, how many words it has and how many of them are in the label. The longest runs are matched first, and
 * each word of the label once, so a teaser that repeats a sentence of the article gets nothing.
 */
export function matchBlocks(blocks, text) {
  const wanted = wordsOf(text);
  const lists = blocks.map((block) => wordsOf(block.text));
  const page = lists.flat();
  const [found, taken] = [new Uint8Array(page.length), new Uint8Array(wanted.length)];
  for (const { from, to, length } of commonRuns(page, wanted)) {
    const free = Array.from({ length }, (_, i) => i).filter((i) => !found[from + i] && !taken[to + i]);
    if (free.length >= RUN) for (const i of free) found[from + i] = taken[to + i] = 1;
  }
  // A line too short to be a run, such as a heading, counts if it stands among the matched words.
  const lines = new Map();
  let at = 0;
  for (const line of text.split('\n').map(wordsOf)) {
    if (!taken[at]) lines.set(line.join(' '), (lines.get(line.join(' ')) ?? 0) + 1);
    at += line.length;
  }
  const [first, last] = [found.indexOf(1) - 30, found.lastIndexOf(1) + 30];
  at = 0;
  const matches = lists.map((words) => {
    let hits = found.subarray(at, (at += words.length)).reduce((sum, hit) => sum + hit, 0);
    const line = words.join(' ');
    if (hits === 0 && at > first && at < last && lines.get(line) > 0) {
      lines.set(line, lines.get(line) - 1);
      hits = words.length;
    }
    return { words: words.length, hits };
  });
  return { matches, wanted: wanted.length };
}
