// What each step gives in a round, which is what the redesign alarm learns.
import type { JsonObject } from '../../model/json.js';
import type { PageContent } from '../../model/records.js';
import type { Settings } from '../../model/settings.js';
import type { HoldPage } from '../../model/status.js';
import { isEmpty } from './alike.js';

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
  /** Fields whose loss or sameness the user has accepted. They raise nothing until the spider is edited. */
  readonly accepted?: readonly string[];
}

export const noYield = (step: string): Yield => ({ step, pages: 0, items: 0, withItems: 0, withLinks: 0, filled: [] });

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

export function watchedFields({ filled, items, accepted }: Yield, { alarmFilled }: Settings): string[] {
  return filled.flatMap(([field, count]) => (count >= alarmFilled * items && !accepted?.includes(field) ? field : []));
}

/** A watched field stays watched until its loss is accepted, so that a few bad pages can't blind the next round. */
export function nextUsual(
  usual: Yield | undefined,
  given: Yield,
  accepted: readonly string[],
  settings: Settings,
): Yield {
  const { step, pages, items, withItems, withLinks, lastGood } = given;
  const filled = new Map(given.filled);
  for (const field of usual ? watchedFields(usual, settings) : []) filled.set(field, items);
  const allAccepted = [...new Set([...(usual?.accepted ?? []), ...accepted])];
  return { step, pages, items, withItems, withLinks, lastGood, filled: [...filled], accepted: allAccepted };
}
