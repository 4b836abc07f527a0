// Tells, without parsing an item, that its fields have all had such values before. Parsing takes eight times as long.
import { type ColumnType, JSON_PATTERNS } from '../columns/types.js';

/** Past these, making the pattern costs more than it saves, and matching it could overflow its stack. */
const MOST_FIELDS = 100;
const LONGEST_JSON = 4096;

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

export class KnownShape {
  readonly #fields = new Map<string, Set<ColumnType>>();
  #pattern: RegExp | undefined;

  /** Without a type, only the field and `null` become known. */
  add(field: string, type?: ColumnType): void {
    let types = this.#fields.get(field);
    if (!types) {
      if (this.#fields.size === MOST_FIELDS) return;
      this.#fields.set(field, (types = new Set()));
    } else if (!type || types.has(type)) return;
    if (type) types.add(type);
    this.#pattern = undefined;
  }

  /** It may say no to one that fits, as when its fields come in another order. */
  fits(json: string): boolean {
    return json.length <= LONGEST_JSON && (this.#pattern ??= this.#compile()).test(json);
  }

  #compile(): RegExp {
    const members = [...this.#fields].map(([field, types], i) => {
      const values = [...[...types].map((type) => JSON_PATTERNS[type]), 'null'].join('|');
      // A lookahead is not tried again. Otherwise values that match two types would make a miss take exponential time.
      return `(?:${literal(JSON.stringify(field))}:(?=((?:${values})[,}]))\\${i + 1})?`;
    });
    return new RegExp(`^\\{${members.join('')}$`);
  }
}
