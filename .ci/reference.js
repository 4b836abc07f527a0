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
const block = (language, ...lines) => ['```' + language, ...lines, '```'].join('\n');

/** Cuts declarations into headed tables. `firsts` maps the name that starts each table to its heading. */
function sections(declared, firsts, heads, cellsOf) {
  const names = Object.keys(declared);
  const starts = Object.keys(firsts).map((name) => names.indexOf(name));
  if (starts[0] !== 0 || starts.some((start, i) => start <= starts[i - 1]))
    throw new Error(`These must be declared in this order, from the very first: ${Object.keys(firsts).join(', ')}.`);
  return Object.values(firsts).flatMap((heading, i) => [
    `## ${heading}`,
    table(
      heads,
      names.slice(starts[i], starts[i + 1]).map((name) => cellsOf(name, declared[name])),
    ),
  ]);
}

function settingsDoc() {
  const firsts = {
    delay: 'Politeness',
    concurrency: 'The process',
    timeout: 'Time-outs, retries and sizes',
    hosts: 'What is crawled',
    refresh: 'Later rounds',
    userAgent: 'Requests',
    render: 'The browser',
    downloads: 'Outputs and the archive',
    failTolerance: 'Failures and the alarm',
  };
  return doc(
    'Settings',
    'Settings change how a crawl behaves. This one asks for a page every two seconds, and leaves two parts of the site alone:',
    block('sh', "crawld run shop.yaml -s delay=2s -s 'exclude=/cart*,/account/*'"),
    "You can also put them in a spider's `settings`, or in [the config file](operations.md#the-config-file). `-s` overrides the\n" +
      "spider's own, and the last `-s` wins. Where crawls share a host, the strictest politeness applies.",
    'Durations and sizes need a unit (`250ms`, `15d`, `10MB`), except for `0`. On the command line, a list is separated by commas.\n' +
      "A setting marked ¹ belongs to the process, so a spider can't set it. Only a local user or an admin may set one marked ².",
    ...sections(SETTINGS, firsts, ['key', 'takes', 'default', 'meaning'], (name, setting) => {
      const { type, initial, shownDefault, help } = setting;
      const marks = `${setting.process ? ' ¹' : ''}${setting.privileged ? ' ²' : ''}`;
      return [code(name) + marks, type.name, shownDefault ?? (initial ? code(initial) : 'none'), help];
    }),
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
  const settable = ['maxBody', 'maxDownload', 'timeout', 'stepTimeout', 'threadMemory', 'redirects', 'maxBacklog'];
  const firsts = {
    headerSize: 'Reading a page',
    inferredListPages: '`new --auto` and the builder',
    linksPerPage: 'Links, traps, refresh and variants',
    itemSize: 'Spiders and items',
    idleConnections: 'Connections, threads and sharing',
    sinkBatch: 'Outputs',
    receivers: 'Notifications',
    browserRequests: 'The browser',
    cookiesPerHost: 'Cookies, robots.txt, queues and hosts',
    crawlName: 'The daemon, the API and the console',
  };
  const heads = ['name', 'limit', 'of what, and what happens past it'];
  return doc(
    'Limits',
    'crawld limits every size, depth and rate, so that no site can exhaust it. For example, the request for a page of over\n' +
      `${SETTINGS.maxBody.initial} fails. That limit is a [setting](settings.md), so you can raise it:`,
    block('sh', 'crawld run shop.yaml -s maxBody=100MB'),
    'The limits in the first table are settings. All the others are fixed.',
    table(
      heads,
      settable.map((name) => [code(name), SETTINGS[name].initial, SETTINGS[name].help]),
    ),
    ...sections(LIMITS, firsts, heads, (name, { value, unit, help }) => [code(name), shown[unit](value), help]),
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
    'With `--metrics HOST:PORT`, crawld serves these metrics for Prometheus, beside the usual ones of the process and of Node:',
    block(
      '',
      '$ curl -s 127.0.0.1:9470/metrics | grep ^crawld_round_changes',
      'crawld_round_changes{crawl="shop",change="added"} 3',
      'crawld_round_changes{crawl="shop",change="changed"} 0',
      'crawld_round_changes{crawl="shop",change="removed"} 0',
    ),
    '[Monitoring](monitoring.md#prometheus-and-grafana) has the dashboard and the alerts. A sink is an [output](outputs.md), and a\n' +
      'receiver is where [notifications](notifications.md) go.',
    table(['name', 'type', 'labels', 'meaning'], rows),
  );
}

/** The lines of the command's `--help` that show it in use. */
function examplesOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text.match(/(?<=^ {2})crawl(?:d|ctl) .*/gm) ?? [];
}

/** A command that takes most options of an earlier one lists only the others. */
const BUILT_ON = { images: 'run', update: 'add' };

function commandSections(command, prefix) {
  const help = command.createHelp();
  const name = [...prefix, command.name()];
  const rowsOf = ({ options }) =>
    options
      .filter(({ hidden }) => !hidden)
      // Markdown would read the text between two stars as emphasis.
      .map((option) => [code(option.flags), help.optionDescription(option).replaceAll('*', '\\*')]);
  const base = command.parent?.commands.find((other) => other.name() === BUILT_ON[command.name()]);
  const inherited = new Set(base && rowsOf(base).map(String));
  const options = rowsOf(command).filter((cells) => !inherited.has(String(cells)));
  const examples = prefix.length > 0 ? examplesOf(command) : [];
  const usage = command.usage().replace('[options]', '').replace('[command]', '').trim();
  const own = [
    `${prefix.length > 0 ? '###' : '##'} ${code(`${name.join(' ')} ${usage}`.trim())}`,
    command
      .description()
      .replace(/^./, (first) => first.toUpperCase())
      .replace(/\.?$/, '.'),
    ...(examples.length > 0 ? [block('sh', ...examples)] : []),
    ...(base ? [`It takes the options of ${code([...prefix, base.name()].join(' '))}, and these:`] : []),
    ...(options.length > 0 ? [table(['option', 'meaning'], options)] : []),
  ];
  return [...own, ...command.commands.flatMap((below) => commandSections(below, name))];
}

function commandsDoc() {
  const exitCodes = [
    ['0', 'The round is complete. 404 and 410 count as `gone`, not as failures. For `serve` and `work`: a clean stop.'],
    ['1', 'crawld could not go on, as when the state is in use, the disk is full or a login keeps failing.'],
    ['2', 'The usage, a setting or the spider is wrong. Nothing was fetched.'],
    ['3', 'The round ended, but some requests failed or no page could be fetched. Or the crawl is held.'],
    ['4', 'The round was stopped early, by `crawlctl stop`, a signal or `maxPages`. The same command resumes it.'],
  ];
  return doc(
    'Command line',
    'This page lists every command and option. `crawld` does the crawling, and [`crawlctl`](commands.md) watches and steers it:',
    block(
      'sh',
      'crawld run shop.yaml -o goods.csv   # run one round, then exit',
      'crawlctl status                     # see how it went',
    ),
    'Some commands [delete or overwrite data](deletion.md#commands-and-settings) without asking. A script can tell how `crawld` ended\n' +
      'from its exit code, and `crawlctl` has [codes of its own](commands.md#arguments-and-output).',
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
