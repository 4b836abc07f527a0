// The commands that say what a crawl is.
import type { Command } from 'commander';
import { UsageError } from '../../model/errors.js';
import { onePageStore, repeated, settingsFrom } from '../assignments.js';
import { action, crawlOr, examples, splitCrawl, type Invocation } from './command.js';
import { statusLine } from './status-text.js';
import { clipped } from './text.js';
import type { CrawlOptions } from './upload.js';

const withCrawlOptions = (command: Command): Command =>
  command
    .option(
      '-o, --out <sink>',
      '*.jsonl, *.csv, a snapshot (*.parquet, *.sqlite, *.xlsx, *.jsonl.gz, *.csv.gz, s3://BUCKET/KEY), postgres://…?table=T, mysql://…?table=T or a sink module; repeatable',
      repeated,
    )
    .option(
      '--snapshot <file>',
      "a *.csv or *.jsonl file of all current items, replaced at each round's end; repeatable",
      repeated,
    )
    .option('--changes <file>', 'the change feed')
    .option(
      '--notify <url>',
      'a webhook, or smtp://…?to=ADDRESS, to tell of changes, holds and failures; repeatable',
      repeated,
    )
    .option(
      '--pages <url>',
      'the page store: postgres://…?table=T, mysql://…?table=T or hbase://HOST:PORT?table=T',
      onePageStore,
    )
    .option('-s, --set <key=value>', 'a setting; repeatable', repeated)
    .option('-p, --param <key=value>', 'a param for the spider; repeatable', repeated)
    .option('--set-env <key=variable>', 'take a setting from the environment', repeated)
    .option('--set-file <key=file>', 'take a setting from a file', repeated)
    .option('--param-env <key[=variable]>', 'take a secret param from the environment', repeated)
    .option('--param-file <key=file>', 'take a secret param from a file', repeated)
    .option('--urls <file>', "start URLs: one a line, or a CSV's URL column")
    .option('--schedule <cron-or-duration>', "when to start rounds, such as '0 3 * * *' or 6h")
    .option('--timezone <zone>', 'the time zone of a cron schedule, such as Europe/Paris');

async function add({ client, out, words, options }: Invocation<CrawlOptions & { name?: string }>): Promise<void> {
  if (words.length === 0 && options.urls === undefined) throw new UsageError('Give a spider, a URL, or --urls FILE.');
  const { crawlFrom } = await import('./upload.js');
  const status = await client.one('add', { name: options.name, ...(await crawlFrom(words, options)) });
  await out.object(status, statusLine);
  if (!out.json && !options.out && !options.snapshot)
    out.remark(`It has no sink: read its items with \`crawlctl export ${status.name}\`.`);
}

async function update(
  invocation: Invocation<CrawlOptions & { spider?: string; name?: string; restart?: true }>,
): Promise<void> {
  const { client, out, words } = invocation;
  const { name, restart, ...options } = invocation.options;
  client.needProcess();
  const [crawl, rest] = name === undefined ? await splitCrawl(client, words, 0) : [name, words];
  if (!restart && rest.length + Object.keys(options).length === 0)
    throw new UsageError('Say what to change. Add --help for examples.');
  const { crawlFrom } = await import('./upload.js');
  const change = await crawlFrom(options.spider === undefined ? rest : [options.spider, ...rest], options);
  await out.object(await client.one('update', { crawl, ...change, restart }), statusLine);
}

async function set({ client, out, words, options: { unset = [] } }: Invocation<{ unset?: string[] }>): Promise<void> {
  const [crawl, assignments] = await splitCrawl(client.needProcess(), words, unset.length > 0 ? 0 : 1);
  const settings = { ...Object.fromEntries(unset.map((name) => [name, null])), ...settingsFrom(assignments) };
  const status = await client.one('set', { crawl, settings, folder: process.cwd() });
  await out.object(status, ({ name }) => `${name}: changed ${Object.keys(settings).join(', ')}.`);
}

export function registerDefining(program: Command): void {
  withCrawlOptions(
    program
      .command('add [spider-or-url...]')
      .option('--name <name>', "default: the spider's, else made from the start URLs"),
  )
    .description('upload a spider, or name a site, and start the first round')
    .addHelpText(
      'after',
      examples('add shop.yaml -o shop.csv', "add https://example.com --name docs --schedule '0 3 * * *'"),
    )
    .action(action(add));

  withCrawlOptions(program.command('update [crawl] [spider-or-url...]').option('--spider <file>', 'the new spider'))
    .description("change a crawl's spider, start URLs, outputs, settings, params or schedule; the rest stays")
    .option('--name <name>', 'the crawl, as add takes it')
    .option('--restart', 'give up the open round and begin a new one, so that one spider makes all its items')
    .option('--no-schedule', 'start no more rounds by itself')
    .option('--no-snapshot', 'write no more of what --snapshot named')
    .option('--no-notify', 'notify no one')
    .option('--no-changes', 'write no more change feed')
    .option('--no-pages', 'write no more to the page store')
    .addHelpText('after', examples('update shop shop.yaml', 'update shop --schedule 12h -o shop.jsonl -o shop.csv'))
    .action(action(update));

  program
    .command('set [crawl] [key=value...]')
    .description('change settings; they act at once')
    .option('--unset <key>', "go back to the spider's value or the default; repeatable", repeated)
    .addHelpText('after', examples('set delay=2s', 'set shop hostConcurrency=4 --unset delay'))
    .action(action(set));

  program
    .command('settings [crawl]')
    .description('every setting as it holds for a crawl, and where its value comes from')
    .addHelpText('after', examples('settings shop'))
    .action(
      action(async ({ client, out, words }) =>
        out.list(
          client.lines('settings', { crawl: await crawlOr(client, words[0]) }),
          { SETTING: ({ name }) => name, FROM: ({ source }) => source, VALUE: ({ value }) => clipped(value, 200) },
          'There are no settings.',
        ),
      ),
    );

  program
    .command('remove [crawl]')
    .description('delete a crawl, with its state, history and archive; what its outputs hold stays')
    .addHelpText('after', examples('remove shop'))
    .action(
      action(async ({ client, out, words }) => {
        const crawl = await crawlOr(client.needProcess(), words[0]);
        await out.object(await client.one('remove', { crawl }), ({ removed }) => `Removed ${removed}.`);
      }),
    );
}
