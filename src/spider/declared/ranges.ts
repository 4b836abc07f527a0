// Numeric ranges in start URLs: `{1..50}`, `{50..1}`, `{01..12}` (padded) and `{0..200..20}` (in steps of 20).
import { LIMITS } from '../../model/limits.js';
import { Mistake } from '../mistake.js';

interface Range {
  readonly first: number;
  readonly step: number;
  readonly count: number;
  readonly width: number;
}

function parseRange(written: string): Range {
  const [, from, to, by = '1'] = /^\{(\d{1,15})\.\.(\d{1,15})(?:\.\.(\d{1,15}))?\}$/.exec(written) ?? [];
  if (from === undefined || to === undefined || Number(by) === 0)
    throw new Mistake(`${written} is no range. Write one like {1..50}, or {0..200..20} to count in steps`);
  const span = Number(to) - Number(from);
  return {
    first: Number(from),
    step: span < 0 ? -Number(by) : Number(by),
    count: Math.floor(Math.abs(span) / Number(by)) + 1,
    width: /^0\d/.test(from) || /^0\d/.test(to) ? Math.max(from.length, to.length) : 0,
  };
}

/** Lazily, with the last range counting fastest. */
export function* expandRanges(url: string): Generator<string> {
  const pieces = url.split(/(\{[\w-]*\.\.[\w.-]*\})/);
  const ranges = pieces.filter((_, index) => index % 2 === 1).map(parseRange);
  const total = ranges.reduce((product, { count }) => product * count, 1);
  if (total > LIMITS.startRange.value)
    throw new Mistake(`the ranges give ${total} URLs, and the limit is ${LIMITS.startRange.value}`);

  for (let index = 0; index < total; index++) {
    let rest = index;
    for (let index = ranges.length - 1; index >= 0; index--) {
      const { first, step, count, width } = ranges[index]!;
      pieces[index * 2 + 1] = String(first + step * (rest % count)).padStart(width, '0');
      rest = Math.floor(rest / count);
    }
    yield pieces.join('');
  }
}
