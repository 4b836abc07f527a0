import type { Command } from 'commander';
import type { Shape } from '../../protocol/routes.js';
import { escapeLine } from '../../telemetry/escaping.js';
import { action, crawlOr, examples, type Invocation } from './command.js';
import { saveAs } from './data.js';
import { type Columns, tableLines } from './table.js';

type Repair = Shape<'Repair'>;
type Rule = Repair['rules'][number];

const MOST_PROBLEMS = 5;

const foundText = ({ known, same, reformatted }: Rule['agreement']): string => `${same + reformatted} of ${known}`;

function restText({ agreement: { known, same, ...rest } }: Rule): string | null {
  const parts = Object.entries(rest).flatMap(([kind, count]) => (count > 0 ? `${count} ${kind}` : []));
  return parts.join(', ') || null;
}

function selectorText({ selector }: Rule): string | null {
  const options = Object.entries(selector ?? {}).map(([name, value]) =>
    name === 'css' ? String(value) : `${name}: ${String(value)}`,
  );
  return options.join('  ') || null;
}

const COLUMNS: Columns<Rule> = {
  STEP: ({ step }) => step,
  RULE: ({ rule }) => rule,
  STATUS: ({ status }) => status,
  'FOUND AGAIN': ({ agreement }) => (agreement.known > 0 ? foundText(agreement) : null),
  BESIDES: restText,
  'NEW SELECTOR': selectorText,
};

function reportOf({ rules, problems, pages, message }: Repair): string[] {
  const more = problems.length - MOST_PROBLEMS;
  const remarks = [
    ...rules.flatMap(({ step, rule, note }) => (note === null ? [] : `${step}.${rule}: ${note}.`)),
    ...problems.slice(0, MOST_PROBLEMS).map(({ url, error }) => `${url}: ${error}`),
    ...(more > 0 ? [`And ${more} more such pages.`] : []),
    `Read ${pages} ${pages === 1 ? 'page' : 'pages'}. ${message}`,
  ];
  return [...(rules.length > 0 ? [...tableLines(COLUMNS, rules), ''] : []), ...remarks.map(escapeLine)];
}

function nextStepOf({ text, result, file }: Repair, crawl: string, output: string | undefined): string[] {
  if (result === 'none') return [];
  if (text === null) return [`${file} is code, so no file is written. Put the selectors into it, and run it again.`];
  const saved = output === undefined ? 'Save the spider with -o FILE' : `Check ${output}`;
  return [
    `Nothing was applied. ${saved}, then give it to "crawld run", or to "crawlctl update ${crawl} ${output ?? 'FILE'}".`,
  ];
}

async function repair({ client, out, words, options }: Invocation<{ out?: string }>): Promise<void> {
  const crawl = await crawlOr(client, words[0]);
  const found = await client.one('repair', { crawl });
  const output = options.out === '-' ? undefined : options.out;
  if (found.text !== null && output !== undefined) await saveAs(output, [found.text]);
  const report = [...reportOf(found), ...nextStepOf(found, crawl, output)];
  if (found.text !== null && output === undefined && !out.json) {
    await out.data([found.text]);
    out.remark(report.join('\n'));
  } else if (found.result === 'none' && !out.json) out.remark(report.join('\n'));
  else await out.object(found, () => report);
  if (found.result === 'none') process.exitCode = 1;
}

export function registerRepair(program: Command): void {
  program
    .command('repair [crawl]')
    .description("find new selectors for a held crawl's spider; it applies nothing, and exits with 1 if it finds none")
    .option('-o, --out <file>', 'write the new spider there (default: stdout)')
    .addHelpText('after', examples('repair -o fixed.yaml', 'repair shop --json'))
    .action(action(repair));
}
