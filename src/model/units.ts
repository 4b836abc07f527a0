import { UsageError } from './errors.js';

type Units = Readonly<Record<string, number>>;

const DURATION_UNITS: Units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SIZE_UNITS: Units = { B: 1, KB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30, TB: 2 ** 40 };

/** Node's timers fire at once when given more than this. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

function parseQuantity(given: unknown, units: Units, example: string): number {
  if (given === 0 || given === '0') return 0;
  const [, amount, unit] = (typeof given === 'string' && /^\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*$/i.exec(given)) || [];
  const factor = Object.entries(units).find(([name]) => name.toLowerCase() === unit?.toLowerCase())?.[1];
  if (factor === undefined) {
    const names = Object.keys(units).join(', ');
    throw new UsageError(`${JSON.stringify(given)} is not a number with a unit (${names}), such as ${example}`);
  }
  return Math.round(Number(amount) * factor);
}

function formatQuantity(value: number, units: Units): string {
  const [name, factor] = Object.entries(units).findLast(([, size]) => value >= size) ?? ['', 1];
  return `${Number((value / factor).toFixed(2))}${name}`;
}

/** Milliseconds, from text such as `250ms` or `15d`. */
export const parseDuration = (given: unknown): number => parseQuantity(given, DURATION_UNITS, '5s');

/** Bytes, from text such as `10MB`. A kilobyte is 1,024 bytes. */
export const parseSize = (given: unknown): number => parseQuantity(given, SIZE_UNITS, '10MB');

export const formatDuration = (ms: number): string => formatQuantity(ms, DURATION_UNITS);
export const formatSize = (bytes: number): string => formatQuantity(bytes, SIZE_UNITS);
