import type { Command } from 'commander';
import { UsageError } from '../../model/errors.js';
import { exitCodeFor } from '../../model/status.js';
import type { Shape } from '../../protocol/routes.js';
import type { Client } from './client.js';
import { action, crawlOr, examples } from './command.js';
import { statusLine } from './status-text.js';

const VERBS = {
  start: 'resume the open round, or begin the next',
  pause: 'pause; returns when no request is open, and lasts over a restart',
  resume: 'go on after a pause',
  stop: 'stop and leave the round open; this ends `crawld run`',
  cancel: 'give the round up; nothing counts as removed',
  accept: 'release a held crawl, and apply the changes and removals that were kept back',
} as const;

type Verb = keyof typeof VERBS;

interface Selection {
  readonly which: string;
  readonly fits: (status: Shape<'Status'>) => boolean;
}

/** The verbs that take --all, with the crawls that each then acts on. */
const FOR_ALL: Partial<Record<Verb, Selection>> = {
  pause: { which: 'running or scheduled', fits: ({ state, nextRunAt }) => state === 'running' || nextRunAt !== null },
  resume: { which: 'paused', fits: ({ state }) => state === 'paused' },
  stop: {
    which: 'running, paused or scheduled',
    fits: ({ state, nextRunAt }) => state === 'running' || state === 'paused' || nextRunAt !== null,
  },
};

async function crawlsIn(client: Client, { fits }: Selection): Promise<string[]> {
  const { mode, implied } = await client.one('overview', {});
  const { crawls } = await client.one('status', {});
  return crawls.filter((status) => fits(status) && (mode !== 'run' || status.name === implied)).map(({ name }) => name);
}

function registerVerb(program: Command, verb: Verb): void {
  const selection = FOR_ALL[verb];
  const command = program.command(`${verb} [crawl]`).description(VERBS[verb]);
  if (selection) command.option('--all', `every crawl that is ${selection.which}`);
  command.addHelpText('after', examples(verb, `${verb} shop`, ...(selection ? [`${verb} --all`] : []))).action(
    action<{ all?: true }>(async ({ client, out, words: [named], options: { all } }) => {
      if (all && named !== undefined) throw new UsageError('Give a crawl or --all, not both.');
      if (verb !== 'accept') client.needProcess();
      const crawls = all ? await crawlsIn(client, selection!) : [await crawlOr(client, named)];
      if (crawls.length === 0) out.remark(`No crawl is ${selection!.which}.`);
      // Side by side, so that a crawl with a slow request open holds up no other.
      const results = await Promise.allSettled(crawls.map((crawl) => client.one(verb, { crawl })));
      for (const result of results) if (result.status === 'fulfilled') await out.object(result.value, statusLine);
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    }),
  );
}

export function registerSteering(program: Command): void {
  for (const verb of Object.keys(VERBS) as Verb[]) registerVerb(program, verb);

  program
    .command('wait [crawl]')
    .description('wait until the round ends; exits 0 if complete, 3 if partial or held, 4 if stopped or cancelled')
    .addHelpText('after', examples('wait shop && crawlctl export shop > shop.jsonl'))
    .action(
      action(async ({ client, out, words }) => {
        let crawl = words[0];
        const status = await client.persist(
          async () => client.one('wait', { crawl: (crawl = await crawlOr(client, crawl)) }),
          ({ message }) => out.remark(`${message} Waiting for it to come back.`),
        );
        await out.object(status, statusLine);
        process.exitCode = exitCodeFor(status);
      }),
    );
}
