// The live view. It takes over the terminal, and gives it back however it ends.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Shape } from '../../protocol/routes.js';
import { counted, grouped } from '../../telemetry/counting.js';
import { escapeLine } from '../../telemetry/escaping.js';
import type { Client } from './client.js';
import { stateOf, warningsOf } from './status-text.js';
import { tableLines, type Columns } from './table.js';
import { clipped, localTime } from './text.js';

type Status = Shape<'Status'>;

interface Sample {
  readonly at: number;
  readonly crawls: readonly Status[];
}

const REFRESH_MS = 1000;
/** Rates are taken over this many refreshes. */
const RATE_WINDOW = 5;
const MOST_WARNINGS = 5;
const WIDE_ENOUGH = 110;
const STATE_ORDER = ['running', 'held', 'paused', 'stopped', 'idle'];
const QUIT_KEYS = ['q', 'Q', '\x03', '\x04'];

const ENTER_SCREEN = '\x1b[?1049h\x1b[?25l';
const LEAVE_SCREEN = '\x1b[?25h\x1b[?1049l';
const HOME = '\x1b[H';
const CLEAR_LINE = '\x1b[2K';
const CLEAR_BELOW = '\x1b[J';
const inverse = (text: string): string => `\x1b[7m${text}\x1b[0m`;

const pagesOf = ({ counts }: Status): number => counts.fetched + counts.unchanged + counts.gone + counts.failed;

/** Pages a second, since the oldest sample of the same round. */
function rateOf(status: Status, samples: readonly Sample[]): number {
  const now = samples.at(-1)!.at;
  for (const { at, crawls } of samples) {
    const then = crawls.find(({ name, round }) => name === status.name && round === status.round);
    if (then && at < now) return Math.max(0, ((pagesOf(status) - pagesOf(then)) * 1000) / (now - at));
  }
  return 0;
}

const roundedRate = (rate: number): number => Number(rate.toFixed(rate < 100 ? 1 : 0));

function frameOf(samples: readonly Sample[], outage: string | undefined, width: number, height: number): string[] {
  const { at, crawls } = samples.at(-1)!;
  const rank = ({ state }: Status): number => STATE_ORDER.indexOf(state);
  const sum = (read: (status: Status) => number): number => crawls.reduce((total, status) => total + read(status), 0);
  const columns: Columns<Status> = {
    CRAWL: ({ name }) => clipped(name, Math.max(12, width - 75)),
    STATE: stateOf,
    ROUND: ({ round }) => round,
    'PAGES/S': (status) => roundedRate(rateOf(status, samples)),
    PAGES: pagesOf,
    QUEUED: ({ counts }) => counts.queued,
    OPEN: ({ counts }) => counts.inFlight,
    FAILED: ({ counts }) => counts.failed,
    ITEMS: ({ counts }) => counts.items,
    ...(width >= WIDE_ENOUGH && { 'NEXT ROUND': ({ nextRunAt }: Status) => nextRunAt && localTime(nextRunAt) }),
  };
  const totals = [
    localTime(new Date(at).toISOString()).slice(11),
    `${counted(crawls.length, 'crawl')}, ${sum(({ state }) => Number(state === 'running'))} running`,
    `${grouped(roundedRate(sum((status) => rateOf(status, samples))))} pages/s`,
    `${grouped(sum(({ counts }) => counts.queued))} queued`,
    'q quits',
  ];
  const warnings = (outage ? [escapeLine(outage)] : crawls.flatMap(warningsOf)).slice(0, MOST_WARNINGS);
  const [heading, ...rows] = tableLines(
    columns,
    crawls.toSorted((a, b) => rank(a) - rank(b)),
  );
  const room = Math.max(1, height - 4 - warnings.length);
  const shown = rows.length > room ? [...rows.slice(0, room - 1), `and ${rows.length - room + 1} more`] : rows;
  const lines = [totals.join('   '), '', heading!, ...shown, '', ...warnings].slice(0, height);
  return lines.map((line, row) => (row === 2 ? inverse(clipped(line, width).padEnd(width)) : clipped(line, width)));
}

export async function showTop(client: Client): Promise<void> {
  const { stdin, stdout } = process;
  const sample = async (): Promise<Sample> => ({ ...(await client.one('status', {})), at: Date.now() });
  let samples = [await sample()];
  let outage: string | undefined;
  const draw = (): void => {
    const lines = frameOf(samples, outage, stdout.columns || 80, stdout.rows || 24);
    stdout.write(`${HOME}${lines.map((line) => CLEAR_LINE + line).join('\r\n')}${CLEAR_BELOW}`);
  };

  const leave = (): void => void stdout.write(LEAVE_SCREEN);
  const quit = (): never => process.exit(0);
  process.once('exit', leave).once('SIGINT', quit).once('SIGTERM', quit);
  stdout.on('resize', draw).write(ENTER_SCREEN);
  if (stdin.isTTY) stdin.setRawMode(true).on('data', (key) => QUIT_KEYS.includes(key.toString()) && quit());

  try {
    for (;;) {
      draw();
      await sleep(REFRESH_MS);
      const next = await client.persist(sample, () => {
        outage = 'crawld is not answering. Waiting for it to come back.';
        draw();
      });
      [samples, outage] = [[...samples.slice(-RATE_WINDOW), next], undefined];
    }
  } finally {
    process.off('exit', leave);
    leave();
    if (stdin.isTTY) stdin.setRawMode(false).pause();
  }
}
