// Tells, without parsing an item, that its fields have all had such values before. Parsing takes eight times as long.
import { escapeRegex } from '../../model/regex.js';
import { type ColumnType, JSON_PATTERNS } from '../columns/types.js';

/** Past these, making the pattern costs more than it saves, and matching it could overflow its stack. */
const MOST_FIELDS = 100;
const LONGEST_FIELD = 100;
const LONGEST_JSON = 4096;
/** A pattern takes milliseconds to compile. So a small table gets none, and a large one a new one as it doubles. */
const FIRST_PATTERN_AT = 2048;

export class KnownShape {
  readonly #fields = new Map<string, Set<ColumnType>>();
  /** One that is out of date only says no more often. */
  #pattern: RegExp | undefined;
  #items = 0;
  #compileAt = FIRST_PATTERN_AT;

  /** Without a type, only the field and `null` become known. */
  add(field: string, type?: ColumnType): void {
    if (!this.#fields.has(field) && this.#fields.size < MOST_FIELDS && field.length <= LONGEST_FIELD)
      this.#fields.set(field, new Set());
    if (type) this.#fields.get(field)?.add(type);
  }

  /** It may say no to one that fits, as when its fields come in another order. */
  fits(json: string): boolean {
    if (++this.#items === this.#compileAt) [this.#pattern, this.#compileAt] = [this.#compile(), 2 * this.#compileAt];
    return json.length <= LONGEST_JSON && this.#pattern?.test(json) === true;
  }

  #compile(): RegExp {
    const members = [...this.#fields].map(([field, types], i) => {
      const values = [...[...types].map((type) => JSON_PATTERNS[type]), 'null'].join('|');
      // A lookahead is not tried again. Otherwise values that match two types would make a miss take exponential time.
      return `(?:${escapeRegex(JSON.stringify(field))}:(?=((?:${values})[,}]))\\${i + 1})?`;
    });
    return new RegExp(`^\\{${members.join('')}$`);
  }
}
