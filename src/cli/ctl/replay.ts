import type { Command } from 'commander';
import { ChangeSummary, fieldChanges } from '../../inspect/change-summary.js';
import { exitCodeFor } from '../../model/status.js';
import type { Shape } from '../../protocol/routes.js';
import { escapeLine } from '../../telemetry/escaping.js';
import { paramsFrom, repeated } from '../assignments.js';
import { action, crawlOr, examples, type Invocation } from './command.js';
import { statusLine } from './status-text.js';
import type { Columns } from './table.js';
import { clipped } from './text.js';

type Change = Shape<'Change'>;

const brief = (value: unknown, width: number): string => clipped(JSON.stringify(value) ?? 'nothing', width);

function differenceOf(change: Change): string {
  if (change.change !== 'changed') return brief(change.item ?? change.before, 100);
  return fieldChanges(change)
    .map(({ field, was, now }) => `${field}: ${brief(was, 40)} → ${brief(now, 40)}`)
    .join(', ');
}

export const CHANGE_COLUMNS: Columns<Change> = {
  CHANGE: ({ change }) => change,
  KEY: ({ key }) => key,
  WHAT: differenceOf,
};

async function replay({
  client,
  out,
  words,
  options,
}: Invocation<{ spider?: string; param?: string[]; apply?: true }>): Promise<void> {
  const { readSpider } = await import('./upload.js');
  const spider = options.spider === undefined ? undefined : await readSpider(options.spider);
  const input = { spider, params: options.param && paramsFrom(options.param), crawl: await crawlOr(client, words[0]) };
  const status = options.apply && (await client.one('applyReplay', input));
  const changes = status ? client.lines('changes', { crawl: input.crawl }) : client.lines('replay', input);

  const summary = new ChangeSummary();
  async function* tallied(): AsyncGenerator<Change> {
    for await (const change of changes) {
      summary.add(change);
      yield change;
    }
  }
  await out.list(tallied(), CHANGE_COLUMNS, 'No item changes.');

  const closing = status ? statusLine(status) : 'Nothing was stored. --apply commits this as a new round.';
  const lines = [...summary.lines(), ...(client.remark ? [client.remark] : []), closing].map(escapeLine);
  if (out.json) out.remark(lines.join('\n'));
  else await out.lines(['', ...lines]);
  if (status && status.state !== 'idle') process.exitCode = exitCodeFor(status);
}

export function registerReplay(program: Command): void {
  program
    .command('replay [crawl]')
    .description('run a spider over the archive, with no network, and list what would change')
    .option('--spider <file>', "the edited spider (default: the crawl's own)")
    .option('-p, --param <key=value>', 'a changed param; repeatable', repeated)
    .option('--apply', 'keep the spider, and commit the changes and removals as a new round')
    .addHelpText('after', examples('replay --spider shop.ts', 'replay shop --spider shop.ts --apply'))
    .action(action(replay));
}
