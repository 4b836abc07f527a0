import type { Command } from 'commander';
import { UsageError } from '../../model/errors.js';
import { stateFolderOf, withProcessOptions } from '../options.js';
import type { ServeOptions } from './serve.js';

const HELP = `
Options beat the config file. --reload or SIGHUP has the file read again; SIGINT and SIGTERM stop cleanly.

Examples:
  crawld serve
  crawld serve --config /etc/crawld/crawld.yaml --check
  crawld serve --listen 127.0.0.1:8470 --metrics 127.0.0.1:9470 -s delay=1s
  crawld serve --cluster postgres://crawld@db.example/crawld`;

export function register(program: Command): void {
  const command = program
    .command('serve')
    .summary('run many crawls, on schedules, until stopped')
    .description(
      'Run many crawls on one pool until stopped. Add them with `crawlctl add`, or declare them in a config file.',
    )
    .option('--config <FILE>', 'a YAML or JSON file of options, defaults and crawls')
    .option('--check', 'check the config file and its spiders, then exit')
    .option('--reload', 'have the daemon at --state read its config file again, wait for the result, then exit')
    .option('--listen <HOST:PORT>', 'also serve the API and the console over TCP, to users with tokens')
    .option('--tls-cert <FILE>', 'the PEM certificate for --listen')
    .option('--tls-key <FILE>', 'its key')
    .option('--cluster <POSTGRES_URL>', 'keep the state in PostgreSQL, and have `crawld work` fetch')
    .addHelpText('after', HELP);
  withProcessOptions(command, 'a default for all crawls').action(async (options: ServeOptions & { reload?: true }) => {
    if (options.reload) {
      if (options.config !== undefined || options.check)
        throw new UsageError('--reload takes only --state. The daemon reads the config file that it was started with.');
      return (await import('../../control/reload.js')).askToReload(stateFolderOf(options.state));
    }
    const { serve } = await import('./serve.js');
    await serve(options);
  });
}
