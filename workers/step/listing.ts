// Reads the dates that a step gives to `next`.
import type { ListingFacts } from '../../src/model/outcome.js';
import { Mistake } from '../../src/spider/mistake.js';
import { readDate } from '../page/values.js';
import type { Effects } from './effects.js';

type Written = string | Date | undefined;

interface Given extends Pick<ListingFacts, 'overlap' | 'fullEvery'> {
  readonly newest: Written;
  readonly oldest: Written;
  readonly earliest: Written;
}

function timeOf(date: string | Date): { time: number } | { problem: string } {
  if (typeof date === 'string') return readDate(date);
  return Number.isNaN(date.getTime()) ? { problem: 'the Date is invalid' } : { time: date.getTime() };
}

export function readEarliest(date: string | Date): number {
  const read = timeOf(date);
  if ('problem' in read) throw new Mistake(`${read.problem}. Write a date like 2024-01-31`, ['earliest']);
  return read.time;
}

/** A page's date that can't be read is reported and left out, so the listing is not cut short by a guess. */
export function listingFacts({ newest, oldest, earliest, overlap, fullEvery }: Given, effects: Effects): ListingFacts {
  function pageTime(name: string, date: Written): number | undefined {
    if (!date) return undefined;
    const read = timeOf(date);
    if ('time' in read) return read.time;
    effects.note(`next: ${name} is no date`, `next: ${name}: ${read.problem}`);
    return undefined;
  }
  const facts = {
    newest: pageTime('newest', newest),
    oldest: pageTime('oldest', oldest),
    earliest: earliest === undefined ? undefined : readEarliest(earliest),
    overlap,
    fullEvery,
  };
  return Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined));
}
