import fs from 'node:fs';
import type { Command } from 'commander';
import { storeFolder } from '../daemon/state-folder.js';
import { OperationError } from '../model/errors.js';
import { stateFolderOf } from './options.js';
import { openStderr } from './stderr.js';

interface MigrateOptions {
  readonly state?: string;
  readonly cluster: string;
}

const HELP = `
Stop crawld on this machine and the cluster's coordinators first. Open rounds go on where they were.

Example:
  crawld migrate --state /var/lib/crawld --cluster postgres://crawld@db.example/crawld`;

async function migrateState(options: MigrateOptions): Promise<void> {
  const stateFolder = stateFolderOf(options.state);
  if (!fs.existsSync(storeFolder(stateFolder))) {
    throw new OperationError(`There is no crawld state in ${stateFolder}. Name its folder with --state.`);
  }
  const { migrate } = await import('../cluster/migrate.js');
  const { openLevelStore } = await import('../store/level.js');
  const source = await openLevelStore(storeFolder(stateFolder));
  const { logs } = openStderr({ logFormat: 'text' }, false);
  const { crawls, users, keys } = await migrate(source, options.cluster, logs.process).finally(() => source.close());
  const lines = [
    `Copied ${keys} records. Crawls: ${crawls.join(', ') || 'none'}. Users: ${users.join(', ') || 'none'}.`,
    `Start \`crawld serve --cluster\` with --state ${stateFolder}, where the archives have stayed.`,
    'Do not run these crawls without --cluster any more: both copies would write to the same sinks.',
  ];
  process.stdout.write(`${lines.join('\n')}\n`);
}

export function register(program: Command): void {
  program
    .command('migrate')
    .summary("move this machine's crawls and users into a cluster")
    .description('Copy the crawls, spiders and users of a state folder into a cluster. The folder is left as it is.')
    .option('--state <DIR>', 'the state folder (default: $CRAWLD_STATE, else ./.crawld)')
    .requiredOption('--cluster <POSTGRES_URL>', "the cluster's database")
    .addHelpText('after', HELP)
    .action(migrateState);
}
