import type { Command } from 'commander';
import { UsageError } from '../../model/errors.js';
import { runOnce } from './startup.js';
import { withCrawlOptions, type CrawlOptions } from '../options.js';
import { readTargets } from '../targets.js';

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
    const { file, urls } = readTargets(targets);
    if (targets.length === 0 && options.urls === undefined) {
      throw new UsageError('Give a spider, a URL or --urls FILE, as in: crawld run https://example.com/');
    }
    process.exitCode = await runOnce({ spider: file === undefined ? { builtin: 'site' } : { file }, urls }, options);
  });
}
