// How likely each block is to be main content. A first pass judges each alone, and a second among its neighbours.
import { addContext } from './context.js';
import { FEATURES, featuresOf } from './features.js';
import { chanceOf, Forest } from './forest.js';
import type { Survey } from './survey.js';
import { scoreWords, type WordWeights } from './words.js';

/** As bench/main-content/train.js writes them. */
export interface Weights {
  readonly firstPass: string;
  readonly secondPass: string;
  /** Words and their weights, in turns. */
  readonly names: string;
  readonly text: string;
}

function readWords(text: string): Map<string, number> {
  return new Map([...text.matchAll(/(\S+) (\S+)/g)].map(([, word, weight]) => [word!, Number(weight)]));
}

export class Model {
  private readonly firstPass: Forest;
  private readonly secondPass: Forest;
  private readonly words: WordWeights;

  constructor(weights: Weights) {
    this.firstPass = new Forest(weights.firstPass);
    this.secondPass = new Forest(weights.secondPass);
    this.words = { names: readWords(weights.names), text: readWords(weights.text) };
  }

  chancesIn(survey: Survey): Float32Array {
    const rows = featuresOf(survey);
    addContext(survey, rows, this.firstPass.scores(rows, FEATURES), scoreWords(survey, this.words));
    return this.secondPass.scores(rows, FEATURES).map(chanceOf);
  }
}
