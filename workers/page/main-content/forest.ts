/** From log-odds. */
export const chanceOf = (score: number): number => 1 / (1 + Math.exp(-score));

/** Decision trees whose leaves are added up. */
export class Forest {
  private readonly roots: number[] = [];
  /** -1 for a leaf. */
  private readonly features: Int16Array;
  /** A threshold, or a leaf's value. */
  private readonly values: Float32Array;
  /** Where to go on if the feature is above the threshold. If it is not, the next node follows. */
  private readonly above: Int32Array;

  /** A tree is a leaf's value, or `FEATURE>THRESHOLD` followed by the tree for no and the tree for yes. */
  constructor(text: string) {
    const nodes = text.trim().split(/\s+/);
    this.features = new Int16Array(nodes.length);
    this.values = new Float32Array(nodes.length);
    this.above = new Int32Array(nodes.length);
    const read = (at: number): number => {
      const node = nodes[at]!;
      const sign = node.indexOf('>');
      this.features[at] = sign < 0 ? -1 : Number(node.slice(0, sign));
      this.values[at] = Number(node.slice(sign + 1));
      return sign < 0 ? at + 1 : read((this.above[at] = read(at + 1)));
    };
    for (let at = 0; at < nodes.length; at = read(at)) this.roots.push(at);
  }

  /** For each row of `width` features. */
  scores(rows: Float32Array, width: number): Float32Array {
    const { features, values, above } = this;
    const scores = new Float32Array(rows.length / width);
    for (const root of this.roots) {
      for (let row = 0; row < scores.length; row++) {
        let at = root;
        for (let feature = features[at]!; feature >= 0; feature = features[at]!)
          at = rows[row * width + feature]! > values[at]! ? above[at]! : at + 1;
        scores[row]! += values[at]!;
      }
    }
    return scores;
  }
}
