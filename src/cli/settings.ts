import type { Command } from 'commander';
import { settingNamed, SETTINGS } from '../model/settings.js';

function describe(name: string): string {
  const { type, initial, shownDefault, help, process: ofProcess } = settingNamed(name);
  const facts = [
    type.name,
    `default: ${shownDefault ?? (initial || 'none')}`,
    ...(ofProcess ? ['of the process'] : []),
  ];
  const lines = help.match(/\S.{0,95}(?=\s|$)/g) ?? [];
  return [`${name} (${facts.join('; ')})`, ...lines.map((line) => `    ${line}`)].join('\n');
}

export function register(program: Command): void {
  program
    .command('settings')
    .description('explain the settings that -s takes')
    .argument('[KEY...]', 'only these')
    .action((names: string[]) => {
      process.stdout.write(`${(names.length > 0 ? names : Object.keys(SETTINGS)).map(describe).join('\n')}\n`);
    });
}
