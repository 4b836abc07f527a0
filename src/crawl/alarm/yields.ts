// What each step gives in a round, which is what the redesign alarm learns.
import type { JsonObject, JsonValue } from '../../model/json.js';
import type { PageContent } from '../../model/records.js';
import type { HoldPage } from '../../model/status.js';

const MOST_FIELDS = 200;

export interface Yield {
  readonly step: string;
  pages: number;
  items: number;
  withItems: number;
  withLinks: number;
  /** An entry list, as fields can have any name. */
  readonly filled: [field: string, items: number][];
  lastGood?: HoldPage;
}

export const noYield = (step: string): Yield => ({ step, pages: 0, items: 0, withItems: 0, withLinks: 0, filled: [] });

const isEmpty = (value: JsonValue | undefined): boolean =>
  value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);

export const lacks = (item: JsonObject, field: string): boolean => !Object.hasOwn(item, field) || isEmpty(item[field]);

export function learn(given: Yield, items: readonly JsonObject[], content: PageContent | undefined): void {
  given.pages++;
  given.items += items.length;
  if (items.length > 0) given.withItems++;
  if (content?.linkCount) given.withLinks++;
  for (const item of items) {
    for (const field in item) {
      if (isEmpty(item[field])) continue;
      const counted = given.filled.find(([name]) => name === field);
      if (counted) counted[1]++;
      else if (given.filled.length < MOST_FIELDS) given.filled.push([field, 1]);
    }
  }
}
