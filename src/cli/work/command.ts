import type { Command } from 'commander';
import { withProcessOptions } from '../options.js';
import type { WorkOptions } from './work.js';

const HELP = `
A worker takes the settings concurrency, threads, threadIdle, threadMemory and lease. All others come with each job.
It has no state: --state only names a folder for its copies of spiders, in place of the temporary one.
SIGINT and SIGTERM let its open requests finish. A kill loses nothing either.

Examples:
  crawld work --cluster postgres://crawld@db.example/crawld
  crawld work --cluster postgres://crawld@db.example/crawld --threads 4 -s concurrency=256`;

export function register(program: Command): void {
  const command = program
    .command('work')
    .summary('fetch pages and run steps for a cluster')
    .description('Join a cluster, and fetch pages and run steps for it until stopped.')
    .requiredOption('--cluster <POSTGRES_URL>', "the cluster's database")
    .option('--threads <N>', 'the most worker threads (default: one for each core)')
    .addHelpText('after', HELP);
  withProcessOptions(command, 'a setting of this process').action(async (options: WorkOptions) => {
    const { workUntilStopped } = await import('./work.js');
    await workUntilStopped(options);
  });
}
