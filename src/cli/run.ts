import fs from 'node:fs';
import type { Command } from 'commander';
import { hasScheme, parseStartUrl } from '../bundle/start-url.js';
import { UsageError } from '../model/errors.js';
import { runOnce } from './once.js';
import { withCrawlOptions, type CrawlOptions } from './options.js';

const SPIDER_FILE = /\.([cm]?[jt]sx?|ya?ml|json)$/i;

const HELP = `
Examples:
  crawld run https://example.com/ -o pages.jsonl
  crawld run https://example.com/docs/ -s 'include=/docs/*' -p markdown=true
  crawld run --urls list.csv -s maxDepth=0
  crawld run shop.yaml -o items.csv --changes changes.jsonl -s delay=1s
  crawld run members.ts --param-env password=SHOP_PASSWORD

Exit codes:
  0  the round is complete      3  it ended with failures, or is held
  1  it could not go on         4  it was stopped; the same command resumes
  2  wrong usage, setting or spider`;

function namesSpider(target: string): boolean {
  if (hasScheme(target)) return false;
  if (SPIDER_FILE.test(target)) return true;
  if (!fs.existsSync(target) || fs.statSync(target).isDirectory()) return false;
  throw new UsageError(
    `${target} is no spider: those end in .ts, .js, .yaml or .json. If it lists URLs, give it as --urls ${target}.`,
  );
}

export function register(program: Command): void {
  const command = program
    .command('run')
    .summary('resume the open round, or run the next one, then exit')
    .description(
      'Resume the open round of a crawl, or run the next one, then exit. With URLs and no spider, it lists the pages of their sites.',
    )
    .usage('SPIDER | URL... [options]')
    .argument('[SPIDER|URL...]', "a spider's file, or start URLs; URLs after a spider replace its own")
    .addHelpText('after', HELP);
  withCrawlOptions(command).action(async (targets: string[], options: CrawlOptions) => {
    const [file, second] = targets.filter(namesSpider);
    if (second !== undefined) throw new UsageError(`A crawl has one spider, and both ${file} and ${second} are given.`);
    if (targets.length === 0 && options.urls === undefined) {
      throw new UsageError('Give a spider, a URL or --urls FILE, as in: crawld run https://example.com/');
    }
    const urls = targets.filter((target) => target !== file).map(parseStartUrl);
    process.exitCode = await runOnce({ spider: file === undefined ? { builtin: 'site' } : { file }, urls }, options);
  });
}
