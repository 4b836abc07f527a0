// The commands that read what a crawl has gathered.
import fs from 'node:fs';
import path from 'node:path';
import { pipeline as streamPipeline, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { codeOf, OperationError, UsageError } from '../../model/errors.js';
import { formatSize } from '../../model/units.js';
import type { Reply } from '../../protocol/call.js';
import type { Input, Shape } from '../../protocol/routes.js';
import { isS3Url } from '../../s3/address.js';
import {
  formatOf,
  journalsOf,
  mediaTypeOf,
  SNAPSHOT_FORMATS,
  type SnapshotFormat,
} from '../../sinks/snapshot/address.js';
import { hasStrayQuery, kindsOf, withoutKinds } from '../../sinks/spec.js';
import {
  action,
  crawlOr,
  examples,
  limitOption,
  matchOption,
  sinceOption,
  splitCrawl,
  untilOption,
  wholeNumber,
  type Invocation,
  type PeriodOptions,
} from './command.js';
import { CHANGE_COLUMNS } from './replay.js';
import { factLines } from './table.js';
import { localTime } from './text.js';

type ExportOptions = PeriodOptions & {
  readonly format?: SnapshotFormat;
  readonly csv?: true;
  readonly out?: string;
  readonly kind?: string;
};

/** Writes an answer to a file, which appears whole or not at all. A pipe or a device is written to as it is. */
export async function saveAs(
  file: string,
  body: Reply['body'],
  { gunzip = false, journals = [] }: { gunzip?: boolean; journals?: readonly string[] } = {},
): Promise<{ file: string; bytes: number }> {
  let partial: string | undefined;
  try {
    const existing = fs.statSync(file, { throwIfNoEntry: false });
    const target = existing?.isFile() ? fs.realpathSync(file) : file;
    if (!existing || existing.isFile()) partial = `${target}.${process.pid}.part`;
    const output = fs.createWriteStream(partial ?? target);
    const stages = gunzip ? [(await import('node:zlib')).createGunzip()] : [];
    await pipeline([Readable.from(body), ...stages, output]);
    for (const ending of journals) fs.rmSync(target + ending, { force: true });
    if (partial) fs.renameSync(partial, target);
    return { file: path.resolve(file), bytes: output.bytesWritten };
  } catch (error) {
    if (partial && fs.existsSync(partial)) fs.rmSync(partial);
    const code = codeOf(error);
    throw code ? new OperationError(`Can't write ${file} (${code}). Check its folder and the free space.`) : error;
  }
}

async function exportItems({ client, out, words, options }: Invocation<ExportOptions>): Promise<void> {
  const { out: written = '-', csv, ...given } = options;
  const [file, kinds] = [withoutKinds(written), kindsOf(written)];
  if (hasStrayQuery(written)) throw new UsageError("Only ?kind= may follow the file's name.");
  if (kinds && given.kind !== undefined) throw new UsageError('Give --kind or ?kind=, not both.');
  const byEnding = formatOf(file.replace(/\.gz$/i, ''))?.format ?? 'jsonl';
  const { format = csv ? 'csv' : byEnding, ...chosen } = { kind: kinds?.join(), ...given };
  if (file === '-' && format !== 'jsonl') {
    if (out.json) throw new UsageError(`Give --json or ${format.toUpperCase()}, not both.`);
    if (format !== 'csv' && process.stdout.isTTY) throw new UsageError('That is no text. Name a file, or pipe it.');
  }
  const gzip = /\.gz$/i.test(file);
  const type = mediaTypeOf({ format, gzip });
  const save = isS3Url(file)
    ? await (await import('./to-s3.js')).uploaderTo(file, type)
    : (body: Reply['body']) => saveAs(file, body, { journals: journalsOf(format) });
  const body = await client.file('export', { crawl: await crawlOr(client, words[0]), format, ...chosen });
  if (client.remark) out.remark(client.remark);
  if (file === '-') return out.data(body);
  await out.object(await save(gzip ? gzipped(body) : body), ({ bytes }) => `Wrote ${file} (${formatSize(bytes)}).`);
}

async function* gzipped(body: Reply['body']): AsyncGenerator<Uint8Array> {
  const { createGzip } = await import('node:zlib');
  // An error reaches the loop that reads this.
  yield* streamPipeline(Readable.from(body), createGzip(), () => undefined);
}

function pageLines(page: Shape<'StoredPage'>): string[] {
  const { response } = page;
  const facts = factLines({
    URL: page.url,
    'Ends at': page.finalUrl === page.url ? null : page.finalUrl,
    Verdict: `${page.verdict}, ${page.reason}`,
    Request: `${page.method}, step ${page.step}, depth ${page.depth}, round ${page.round}`,
    Items: page.emitted.map((item) => JSON.stringify(item)),
    Archived: response ? localTime(response.date) : 'no; set archive=true to keep responses',
    Status: response?.status ?? page.status,
    Headers: Object.entries(response?.headers ?? {}).map(([name, value]) => `${name}: ${value}`),
  });
  if (!response) return facts;
  return [...facts, '', response.encoding === 'text' ? response.body : 'The body is no text. --body prints it.'];
}

async function show({ client, out, words, options }: Invocation<PeriodOptions & { body?: true }>): Promise<void> {
  const { body, ...period } = options;
  const [crawl, [url]] = await splitCrawl(client, words, 1, 1);
  const page = await client.one('show', { crawl, url, ...period });
  if (!body) return out.object(page, pageLines);
  if (!page.response)
    throw new OperationError(`The archive has no response for ${page.url}. Set archive=true to keep them.`);
  await out.data([Buffer.from(page.response.body, page.response.encoding === 'text' ? 'utf8' : 'base64')]);
}

async function dump({ client, out, words, options }: Invocation<PeriodOptions & { warc: string }>): Promise<void> {
  const { warc: file, ...period } = options;
  if (file === '-' && process.stdout.isTTY) throw new UsageError('An archive is no text. Name a file, or pipe it.');
  const body = await client.file('dump', { crawl: await crawlOr(client, words[0]), ...period });
  if (file === '-') return out.data(body);
  const saved = await saveAs(file, body, { gunzip: /\.warc$/i.test(file) });
  await out.object(saved, ({ bytes }) => `Wrote ${file} (${formatSize(bytes)}).`);
}

async function history({ client, out, words, options }: Invocation<{ limit?: number }>): Promise<void> {
  // A key can be any text, a crawl's name too, so only their order tells the two apart.
  const [crawl, [key]] = words.length === 2 ? [words[0]!, [words[1]]] : await splitCrawl(client, words, 1, 1);
  const { KEY: _key, ...columns } = CHANGE_COLUMNS;
  await out.list(
    client.lines('history', { crawl, key: key!, ...options }),
    { ROUND: ({ round }) => round, ...columns },
    'It has not changed in the rounds that are kept.',
  );
}

type LinkOptions = { all?: true; from?: true; to?: true; limit?: number };

async function links({ client, out, words, options }: Invocation<LinkOptions>): Promise<void> {
  const { all, from, to, limit } = options;
  if (all ? words.length > 1 || words[0]?.includes('/') : words.length === 0)
    throw new UsageError('Give either a URL or --all.');
  const [crawl, [url]] = all ? [await crawlOr(client, words[0]), []] : await splitCrawl(client, words, 1, 1);
  await out.list(
    client.lines('links', { crawl, url, direction: from ? 'from' : to && 'to', limit }),
    {
      FROM: (link) => link.from,
      TO: (link) => link.to,
      POSITION: ({ position }) => position,
      LABEL: ({ label }) => label,
      TEXT: ({ text }) => text,
    },
    all ? 'There are no links.' : 'No such link is known. `crawlctl why` says what became of the URL.',
  );
}

export function registerData(program: Command): void {
  program
    .command('export [crawl]')
    .description('all current items, as JSON lines, CSV, Parquet, SQLite or XLSX')
    .addOption(new Option('--format <format>', "default: by the file's ending, else jsonl").choices(SNAPSHOT_FORMATS))
    .option('--csv', 'the same as --format csv')
    .option(
      '-o, --out <file>',
      'write to this file or s3://BUCKET/KEY instead of stdout, replacing what is there; *.gz is gzipped',
    )
    .option('--kind <kinds>', 'only these kinds of item, such as post,comment')
    .addOption(sinceOption('items added or changed'))
    .addOption(untilOption('items added or changed'))
    .addHelpText(
      'after',
      examples(
        'export shop > shop.jsonl',
        'export shop -o shop.csv --since 7d',
        'export shop -o s3://data/shop.parquet',
      ),
    )
    .action(action(exportItems));

  program
    .command('changes [crawl]')
    .description('what a round added, changed and removed')
    .option('--round <n>', 'an earlier round, within keepChanges; default: the latest', wholeNumber)
    .option('--kind <kinds>', 'only these kinds of item, such as post,comment')
    .addOption(limitOption())
    .addHelpText('after', examples('changes shop', 'changes shop --round 7 --json'))
    .action(
      action<{ round?: number; kind?: string; limit?: number }>(async ({ client, out, words, options }) =>
        out.list(
          client.lines('changes', { crawl: await crawlOr(client, words[0]), ...options }),
          CHANGE_COLUMNS,
          'Nothing changed.',
        ),
      ),
    );

  program
    .command('history [crawl] [key]')
    .usage('[options] [crawl] <key>')
    .description("one item's changes, oldest first")
    .addOption(limitOption())
    .addHelpText('after', examples('history s7', "history shop 'product https://shop.example/item/7 #0'"))
    .action(action(history));

  program
    .command('pages [crawl]')
    .description('the record of each page')
    .addOption(matchOption())
    .option('--step <name>', 'only the pages of this step')
    .option('--label <label>', 'only the links with this label')
    .option('--verdict <verdict>', 'only fetched, failed, gone, robots, scope, depth, trap or dropped')
    .addOption(sinceOption('pages met'))
    .addOption(untilOption('pages met'))
    .addOption(limitOption())
    .addHelpText('after', examples('pages shop --step product', 'pages --verdict robots --since 2030-01-31'))
    .action(
      action<Omit<Input<'pages'>, 'crawl'>>(async ({ client, out, words, options }) =>
        out.list(
          client.lines('pages', { crawl: await crawlOr(client, words[0]), ...options }),
          {
            VERDICT: ({ verdict }) => verdict,
            STATUS: ({ status }) => status,
            STEP: ({ step, label }) => (label ? `${step} (${label})` : step),
            DEPTH: ({ depth }) => depth,
            ITEMS: ({ items }) => items,
            WHEN: ({ at }) => at && localTime(at),
            URL: ({ url }) => url,
          },
          'There is no such page.',
        ),
      ),
    );

  program
    .command('show [crawl] [url]')
    .usage('[options] [crawl] <url>')
    .description('one stored page: its record, its items and its archived response')
    .option('--body', 'print the body alone; text comes as UTF-8')
    .addOption(sinceOption('responses'))
    .addOption(untilOption('responses'))
    .addHelpText(
      'after',
      examples('show https://shop.example/item/7', 'show shop /item/7 --until 7d --body > last-week.html'),
    )
    .action(action(show));

  program
    .command('links [crawl] [url]')
    .description('the links from a page, then those to it')
    .addOption(new Option('--all', 'every link of the crawl').conflicts(['from', 'to']))
    .addOption(new Option('--from', 'only the links from the page').conflicts('to'))
    .option('--to', 'only the links to the page')
    .addOption(limitOption())
    .addHelpText('after', examples('links https://shop.example/item/7', 'links shop --all --json > links.jsonl'))
    .action(action(links));

  program
    .command('prune [crawl]')
    .description('delete the downloaded files whose items have been removed')
    .addHelpText('after', examples('prune shop'))
    .action(
      action(async ({ client, out, words }) =>
        out.list(
          client.lines('prune', { crawl: await crawlOr(client, words[0]) }),
          { RESULT: ({ reason }) => (reason === null ? 'deleted' : `kept: ${reason}`), FILE: ({ file }) => file },
          'No removed item has left a file.',
        ),
      ),
    );

  program
    .command('dump [crawl]')
    .description('write the archive to one WARC file')
    .requiredOption('--warc <file>', 'gzipped per record unless it ends in .warc; - for stdout')
    .addOption(sinceOption('responses'))
    .addOption(untilOption('responses'))
    .addHelpText('after', examples('dump shop --warc shop.warc.gz --since 2030-01-01'))
    .action(action(dump));
}
