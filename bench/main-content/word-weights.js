// Logistic regression over words, on top of the first pass's scores: a word's weight is what the trees missed.
import { chanceOf } from '#workers/page/main-content/forest.js';
import { isNarrowIn, openingWords } from '#workers/page/main-content/words.js';

/** A word must be used on so many sites, so that no weight is about one site. */
const LEAST_SITES = 8;
const DAMPING = { names: 150, text: 25 };
const ROUNDS = 4;
const LEAST_WEIGHT = 0.03;

/** For each kind of word and each word, the sites that use it, and the samples, once for each use. */
function usesIn(pages) {
  const uses = { names: new Map(), text: new Map() };
  let index = 0;
  for (const { survey, samples, site } of pages) {
    const isNarrow = isNarrowIn(survey);
    const note = (kind, word) => {
      if (!uses[kind].has(word)) uses[kind].set(word, { sites: new Set(), users: [], weight: 0 });
      uses[kind].get(word).sites.add(site);
      uses[kind].get(word).users.push(index);
    };
    for (const { block } of samples) {
      for (let box = block.box; isNarrow(box); box = box.parent)
        for (const word of box.names.words) note('names', word);
      for (const word of openingWords(block)) note('text', word);
      index++;
    }
  }
  return uses;
}

export function weighWords(pages) {
  const samples = pages.flatMap((page) => page.samples);
  const scores = pages.flatMap((page) => page.samples.map(({ index }) => page.scores[index]));
  const kinds = Object.entries(usesIn(pages)).map(([kind, uses]) => [
    kind,
    [...uses].filter(([, { sites }]) => sites.size >= LEAST_SITES),
  ]);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [kind, words] of kinds) {
      for (const [, use] of words) {
        // Blocks of one site are not independent evidence, so a word that few sites use a lot is damped more.
        const damping = DAMPING[kind] * (1 + use.users.length / use.sites.size / 10);
        let [slope, curve] = [damping * use.weight, damping];
        for (const i of use.users) {
          const chance = chanceOf(scores[i]);
          slope += (chance - samples[i].label) * samples[i].weight;
          curve += chance * (1 - chance) * samples[i].weight;
        }
        const step = Math.min(-slope / curve / 2, kind === 'text' ? -use.weight : Infinity);
        use.weight += step;
        for (const i of use.users) scores[i] += step;
      }
    }
  }
  const rounded = (words) =>
    words
      .filter(([, { weight }]) => Math.abs(weight) >= LEAST_WEIGHT)
      .map(([word, { weight }]) => [word, Number(weight.toFixed(2))]);
  return Object.fromEntries(kinds.map(([kind, words]) => [kind, new Map(rounded(words).sort())]));
}
