import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { starterFor } from '../bundle/starters.js';
import { parseStartUrl } from '../bundle/start-url.js';
import { codeOf, messageOf, OperationError, UsageError } from '../model/errors.js';

function write(file: string, text: string): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    if (codeOf(error) === 'EEXIST') throw new UsageError(`${file} exists already. Choose another name.`);
    throw new OperationError(`Can't write ${file}: ${messageOf(error)}`);
  }
}

export function register(program: Command): void {
  program
    .command('new')
    .summary('write a starter spider')
    .description('Write a starter spider: YAML, unless the name ends in .ts, .js or .json.')
    .argument('<NAME>', 'such as shop, or shop.ts')
    .argument('[URL]', 'where it starts', 'https://example.com/')
    .action((given: string, url: string) => {
      const file = /\.([cm]?[jt]s|ya?ml|json)$/i.test(given) ? given : `${given}.yaml`;
      const { name, ext } = path.parse(file);
      if (!/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u.test(name) || given.includes('://'))
        throw new UsageError('A name is made of letters, digits, dots, dashes and underscores, as in: crawld new shop');
      write(file, starterFor(ext.toLowerCase(), name, parseStartUrl(url)));
      console.log(`Wrote ${file}. Edit it, then:\n  crawld try ${file}\n  crawld run ${file} -o ${name}.csv`);
    });
}
