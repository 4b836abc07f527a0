// What a hold says: the cause, one page before and after, and what each way on would do.
import type { Hold, HoldEffect } from '../../model/status.js';
import { ITEMS, LINKS } from './shortfall.js';
import type { Cause } from './verdict.js';

const rows = (count: number): string => `${count} ${count === 1 ? 'row' : 'rows'}`;

function effectText({ add, change, remove }: HoldEffect): string {
  if (remove !== null) return `would remove ${rows(remove)}, change ${change} and add ${add}`;
  return `would change ${rows(change)} and add ${add} so far, and take the rest of the round's rows as they come`;
}

function describe(cause: Cause): Omit<Hold, 'kind' | 'effect'> {
  const { step } = cause;
  switch (cause.kind) {
    case 'missing': {
      const { field, pages, firstBad, lastGood, before = null, now = null } = cause.loss;
      const what =
        field === ITEMS || field === LINKS
          ? `gives few or no ${field.slice(1, -1)}`
          : `leaves the field "${field}" empty`;
      const example =
        before === null
          ? `${lastGood && lastGood.url !== firstBad.url ? `Last good page: ${lastGood.url}. ` : ''}First bad page: ${firstBad.url}.`
          : `For example, ${firstBad.url} gave ${before} before, and gives ${now} now.`;
      const message = `The site looks redesigned: step "${step}" ${what} on ${pages} of ${cause.asked} pages. ${example}`;
      return { step, field, message, lastGood, firstBad, before, now };
    }
    case 'alike': {
      const { field, items, example } = cause.group;
      const { page, before, now } = example;
      const message =
        `The site looks redesigned: step "${step}" gives the same "${field}" in ${items} of ${cause.asked} items, where ` +
        `they used to differ. For example, ${page.url} gave ${before} before, and gives ${now} now.`;
      return { step, field, message, lastGood: cause.lastGood, firstBad: page, before, now };
    }
    case 'shrink': {
      const { removed, had, added, looksBroken, example, site } = cause.shrink;
      const why = `which passes maxShrink${looksBroken ? ' among the pages that it reached' : ''}`;
      const message =
        `This round would remove ${removed} of the ${had} items of ${site?.origin ?? `step "${step}"`} and add ${added}, ${why}. ` +
        `For example, ${example!.evidence}.`;
      return {
        step,
        field: ITEMS,
        message,
        lastGood: null,
        firstBad: example!.page,
        before: rows(had),
        now: rows(had - removed + added),
      };
    }
  }
}

export function holdFor(cause: Cause, effect: HoldEffect, replay: boolean): Hold {
  const hold = describe(cause);
  const advice = replay
    ? 'If the archived pages are from before a redesign, run a round instead of a replay.'
    : 'If the site only has a passing fault, the next run or start looks again and goes on by itself. If it has changed, fix the spider: "crawlctl repair" looks for new selectors.';
  const message = `${hold.message} The rows are kept as they were. ${advice} "crawlctl accept" ${effectText(effect)}.`;
  return { ...hold, kind: cause.kind, effect, message, summary: hold.message };
}
