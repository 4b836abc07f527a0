// Which crawl of this process writes to which file or table.
import { UsageError } from '../model/errors.js';

const claims = new Set<Claims>();

/** The outputs of one crawl. While its sinks are being replaced, a crawl may have two of these. */
export class Claims {
  readonly #crawl: string;
  readonly #lineage: string;
  readonly #outputs = new Set<string>();

  constructor(crawl: string, lineage: string) {
    this.#crawl = crawl;
    this.#lineage = lineage;
  }

  /** A `shared` output, such as stdout, may take the items of other crawls too. */
  add(output: string, { shared = false } = {}): void {
    if (this.#outputs.has(output)) throw new UsageError(`${output} is named twice as an output. Give each its own.`);
    for (const other of shared ? [] : claims) {
      const isSameCrawl = other.#crawl === this.#crawl && other.#lineage === this.#lineage;
      if (isSameCrawl || !other.#outputs.has(output)) continue;
      throw new UsageError(`Crawl "${other.#crawl}" writes to ${output} already. Name another output.`);
    }
    this.#outputs.add(output);
    claims.add(this);
  }

  release(): void {
    claims.delete(this);
  }
}
