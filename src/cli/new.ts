import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { withSchemaLink } from '../bundle/schema-link.js';
import { starterFor } from '../bundle/starters.js';
import { parseStartUrl } from '../bundle/start-url.js';
import { codeOf, messageOf, OperationError, UsageError } from '../model/errors.js';
import { repeated } from './assignments.js';
import { givenSettings } from './options.js';

interface NewOptions {
  readonly auto?: true;
  readonly single?: true;
  readonly set?: string[];
}

const EXAMPLE_URL = 'https://example.com/';

const existsError = (file: string): UsageError => new UsageError(`${file} exists already. Choose another name.`);

function write(file: string, text: string): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, withSchemaLink(file, text), { flag: 'wx' });
  } catch (error) {
    if (codeOf(error) === 'EEXIST') throw existsError(file);
    throw new OperationError(`Can't write ${file}: ${messageOf(error)}`);
  }
}

async function writeInferred(file: string, url: string | undefined, options: NewOptions): Promise<void> {
  const { name, ext } = path.parse(file);
  const ending = ext.toLowerCase();
  if (url === undefined)
    throw new UsageError(`--auto needs the address of a list, as in: crawld new ${file} URL --auto`);
  if (!/^\.(ya?ml|json)$/.test(ending)) throw new UsageError(`--auto writes YAML or JSON. Name the file ${name}.yaml.`);
  if (fs.existsSync(file)) throw existsError(file);
  const settings = givenSettings(options);
  const { previewLines, propose } = await import('./new-auto.js');
  const proposal = await propose({ name, ending, settings, url: parseStartUrl(url), single: options.single ?? false });
  write(file, proposal.text);
  const again = Object.keys(settings).some((key) => key !== 'render') ? ', with the same -s' : '';
  console.log(previewLines(proposal).join('\n'));
  console.log(`\nWrote ${file}. Check these rows against the site, then${again}:\n  crawld run ${file} -o ${name}.csv`);
}

export function register(program: Command): void {
  program
    .command('new')
    .summary('write a starter spider, or with --auto a whole one')
    .description(
      'Write a starter spider: YAML, unless the name ends in .ts, .js or .json. With --auto, write a whole spider for the list at URL and print its first rows. Exits with 1 if the page fails or shows no list.',
    )
    .argument('<NAME>', 'such as shop, or shop.ts')
    .argument('[URL]', `where it starts (default: ${EXAMPLE_URL})`)
    .option('--auto', 'find the records, their fields, their own pages and the pager')
    .option('--single', 'with --auto: read the page as one record, such as a product or an article')
    .option('-s, --set <KEY=VALUE>', 'with --auto: a setting to fetch with, such as render=true (repeatable)', repeated)
    .action(async (given: string, url: string | undefined, options: NewOptions) => {
      const file = /\.([cm]?[jt]s|ya?ml|json)$/i.test(given) ? given : `${given}.yaml`;
      const { name, ext } = path.parse(file);
      if (!/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u.test(name) || given.includes('://'))
        throw new UsageError('A name is made of letters, digits, dots, dashes and underscores, as in: crawld new shop');
      if (options.auto) return writeInferred(file, url, options);
      if (options.set) throw new UsageError('-s is for --auto. A starter fetches nothing.');
      if (options.single) throw new UsageError('--single is for --auto.');
      write(file, starterFor(ext.toLowerCase(), name, parseStartUrl(url ?? EXAMPLE_URL)));
      console.log(`Wrote ${file}. Edit it, then:\n  crawld try ${file}\n  crawld run ${file} -o ${name}.csv`);
    });
}
