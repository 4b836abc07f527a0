// Medians, and the report as Markdown on stdout. Progress goes to stderr.
import os from 'node:os';

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const mediansOf = (samples) =>
  Object.fromEntries(Object.keys(samples[0]).map((name) => [name, median(samples.map((sample) => sample[name]))]));

export const figure = (number) =>
  number.toLocaleString(
    'en-US',
    Math.abs(number) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );

export function progress(what, sample = {}) {
  const figures = Object.entries(sample).map(([name, value]) => `  ${name} ${figure(value)}`);
  console.error(`  ${what}${figures.join('')}`);
}

export async function repeat(runs, measure) {
  const samples = [];
  for (let run = 1; run <= runs; run++) {
    samples.push(await measure());
    progress(`run ${run}:`, samples.at(-1));
  }
  return samples;
}

export function machine() {
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GB`;
  const cores = `${os.availableParallelism()} cores (${os.cpus()[0]?.model})`;
  return `${cores}, ${memory}, Linux ${os.release()}, Node ${process.version}; load ${figure(os.loadavg()[0])} at the start. The servers share these cores.`;
}

export class Report {
  note(text) {
    console.log(`\n${text}`);
  }

  /** Each row is an object from heading to cell. */
  table(rows) {
    const headings = Object.keys(rows[0]);
    const cell = (value) => (typeof value === 'number' ? figure(value) : (value ?? ''));
    const lines = [headings, headings.map(() => '---'), ...rows.map((row) => headings.map((name) => cell(row[name])))];
    this.note(lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n'));
  }

  /** Each is `[what, measured, 'at least' | 'at most', bound]`. What was not measured is undefined. */
  targets(...targets) {
    this.table(
      targets.map(([what, measured, side, bound]) => {
        const met = side === 'at least' ? measured >= bound : measured <= bound;
        const missed = `**missed** by ${figure((100 * Math.abs(measured - bound)) / bound)}%`;
        const verdict = measured === undefined ? 'not measured' : met ? 'met' : missed;
        return { target: what, bound: `${side} ${figure(bound)}`, measured, verdict };
      }),
    );
  }
}
