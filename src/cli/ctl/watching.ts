import { Option, type Command } from 'commander';
import type { Input, Shape } from '../../protocol/routes.js';
import { escapeLine } from '../../telemetry/escaping.js';
import { action, crawlOr, examples, wholeNumber, type Invocation } from './command.js';
import { statusDetails, statusTable } from './status-text.js';
import { localTime } from './text.js';

type LogOptions = Omit<Input<'logs'>, 'crawl'>;

function logLine({ time, level, crawl, message, fields }: Shape<'LogEntry'>): string {
  const details = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return escapeLine(`${localTime(time)} ${level.padEnd(5)} ${crawl ? `${crawl}: ` : ''}${message}${details.join('')}`);
}

async function printLogs({ client, out, words: [crawl], options }: Invocation<LogOptions>): Promise<void> {
  let last: Shape<'LogEntry'> | undefined;
  const print = async (): Promise<void> => {
    // After a break it asks for all that is kept, and passes over what it has shown.
    const shown = last;
    for await (const entry of client.lines('logs', { crawl, ...options, ...(shown && { lines: undefined }) })) {
      if (shown && entry.time <= shown.time && (entry.time < shown.time || entry.seq <= shown.seq)) continue;
      await out.object((last = entry), logLine);
    }
  };
  if (options.follow)
    return client.needProcess().persist(print, ({ message }) => out.remark(`${message} Waiting for it to come back.`));
  await print();
  if (client.offline) out.remark('No crawld is running, so it has no log lines in memory. Look where its stderr went.');
}

export function registerWatching(program: Command): void {
  program
    .command('status [crawl]')
    .description('the state and counts of every crawl, or of one in detail')
    .addHelpText('after', examples('status', 'status shop', "status --json | jq '.crawls[].state'"))
    .action(
      action(async ({ client, out, words: [crawl] }) => {
        if (crawl === undefined) return out.object(await client.one('status', {}), ({ crawls }) => statusTable(crawls));
        const status = await client.one('crawlStatus', { crawl: await crawlOr(client, crawl) });
        const defined =
          out.json || status.sinks.length > 0 ? undefined : await client.one('definition', { crawl: status.name });
        await out.object({ crawls: [status] }, () => statusDetails(status, defined?.outputs));
      }),
    );

  program
    .command('top')
    .description('a live view of all crawls, with their rates; q quits')
    .option('--once', 'print one view and exit, as it does when stdout is no terminal')
    .addHelpText('after', examples('top', 'top --url https://crawler.example.com'))
    .action(
      action<{ once?: true }>(async ({ client, out, options }) => {
        if (options.once || out.json || !process.stdout.isTTY) {
          return out.object(await client.one('status', {}), ({ crawls }) => statusTable(crawls));
        }
        await (await import('./top.js')).showTop(client.needProcess());
      }),
    );

  program
    .command('logs [crawl]')
    .description("the running process's recent log lines, of all crawls or of one")
    .option('-f, --follow', 'go on printing new lines')
    .option('-n, --lines <n>', 'how many earlier lines', wholeNumber, 100)
    .addOption(new Option('--level <level>', 'the least level').choices(['debug', 'info', 'warn', 'error']))
    .addHelpText('after', examples('logs shop --follow', 'logs --level warn -n 20'))
    .action(action(printLogs));

  program
    .command('rounds [crawl]')
    .description('the rounds that have ended')
    .addHelpText('after', examples('rounds shop'))
    .action(
      action(async ({ client, out, words }) =>
        out.list(
          client.lines('rounds', { crawl: await crawlOr(client, words[0]) }),
          {
            ROUND: ({ round }) => round,
            STARTED: ({ startedAt }) => localTime(startedAt),
            ENDED: ({ endedAt }) => localTime(endedAt),
            RESULT: ({ result }) => result,
            FETCHED: ({ counts }) => counts.fetched,
            FAILED: ({ counts }) => counts.failed,
            ITEMS: ({ counts }) => counts.items,
            ADDED: ({ counts }) => counts.added,
            CHANGED: ({ counts }) => counts.changed,
            REMOVED: ({ counts }) => counts.removed,
          },
          'No round has ended yet.',
        ),
      ),
    );
}
