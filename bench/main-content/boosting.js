// Gradient-boosted trees for a yes-or-no question, over histograms of the features.
import { chanceOf } from '#workers/page/main-content/forest.js';

const BINS = 32;
/** Added to a leaf's weight, which draws a light leaf's value towards 0. */
const DAMPING = 30;
const LEAST_WEIGHT = 8;
const ROW_SHARE = 0.5;
const FEATURE_SHARE = 0.2;

export function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Each feature as a column of bin numbers. A value is in bin b if it is above `cuts[b - 1]` and at most `cuts[b]`. */
function binned(samples, features) {
  const stride = Math.ceil(samples.length / 5000);
  const some = samples.filter((_, i) => i % stride === 0);
  return Array.from({ length: features }, (_, feature) => {
    const sorted = Float32Array.from(some, ({ row }) => row[feature]).sort();
    // A value that most rows share would otherwise take up most of the cuts.
    const values = sorted.filter((value, i) => value !== sorted[i - Math.ceil(sorted.length / BINS / 8)]);
    const quantiles = Array.from({ length: BINS - 1 }, (_, i) => values[Math.floor((i * values.length) / (BINS - 1))]);
    const cuts = [...new Set(quantiles.map((value) => Math.fround((value + 1e-4).toPrecision(3))))];
    const bins = new Uint8Array(samples.length);
    for (let i = 0; i < bins.length; i++) {
      const value = samples[i].row[feature];
      let bin = 0;
      for (let step = BINS / 2; step >= 1; step /= 2)
        if (bin + step <= cuts.length && value > cuts[bin + step - 1]) bin += step;
      bins[i] = bin;
    }
    return { feature, cuts, bins };
  });
}

function bestSplit(members, columns, slopes, curves) {
  const [ownSlopes, ownCurves] = [new Float32Array(members.length), new Float32Array(members.length)];
  let [slope, curve] = [0, 0];
  for (let i = 0; i < members.length; i++) {
    slope += ownSlopes[i] = slopes[members[i]];
    curve += ownCurves[i] = curves[members[i]];
  }
  const worth = (slope, curve) => slope ** 2 / (curve + DAMPING);
  const best = { gain: 1, value: -slope / (curve + DAMPING) };
  const sums = new Float64Array(2 * BINS);
  for (const column of columns) {
    const { bins, cuts } = column;
    sums.fill(0);
    for (let i = 0; i < members.length; i++) {
      const at = 2 * bins[members[i]];
      sums[at] += ownSlopes[i];
      sums[at + 1] += ownCurves[i];
    }
    for (let bin = 0, leftSlope = 0, leftCurve = 0; bin < cuts.length; bin++) {
      leftSlope += sums[2 * bin];
      leftCurve += sums[2 * bin + 1];
      if (leftCurve < LEAST_WEIGHT || curve - leftCurve < LEAST_WEIGHT) continue;
      const gain = worth(leftSlope, leftCurve) + worth(slope - leftSlope, curve - leftCurve) - worth(slope, curve);
      if (gain > best.gain) Object.assign(best, { gain, column, bin });
    }
  }
  return best;
}

/**
 * Samples are `{row, label, weight, page}`. Each tree sees some of the pages and some of the features. Gives the trees
 * in the form that `Forest` reads.
 */
export function boost(samples, { features, trees, depth, rate }) {
  const random = seeded(1);
  const columns = binned(samples, features);
  const [labels, weights, pages] = ['label', 'weight', 'page'].map((key) =>
    Float32Array.from(samples, (sample) => sample[key]),
  );
  const [scores, slopes, curves] = [0, 1, 2].map(() => new Float32Array(samples.length));
  const all = Int32Array.from(samples.keys());

  function grow(members, some, left) {
    const { column, bin, value } = bestSplit(members, left > 0 ? some : [], slopes, curves);
    if (!column) return { value: Number((value * rate).toFixed(3)) };
    const { bins } = column;
    const [low, high] = [members.filter((i) => bins[i] <= bin), members.filter((i) => bins[i] > bin)];
    return { column, bin, low: grow(low, some, left - 1), high: grow(high, some, left - 1) };
  }
  const written = ({ column, bin, low, high, value }) =>
    column ? `${column.feature}>${Number(column.cuts[bin].toPrecision(3))} ${written(low)} ${written(high)}` : value;

  return Array.from({ length: trees }, () => {
    const seen = new Map();
    const isSeen = (page) => seen.get(page) ?? seen.set(page, random() < ROW_SHARE).get(page);
    const members = all.filter((i) => isSeen(pages[i]));
    for (const i of members) {
      const chance = chanceOf(scores[i]);
      slopes[i] = (chance - labels[i]) * weights[i];
      curves[i] = chance * (1 - chance) * weights[i];
    }
    const tree = grow(
      members,
      columns.filter(() => random() < FEATURE_SHARE),
      depth,
    );
    for (let i = 0; i < scores.length; i++) {
      let node = tree;
      while (node.column) node = node.column.bins[i] > node.bin ? node.high : node.low;
      scores[i] += node.value;
    }
    return written(tree);
  }).join('\n');
}
