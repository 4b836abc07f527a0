// Says by field what a list of changes amounts to.
import { isDeepStrictEqual } from 'node:util';
import type { Shape } from '../protocol/routes.js';

type Change = Shape<'Change'>;

/** Where items are keyed by data, fields have no end. The rest are counted together. */
const MOST_FIELDS = 100;
const OTHER_FIELDS = 'other fields';

const isEmpty = (value: unknown): boolean => (value ?? '') === '' || (Array.isArray(value) && value.length === 0);
const items = (count: number): string => `${count.toLocaleString('en')} item${count === 1 ? '' : 's'}`;

export function fieldChanges({ before, item }: Change): { field: string; was: unknown; now: unknown }[] {
  const [old, current] = [new Map(Object.entries(before ?? {})), new Map(Object.entries(item ?? {}))];
  return [...new Set([...current.keys(), ...old.keys()])]
    .map((field) => ({ field, was: old.get(field), now: current.get(field) }))
    .filter(({ was, now }) => !isDeepStrictEqual(was, now));
}

export class ChangeSummary {
  readonly #totals = { added: 0, changed: 0, removed: 0 };
  readonly #fields = new Map<string, { changed: number; emptied: number; filled: number }>();

  add(change: Change): void {
    this.#totals[change.change]++;
    if (change.change !== 'changed') return;
    for (const { field, was, now } of fieldChanges(change)) {
      const name = this.#fields.has(field) || this.#fields.size < MOST_FIELDS ? field : OTHER_FIELDS;
      const counts = this.#fields.get(name) ?? { changed: 0, emptied: 0, filled: 0 };
      this.#fields.set(name, counts);
      counts.changed++;
      if (isEmpty(now) !== isEmpty(was)) counts[isEmpty(now) ? 'emptied' : 'filled']++;
    }
  }

  lines(): string[] {
    const fields = [...this.#fields].sort(([, a], [, b]) => b.changed - a.changed);
    const { added, changed, removed } = this.#totals;
    return [
      ...fields.map(([field, counts]) =>
        [
          `${field} changed on ${items(counts.changed)}`,
          counts.emptied > 0 && `now empty on ${counts.emptied.toLocaleString('en')}`,
          counts.filled > 0 && `newly filled on ${counts.filled.toLocaleString('en')}`,
        ]
          .filter(Boolean)
          .join(', '),
      ),
      `${items(changed)} changed, ${added.toLocaleString('en')} added, ${removed.toLocaleString('en')} removed.`,
    ];
  }
}
