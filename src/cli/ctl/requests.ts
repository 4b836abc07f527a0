// The commands about single requests: what waits, what failed, and why.
import type { Command } from 'commander';
import { UsageError } from '../../model/errors.js';
import type { Shape } from '../../protocol/routes.js';
import { counted } from '../../telemetry/counting.js';
import {
  action,
  crawlOr,
  examples,
  limitOption,
  matchOption,
  splitCrawl,
  wholeNumber,
  type Invocation,
} from './command.js';
import { factLines } from './table.js';
import { localTime } from './text.js';

interface Filter {
  readonly match?: string;
  readonly limit?: number;
}

/** Characters of URLs in one call: well under the limit `requestSize`. */
const CALL_SIZE = 200_000;

async function* inCalls(sources: readonly (AsyncIterable<string[]> | string[][])[]): AsyncGenerator<string[]> {
  let [urls, size] = [[] as string[], 0];
  for (const source of sources) {
    for await (const chunk of source) {
      for (const url of chunk) {
        urls.push(url);
        if ((size += url.length) < CALL_SIZE) continue;
        yield urls;
        [urls, size] = [[], 0];
      }
    }
  }
  if (urls.length > 0) yield urls;
}

async function queueAdd({
  client,
  out,
  words,
  options,
}: Invocation<{ urls?: string; step?: string; priority?: number }>): Promise<void> {
  const { urls: file, ...how } = options;
  const [crawl, given] = await splitCrawl(client.needProcess(), words, file === undefined ? 1 : 0);
  const listed = file === undefined ? [] : (await import('../../bundle/url-list.js')).readUrlList(file);
  let [count, offered] = [0, 0];
  for await (const urls of inCalls([[given], listed])) {
    count += (await client.one('queueAdd', { crawl, urls, ...how })).count;
    offered += urls.length;
  }
  const rest = offered > count ? ` \`crawlctl why URL\` says what became of the other ${offered - count}.` : '';
  await out.object({ count }, () => `Queued ${counted(count, 'request')}.${rest}`);
}

function registerQueue(queue: Command): void {
  queue
    .command('list [crawl]')
    .description('the requests that wait')
    .addOption(matchOption())
    .addOption(limitOption())
    .addHelpText('after', examples("queue list shop --match '*/item/*' --limit 20"))
    .action(
      action<Filter>(async ({ client, out, words, options }) =>
        out.list(
          client.lines('queue', { crawl: await crawlOr(client, words[0]), ...options }),
          {
            STEP: ({ step }) => step,
            DEPTH: ({ depth }) => depth,
            PRIORITY: ({ priority }) => priority,
            'RETRY AT': ({ dueAt }) => dueAt && localTime(dueAt),
            URL: ({ method, url }) => (method === 'GET' ? url : `${method} ${url}`),
          },
          'Nothing waits.',
        ),
      ),
    );

  queue
    .command('add [crawl] [url...]')
    .description('queue URLs; an ended round is reopened')
    .option('--urls <file>', "more URLs: one a line, or a CSV's URL column")
    .option(
      '--step <name>',
      'the step that reads them (default: the one that did before, else by match, else the first)',
    )
    .option('--priority <n>', 'higher goes first', wholeNumber)
    .addHelpText(
      'after',
      examples('queue add https://shop.example/item/7', 'queue add shop --urls new.txt --step product'),
    )
    .action(action(queueAdd));

  queue
    .command('remove [crawl] [url-or-glob...]')
    .description('drop the waiting requests whose URL matches')
    .addHelpText('after', examples("queue remove shop '*/calendar/*'"))
    .action(
      action(async ({ client, out, words }) => {
        const [crawl, globs] = await splitCrawl(client.needProcess(), words, 1);
        let count = 0;
        for (const match of globs) count += (await client.one('queueRemove', { crawl, match })).count;
        await out.object({ count }, () => `Dropped ${counted(count, 'request')}.`);
      }),
    );

  queue
    .command('clear [crawl]')
    .description('drop every waiting request')
    .addHelpText('after', examples('queue clear shop'))
    .action(
      action(async ({ client, out, words }) => {
        const cleared = await client.one('queueClear', { crawl: await crawlOr(client.needProcess(), words[0]) });
        await out.object(cleared, ({ count }) => `Dropped ${counted(count, 'request')}.`);
      }),
    );
}

