// Names of columns, tables and sheets, made from fields and kinds, which may be any crawled text.
import { quoted } from '../../model/quote.js';
import { type Report } from './report.js';

export interface NameRules {
  /** For warnings: what is named, such as `field`, and what it becomes, such as `column`. */
  readonly from: string;
  readonly to: string;
  readonly longest?: number;
  /** Replaces what the format refuses. */
  readonly clean?: (name: string) => string;
}

export const COLUMN_NAMES: NameRules = { from: 'field', to: 'column' };

/** Readers of all these formats ignore case. */
const folded = (name: string): string => name.toUpperCase().toLowerCase();

/** One name for each, all different. A name that is fine stays, unless an earlier one differs from it only by case. */
export function distinctNames(given: readonly string[], rules: NameRules, report: Report): string[] {
  const { from, to, longest = Infinity, clean = (name): string => name } = rules;
  const fitted = (name: string, suffix = ''): string =>
    clean(name.replace(/\p{Cc}/gu, ' ').slice(0, longest - suffix.length) || '_')
      .slice(0, longest - suffix.length)
      .toWellFormed() + suffix;
  const taken = new Set<string>();
  const take = (name: string): boolean => !taken.has(folded(name)) && Boolean(taken.add(folded(name)));

  const stays = given.map((name) => fitted(name) === name && take(name));
  return given.map((name, i) => {
    if (stays[i]) return name;
    let made = fitted(name);
    for (let number = 2; !take(made); number++) made = fitted(name, `_${number}`);
    report.note(
      `The ${from} ${quoted(name)} is in the ${to} ${quoted(made)}, as its own name is taken or not allowed.`,
    );
    return made;
  });
}
