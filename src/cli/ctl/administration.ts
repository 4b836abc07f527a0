import path from 'node:path';
import { Option, type Command } from 'commander';
import { formatSize } from '../../model/units.js';
import { ROLES, type Role } from '../../protocol/roles.js';
import type { Input } from '../../protocol/routes.js';
import { action, examples, sinceOption, untilOption } from './command.js';
import { localTime } from './text.js';

function registerUser(user: Command): void {
  user
    .command('add <name>')
    .description('add a user and print the token, this once')
    .addOption(new Option('--role <role>', 'what the user may do').choices(ROLES).makeOptionMandatory())
    .addHelpText('after', examples('user add deploy --role operator'))
    .action(
      action<{ role: Role }>(async ({ client, out, words: [name], options: { role } }) => {
        const added = await client.one('addUser', { name: name!, role });
        if (!out.json) out.remark(`Added ${added.name} as ${role}. Keep this token, as it can't be shown again:`);
        await out.object(added, ({ token }) => token);
      }),
    );

  user
    .command('list')
    .description('the users')
    .addHelpText('after', examples('user list'))
    .action(
      action(({ client, out }) =>
        out.list(
          client.lines('users', {}),
          { USER: ({ name }) => name, ROLE: ({ role }) => role, ADDED: ({ createdAt }) => localTime(createdAt) },
          'There is no user yet. Add one with `crawlctl user add NAME --role admin`.',
        ),
      ),
    );

  user
    .command('remove <name>')
    .description('remove a user; the token stops working')
    .addHelpText('after', examples('user remove deploy'))
    .action(
      action(async ({ client, out, words: [name] }) =>
        out.object(await client.one('removeUser', { name: name! }), ({ removed }) => `Removed ${removed}.`),
      ),
    );
}

export function registerAdministration(program: Command): void {
  registerUser(
    program
      .command('user')
      .description('who may use the API over --listen: add, list, remove')
      .addHelpText('after', examples('user add admin --role admin', 'user list')),
  );

  program
    .command('audit [crawl]')
    .description('who changed what, and who was refused')
    .option('--user <name>', 'only this user')
    .addOption(sinceOption('entries'))
    .addOption(untilOption('entries'))
    .addHelpText('after', examples('audit --since 1d', 'audit shop --user deploy'))
    .action(
      action<Input<'audit'>>(({ client, out, words: [crawl], options }) =>
        out.list(
          client.lines('audit', { crawl, ...options }),
          {
            WHEN: ({ at }) => localTime(at),
            USER: ({ user }) => user,
            FROM: ({ address }) => address,
            ACTION: ({ action }) => action,
            CRAWL: ({ crawl }) => crawl,
            OUTCOME: ({ outcome }) => outcome,
            DETAIL: ({ detail }) => detail,
          },
          'The audit log has no such entry.',
        ),
      ),
    );

  program
    .command('nodes')
    .description("the cluster's coordinators and workers; a single machine lists itself")
    .addHelpText('after', examples('nodes'))
    .action(
      action(({ client, out }) =>
        out.list(
          client.lines('nodes', {}),
          {
            ID: ({ id }) => id,
            ROLE: ({ role, leader }) => (leader ? `${role} (leads)` : role),
            ALIVE: ({ alive }) => (alive ? 'yes' : 'no'),
            HOST: ({ host }) => host,
            VERSION: ({ version }) => version,
            SEEN: ({ seenAt }) => seenAt && localTime(seenAt),
          },
          'No crawld is running.',
        ),
      ),
    );

  program
    .command('backup <dir>')
    .description('copy the state to a new folder while crawls go on; to restore, use that folder as --state')
    .addHelpText('after', examples('backup /var/backups/crawld-2030-01-31'))
    .action(
      action(async ({ client, out, words: [folder] }) => {
        const backup = await client.one('backup', { folder: path.resolve(folder!) });
        await out.object(backup, ({ folder, bytes }) => `Copied the state to ${folder} (${formatSize(bytes)}).`);
      }),
    );
}
