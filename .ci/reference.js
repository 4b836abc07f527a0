// `npm run reference` writes the files that come from the code. A test holds them current.
import fs from 'node:fs';
import path from 'node:path';
import { crawldProgram } from '#src/cli/crawld-program.js';
import { buildProgram } from '#src/cli/ctl/program.js';
import { LIMITS } from '#src/model/limits.js';
import { SETTINGS } from '#src/model/settings.js';
import { formatDuration, formatSize } from '#src/model/units.js';
import { openApiText } from '#src/protocol/openapi.js';
import { jsonSchema } from '#src/spider/declared/schema.js';
import { METRICS } from '#src/telemetry/metric-table.js';
import { publicApiReport } from './public-api.js';

const code = (text) => `\`${text}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (heads, rows) => [heads, heads.map(() => '---'), ...rows].map(row).join('\n');
const doc = (title, ...parts) => `<!-- Written by \`npm run reference\`. -->\n# ${[title, ...parts].join('\n\n')}\n`;

function settingsDoc() {
  const rows = Object.entries(SETTINGS).map(([name, { type, initial, shownDefault, help, ...traits }]) => {
    const marks = `${traits.process ? ' ¹' : ''}${traits.privileged ? ' ²' : ''}`;
    return [code(name) + marks, type.name, shownDefault ?? (initial ? code(initial) : 'none'), help];
  });
  return doc(
    'Settings',
    "Give them as `-s KEY=VALUE`, in a spider's `settings`, or in the config file. The last `-s` wins, and beats the spider's own.\n" +
      'Durations and sizes carry a unit (`250ms`, `15d`, `10MB`), and `0` needs none. Lists take commas on the command line.\n' +
      'Where crawls share a host, the strictest politeness wins.',
    table(['key', 'takes', 'default', 'meaning'], rows),
    "¹ It belongs to the process, so a spider can't set it. ² Only a local user or an admin may set it.",
  );
}

function limitsDoc() {
  const number = (value) => value.toLocaleString('en-US');
  const shown = {
    bytes: formatSize,
    ms: formatDuration,
    count: number,
    characters: (value) => `${number(value)} characters`,
  };
  const fromSettings = [
    'maxBody',
    'maxDownload',
    'timeout',
    'stepTimeout',
    'threadMemory',
    'redirects',
    'maxBacklog',
  ].map((name) => [`[${code(name)}](settings.md)`, SETTINGS[name].initial, SETTINGS[name].help]);
  const fixed = Object.entries(LIMITS).map(([name, { value, unit, help }]) => [code(name), shown[unit](value), help]);
  return doc(
    'Limits',
    'The linked ones are settings. The rest are fixed.',
    table(['name', 'limit', 'of what, and what happens past it'], [...fromSettings, ...fixed]),
  );
}

function metricsDoc() {
  const rows = Object.entries(METRICS).map(([name, { type, labels, help }]) => [
    code(name),
    type,
    labels.map(code).join(', '),
    help,
  ]);
  return doc(
    'Metrics',
    "`--metrics HOST:PORT` serves these at `/metrics`, with the process's and Node's usual ones.\n" +
      '[Operations](monitoring.md#prometheus-and-grafana) has the dashboard and the alerts.',
    table(['name', 'type', 'labels', 'meaning'], rows),
  );
}

function commandSections(command, prefix) {
  const help = command.createHelp();
  const name = [...prefix, command.name()];
  const options = command.options
    .filter(({ hidden }) => !hidden)
    .map((option) => [code(option.flags), help.optionDescription(option)]);
  const usage = command.usage().replace('[options]', '').replace('[command]', '').trim();
  const own = [
    `${prefix.length > 0 ? '###' : '##'} ${code(`${name.join(' ')} ${usage}`.trim())}`,
    command
      .description()
      .replace(/^./, (first) => first.toUpperCase())
      .replace(/\.?$/, '.'),
    ...(options.length > 0 ? [table(['option', 'meaning'], options)] : []),
  ];
  return [...own, ...command.commands.flatMap((below) => commandSections(below, name))];
}

function commandsDoc() {
  const exitCodes = [
    ['0', 'The round is complete. 404 and 410 count as `gone`, not as failures. For `serve` and `work`: a clean stop.'],
    ['1', 'It could not go on: the state is in use, the disk is full, a login keeps failing.'],
    ['2', 'Wrong usage, setting or spider. Nothing was fetched.'],
    ['3', 'The round ended, but some requests failed or no page could be fetched. Or the crawl is held.'],
    ['4', 'Stopped before the end: by `crawlctl stop`, a signal, or `maxPages`. The same command resumes.'],
  ];
  return doc(
    'Command line',
    '`--help` adds examples to each command. [crawlctl](commands.md) explains how they fit together.',
    table(['exit code of `crawld`', 'meaning'], exitCodes),
    ...[crawldProgram(), buildProgram()].flatMap((program) => commandSections(program, [])),
  );
}

export const REFERENCE = {
  'docs/settings.md': settingsDoc,
  'docs/limits.md': limitsDoc,
  'docs/metrics.md': metricsDoc,
  'docs/command-line.md': commandsDoc,
  'docs/openapi.json': openApiText,
  'spider.schema.json': () => `${JSON.stringify(jsonSchema(), null, 2)}\n`,
  'test/compatibility/public-api.txt': publicApiReport,
};

if (process.argv[1] === import.meta.filename) {
  for (const [file, text] of Object.entries(REFERENCE))
    fs.writeFileSync(path.join(import.meta.dirname, '..', file), text());
}
