// What crawlctl's commands share: how they are declared, and how they find their crawl.
import { InvalidArgumentError, Option, type Command } from 'commander';
import { OperationError, UsageError } from '../../model/errors.js';
import { Client, type Whereabouts } from './client.js';
import { Printer } from './printer.js';

export interface Invocation<Options> {
  readonly client: Client;
  readonly out: Printer;
  readonly words: readonly string[];
  readonly options: Options;
}

export interface PeriodOptions {
  readonly since?: string;
  readonly until?: string;
}

export const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  crawlctl ${line}`).join('\n')}`;

export function action<Options = object>(
  run: (invocation: Invocation<Options>) => Promise<void>,
): (this: Command) => Promise<void> {
  return async function () {
    const { json = false, ...whereabouts } = this.optsWithGlobals<Whereabouts & { json?: boolean }>();
    const client = new Client(whereabouts);
    try {
      await run({ client, out: new Printer(json), words: this.args, options: this.opts() as Options });
    } finally {
      await client.close();
    }
  };
}

export function wholeNumber(written: string): number {
  if (!/^-?\d{1,15}$/.test(written)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(written);
}

export const limitOption = (): Option => new Option('--limit <n>', 'list at most this many').argParser(wholeNumber);
export const matchOption = (): Option =>
  new Option('--match <glob>', 'only URLs that match; * stands for any characters');
export const sinceOption = (what: string): Option =>
  new Option(
    '--since <time>',
    `only ${what} from then on: a date or time (ISO 8601, UTC by default), or an age such as 2h`,
  );
export const untilOption = (what: string): Option => new Option('--until <time>', `only ${what} up to then`);

/** The named crawl, or the only one. */
export async function crawlOr(client: Client, given: string | undefined): Promise<string> {
  if (given) return given;
  const { crawls, implied } = await client.one('overview', {});
  if (implied !== null && given === undefined) return implied;
  if (crawls.length === 0) throw new OperationError('There is no crawl yet. Add one with `crawlctl add`.');
  throw new UsageError(`Name one of the crawls: ${crawls.join(', ')}.`);
}

/**
 * Tells a crawl's name from the other words, of which the command takes `least` to `most`.
 * A first word that can be no URL, glob, file or assignment counts as a name, so that a mistyped one is reported.
 */
export async function splitCrawl(
  client: Client,
  words: readonly string[],
  least: number,
  most = Infinity,
): Promise<[crawl: string, rest: string[]]> {
  if (words.length < least) throw new UsageError('An argument is missing. Add --help for usage and examples.');
  if (words.length === least) return [await crawlOr(client, undefined), [...words]];
  const { crawls } = await client.one('overview', {});
  let at = words.findIndex((word) => crawls.includes(word));
  if (at < 0 && (words.length > most || !/[./:*=]/.test(words[0]!))) at = 0;
  return at < 0 ? [await crawlOr(client, undefined), [...words]] : [words[at]!, words.toSpliced(at, 1)];
}
