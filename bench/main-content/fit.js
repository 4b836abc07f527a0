// From labelled pages to the weights of the model.
import { addContext } from '#workers/page/main-content/context.js';
import { FEATURES, featuresOf, OWN_FEATURES } from '#workers/page/main-content/features.js';
import { Forest } from '#workers/page/main-content/forest.js';
import { scoreWords } from '#workers/page/main-content/words.js';
import { boost, seeded } from './boosting.js';
import { weighWords } from './word-weights.js';

const FIRST_PASS = { features: OWN_FEATURES, trees: 120, depth: 6, rate: 0.11 };
const SECOND_PASS = { features: FEATURES, trees: 100, depth: 6, rate: 0.075 };
const FOLDS = 4;
/** A page with less of its label in its blocks teaches nothing: a script fills it, or the label is wrong. */
const LEAST_FOUND = 0.7;

/** A block weighs about what it does in its page's F1. Light ones are drawn by lot, and then stand for the others. */
function samplesOf({ survey, matches, wanted, rows, number }) {
  if (matches.reduce((sum, { hits }) => sum + hits, 0) <= LEAST_FOUND * wanted) return [];
  const total = matches.reduce((sum, { words }) => sum + words, 0);
  const random = seeded(number * 7919);
  return matches.flatMap(({ words, hits }, index) => {
    const weight = Math.min((230 * (words + 3)) / (wanted + 100 + Math.min(total - wanted, 3000) / 4), 12);
    if (words === 0 || random() > weight) return [];
    const row = rows.subarray(index * FEATURES, (index + 1) * FEATURES);
    return { row, label: hits / words, weight: Math.max(weight, 1), page: number, index, block: survey.blocks[index] };
  });
}

const treesFor = (pages, pass) =>
  boost(
    pages.flatMap(({ samples }) => samples),
    pass,
  );

/** Has each page judged by what was learned from the other sites, as an unseen page would be. */
function crossed(pages, learn, judge) {
  for (let fold = 0; fold < FOLDS; fold++) {
    const learned = learn(pages.filter(({ lot }) => lot % FOLDS !== fold));
    for (const page of pages) if (page.lot % FOLDS === fold) judge(page, learned);
  }
}

/** A page is `{survey, matches, wanted, site, lot}`, where `lot` is a number that all pages of a site share. */
export function fit(labelled) {
  const pages = labelled.map((page, number) => ({ ...page, number, rows: featuresOf(page.survey) }));
  for (const page of pages) page.samples = samplesOf(page);
  crossed(
    pages,
    (others) => new Forest(treesFor(others, FIRST_PASS)),
    (page, forest) => (page.scores = forest.scores(page.rows, FEATURES)),
  );
  crossed(pages, weighWords, (page, words) =>
    addContext(page.survey, page.rows, page.scores, scoreWords(page.survey, words)),
  );
  const words = weighWords(pages);
  const written = (weights) => [...weights].map((pair) => pair.join(' ')).join('\n');
  return {
    firstPass: treesFor(pages, FIRST_PASS),
    secondPass: treesFor(pages, SECOND_PASS),
    names: written(words.names),
    text: written(words.text),
  };
}
