// The options that `run`, `images` and `serve` share.
import path from 'node:path';
import { Option, type Command } from 'commander';
import { valueOfFile, valueOfVariable } from '../daemon/config/secret-source.js';
import { UsageError } from '../model/errors.js';
import type { WrittenSettings } from '../model/settings.js';
import { LOG_LEVELS, type LogLevel } from '../telemetry/logs.js';
import { onePageStore, paramsFrom, parseAssignment, repeated, settingsOf, type Assignment } from './assignments.js';
import { LOG_FORMATS, type LogFormat } from './stderr.js';

export interface ProcessOptions {
  readonly state?: string;
  readonly metrics?: string;
  readonly maxTime?: string;
  readonly set?: string[];
  readonly setEnv?: string[];
  readonly setFile?: string[];
  readonly logLevel?: LogLevel;
  readonly logFormat?: LogFormat;
}

export interface ParamOptions {
  readonly param?: string[];
  readonly paramEnv?: string[];
  readonly paramFile?: string[];
}

export interface CrawlOptions extends ProcessOptions, ParamOptions {
  readonly out?: string[];
  readonly snapshot?: string[];
  readonly changes?: string;
  readonly notify?: string[];
  readonly pages?: string;
  readonly name?: string;
  readonly urls?: string;
  readonly fresh?: true;
  readonly summary?: string;
}

export function withProcessOptions(command: Command, settingsHelp: string): Command {
  return command
    .option('-s, --set <KEY=VALUE>', `${settingsHelp} (repeatable; \`crawld settings\` lists them)`, repeated)
    .option('--set-env <KEY=VARIABLE>', 'take a setting from the environment', repeated)
    .option('--set-file <KEY=FILE>', 'take a setting from a file or a systemd credential', repeated)
    .option('--max-time <DURATION>', 'stop a crawl this long after its start; its next start goes on from there')
    .option('--state <DIR>', 'the state folder (default: $CRAWLD_STATE, else ./.crawld)')
    .option('--metrics <HOST:PORT>', 'serve /metrics for Prometheus')
    .addOption(new Option('--log-level <LEVEL>', 'the least that is logged (default: info)').choices(LOG_LEVELS))
    .addOption(new Option('--log-format <FORMAT>', 'default: text on a terminal, else json').choices(LOG_FORMATS));
}

export function withParamOptions(command: Command): Command {
  return command
    .option('-p, --param <KEY=VALUE>', 'a value that the spider reads as `params` (repeatable)', repeated)
    .option('--param-env <KEY[=VARIABLE]>', 'take a secret param from the environment', repeated)
    .option('--param-file <KEY=FILE>', 'take a secret param from a file or a systemd credential', repeated);
}

export function withCrawlOptions(command: Command): Command {
  command
    .option(
      '-o, --out <SINK>',
      '*.jsonl, *.csv, a snapshot (*.parquet, *.sqlite, *.xlsx, *.jsonl.gz, *.csv.gz, s3://BUCKET/KEY), postgres://…?table=T, mysql://…?table=T, or a *.ts or *.js sink module (repeatable; default: JSON lines on stdout)',
      repeated,
    )
    .option(
      '--snapshot <FILE>',
      "a *.csv or *.jsonl file of all current items, replaced at each round's end (repeatable)",
      repeated,
    )
    .option('--changes <FILE>', 'append added, changed and removed items to this file')
    .option(
      '--notify <URL>',
      'tell of changes, holds and failures: a webhook, or smtp://…?to=ADDRESS (repeatable)',
      repeated,
    )
    .option(
      '--pages <URL>',
      'keep every page and link in postgres://…?table=T, mysql://…?table=T or hbase://HOST:PORT?table=T',
      onePageStore,
    )
    .option('--urls <FILE>', "start URLs: one a line, or a CSV's URL column")
    .option('--name <NAME>', "the crawl's name (default: the spider's, else made from the start URLs)")
    .option('--fresh', "first delete this crawl's state, history and archive")
    .option('--summary <FILE>', "on exit, write the crawl's status as JSON");
  return withProcessOptions(withParamOptions(command), "a setting, which beats the spider's own");
}

export function stateFolderOf(given: string | undefined): string {
  if (given === '') throw new UsageError('--state is empty. Name a folder.');
  return path.resolve(given ?? (process.env.CRAWLD_STATE || '.crawld'));
}

function hiddenAssignments(
  option: string,
  fromEnv: readonly string[] = [],
  fromFile: readonly string[] = [],
): Assignment[] {
  return [
    ...fromEnv.map((written): Assignment => {
      const [key, variable] = written.includes('=')
        ? parseAssignment(written, `${option}-env`, 'KEY=VARIABLE')
        : [written, written];
      return [key, valueOfVariable(variable)];
    }),
    ...fromFile.map((written): Assignment => {
      const [key, file] = parseAssignment(written, `${option}-file`, 'KEY=FILE');
      return [key, valueOfFile(file, process.cwd())];
    }),
  ];
}

export function givenSettings({ set = [], setEnv, setFile, maxTime }: ProcessOptions): WrittenSettings {
  return settingsOf([
    ...hiddenAssignments('--set', setEnv, setFile),
    ...set.map((each) => parseAssignment(each, '-s')),
    ...(maxTime === undefined ? [] : [['maxTime', maxTime] as const]),
  ]);
}

/** A param from the environment or a file is a secret, whatever it is called. */
export function givenParams({ param, paramEnv, paramFile }: ParamOptions): {
  params: Record<string, string>;
  secrets: string[];
} {
  const hidden = Object.fromEntries(hiddenAssignments('--param', paramEnv, paramFile));
  return { params: { ...hidden, ...paramsFrom(param) }, secrets: Object.keys(hidden) };
}
