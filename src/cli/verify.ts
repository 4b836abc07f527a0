import fs from 'node:fs';
import type { Command } from 'commander';
import { clusterMark, storeFolder } from '../daemon/state-folder.js';
import { OperationError } from '../model/errors.js';
import { WAY_OUT } from '../store/leveldb/errors.js';
import { counted } from '../telemetry/counting.js';
import { escapeLines } from '../telemetry/escaping.js';
import { stateFolderOf } from './options.js';

const HELP = `
It changes nothing and takes no lock, so it also works on a backup, on a full disk and beside a running crawld.
Exit code: 0 if the state is sound, 1 if it is damaged.

Example:
  crawld verify --state /var/lib/crawld`;

const ARCHIVE_WAY_OUT =
  "Restore each such file from a backup, or delete it. The items stay, but its pages can't be shown or replayed until they are archived again.";

const section = (title: string, damage: readonly string[], wayOut: string): string[] =>
  damage.length === 0 ? [] : [title, ...damage.map((line) => `  ${line}`), wayOut];

async function verify(options: { readonly state?: string }): Promise<void> {
  const stateFolder = stateFolderOf(options.state);
  if (!fs.statSync(storeFolder(stateFolder), { throwIfNoEntry: false })) {
    throw new OperationError(`There is no crawld state in ${stateFolder}. Name its folder with --state.`);
  }
  const { verifyState } = await import('../daemon/admin/verify.js');
  const { store, archive } = await verifyState(stateFolder);
  const findings = [
    ...section(`The store in ${storeFolder(stateFolder)} is damaged:`, store.damage, WAY_OUT),
    ...section('The archive is damaged:', archive.damage, ARCHIVE_WAY_OUT),
  ];
  if (findings.length > 0) throw new OperationError(findings.join('\n'));
  const read = `the store's log, ${counted(store.tables, 'table')} and ${counted(archive.files, 'archive file')}`;
  console.log(escapeLines(`The state in ${stateFolder} is sound. Read: ${read}.`));
  if (fs.existsSync(clusterMark(stateFolder))) console.log("The cluster's store is in PostgreSQL, and was not read.");
}

export function register(program: Command): void {
  program
    .command('verify')
    .summary('check a state folder for damage')
    .description('Read the whole store and archive of a state folder, and name what is damaged.')
    .option('--state <DIR>', 'the state folder (default: $CRAWLD_STATE, else ./.crawld)')
    .addHelpText('after', HELP)
    .action(verify);
}