function whyLines(why: Shape<'Why'>): string[] {
  const { url, attempts, due, dueAt, anchor } = why;
  return factLines({
    URL: url,
    Verdict: why.verdict,
    Reason: why.reason,
    'Ends at': why.finalUrl === url ? null : why.finalUrl,
    Request:
      why.step &&
      `step ${why.step}, depth ${why.depth}${why.verdict === 'removed' ? '' : `, round ${why.round}`}${why.label ? `, label ${why.label}` : ''}`,
    Via: why.via,
    'Link text': anchor || null,
    Attempts: attempts.map(({ at, url: hop, result, ms }) =>
      [localTime(at), hop !== url && hop, result, ms !== undefined && `${Math.round(ms)} ms`]
        .filter(Boolean)
        .join('  '),
    ),
    Due: due && (dueAt ? `${localTime(dueAt)}, ${due}` : due),
    Also: why.others.map(({ step, verdict, reason }) => `step ${step}: ${verdict}, ${reason}`),
  });
}

export function registerRequests(program: Command): void {
  program
    .command('why [crawl] [url]')
    .usage('[options] [crawl] <url>')
    .description('what became of a URL: the rule that decided, the pages that led to it, and each attempt')
    .addHelpText('after', examples('why https://shop.example/item/7', 'why shop /item/7'))
    .action(
      action(async ({ client, out, words }) => {
        const [crawl, [url]] = await splitCrawl(client, words, 1, 1);
        await out.object(await client.one('why', { crawl, url: url! }), whyLines);
      }),
    );

  program
    .command('patterns [crawl]')
    .description("the latest round's URL patterns, the most frequent first, each with the setting that would change it")
    .addOption(matchOption())
    .addOption(limitOption())
    .addHelpText('after', examples('patterns --limit 20', "patterns shop --match '/search*' --json"))
    .action(
      action<Filter>(async ({ client, out, words, options }) =>
        out.list(
          client.lines('patterns', { crawl: await crawlOr(client, words[0]), ...options }),
          {
            FETCHED: ({ fetched }) => fetched,
            QUEUED: ({ queued }) => queued,
            SKIPPED: ({ skipped }) => skipped,
            PATTERN: ({ pattern }) => pattern,
            SETTING: ({ setting }) => setting,
            EXAMPLE: ({ example }) => example,
          },
          'The crawl has met no URL.',
        ),
      ),
    );

  program
    .command('failed [crawl]')
    .description('the requests that failed for good')
    .addOption(matchOption())
    .addOption(limitOption())
    .addHelpText('after', examples('failed', 'failed shop --json | jq -r .url'))
    .action(
      action<Filter>(async ({ client, out, words, options }) =>
        out.list(
          client.lines('failed', { crawl: await crawlOr(client, words[0]), ...options }),
          {
            URL: ({ url }) => url,
            STEP: ({ step }) => step,
            ATTEMPTS: ({ attempts }) => attempts,
            ERROR: ({ error }) => error,
          },
          'Nothing has failed.',
        ),
      ),
    );

  program
    .command('retry [crawl] [url-or-glob]')
    .description('queue failed requests again, all or those that match; an ended round is reopened')
    .addOption(matchOption())
    .addHelpText('after', examples('retry', "retry shop '*/item/*'"))
    .action(
      action<Filter>(async ({ client, out, words, options }) => {
        const [crawl, [glob]] = await splitCrawl(client.needProcess(), words, 0, 1);
        if (glob !== undefined && options.match !== undefined)
          throw new UsageError('Give a glob or --match, not both.');
        const retried = await client.one('retry', { crawl, match: glob ?? options.match });
        await out.object(retried, ({ count }) => `Queued ${counted(count, 'failed request')} again.`);
      }),
    );

  registerQueue(
    program
      .command('queue')
      .description('see and edit what waits: list, add, remove, clear')
      .addHelpText('after', examples('queue list', 'queue add https://shop.example/item/7')),
  );
}
