import fs from 'node:fs';
import type { Command } from 'commander';
import { hasScheme } from '../bundle/start-url.js';
import { typeOfFile } from '../trial/saved-type.js';
import type { Trial, TrialResult } from '../trial/trial.js';
import { messageOf, UsageError } from '../model/errors.js';
import { type JsonObject, parseExact } from '../model/json.js';
import type { SelectorQuery } from '../model/selected.js';
import { resolveSettings } from '../model/settings.js';
import { isRecord } from '../spider/shapes.js';
import { escapeControls } from '../telemetry/escaping.js';
import { repeated } from './assignments.js';
import { givenParams, givenSettings, withParamOptions, type ParamOptions } from './options.js';

interface TryOptions extends ParamOptions {
  readonly set?: string[];
  readonly step?: string;
  readonly url?: string;
  readonly data?: string;
  readonly css?: string[];
  readonly xpath?: string[];
  readonly json?: true;
}

function pageOf(target: string | undefined, url: string | undefined): Pick<Trial, 'url' | 'html' | 'type'> {
  const isFile =
    target !== undefined &&
    !hasScheme(target) &&
    (fs.existsSync(target) || /^[./]|^[^/]*\.(html?|xml|json)$/i.test(target));
  if (!isFile) {
    if (target !== undefined && url !== undefined)
      throw new UsageError('--url is for a saved page, and a URL is given already.');
    return { url: target ?? url };
  }
  if (!fs.existsSync(target) || fs.statSync(target).isDirectory())
    throw new UsageError(`Can't read ${target}: there is no such file.`);
  return { url, html: fs.readFileSync(target), type: typeOfFile(target) };
}

function dataOf(written: string | undefined): Pick<Trial, 'data' | 'integers'> {
  if (written === undefined) return {};
  try {
    const integers = new Set<string>();
    const data: unknown = parseExact(written, integers);
    if (isRecord(data)) return { data: data as JsonObject, integers: [...integers] };
    throw new Error('it is no object');
  } catch (error) {
    throw new UsageError(`--data takes a JSON object, such as '{"shelf":"A"}': ${messageOf(error)}.`);
  }
}

function section(noun: string, lines: readonly string[]): string[] {
  return ['', `${lines.length} ${noun}${lines.length === 1 ? '' : 's'}`, ...lines.map((line) => `  ${line}`)];
}

function requestLine({ method, url, role, step, body, data, skipped }: TrialResult['requests'][number]): string {
  const to = role === 'download' ? 'download' : `${role === 'next' ? 'next, ' : ''}step ${step}`;
  const details = [body && `body ${body}`, data && `data ${JSON.stringify(data)}`, skipped && `skipped: ${skipped}`];
  return [`${method} ${url}`, to, ...details.filter(Boolean)].join('  ');
}

function linesOf({ url, step, status, type, redirects, items, requests, reports }: TrialResult): string[] {
  return [
    ...redirects.map((from) => `${from}  redirected`),
    `${url}  ${status} ${type}  step ${step}`,
    ...section(
      'item',
      items.map(({ key, item }) => JSON.stringify(item) + (key === null ? '' : `  key ${key}`)),
    ),
    ...section('request', requests.map(requestLine)),
    ...(reports.length > 0
      ? section(
          'report',
          reports.map((report) => JSON.stringify(report)),
        )
      : []),
  ];
}

function remarksOf({ url, step, choice, error, unmatched, notes, logs }: TrialResult): string[] {
  const advice = choice?.candidates.length ? ' Name one with --step.' : '';
  return [
    ...(choice ? [`note: the step is ${step}. ${choice.reason}${advice}`] : []),
    ...logs.map(({ level, message }) => `${level}: ${message}`),
    ...unmatched.map((rule) => `note: ${rule} matched nothing`),
    ...notes.map((note) => `note: ${note}`),
    ...(error === null ? [] : [`crawld: ${url} failed: ${error}`]),
  ];
}

function queriesOf({ css = [], xpath = [] }: TryOptions): SelectorQuery[] {
  return [
    ...css.map((selector) => ({ language: 'css', selector }) as const),
    ...xpath.map((selector) => ({ language: 'xpath', selector }) as const),
  ];
}

async function showMatches(target: string, extra: string | undefined, options: TryOptions): Promise<void> {
  const ofSpider = [extra, options.step, options.data, ...Object.values(givenParams(options).params)];
  if (ofSpider.some((given) => given !== undefined) || /^[^:]*\.(ya?ml|[cm]?[jt]s)$/i.test(target))
    throw new UsageError("A selector takes a page, and no spider, step, data or params: crawld try URL --css 'h1'");
  const page = { ...pageOf(target, options.url), settings: givenSettings(options) };
  if (page.html !== undefined && resolveSettings(page.settings).render === true)
    throw new UsageError('A saved page is read as it is. To render a page, give its URL.');
  const file = page.html === undefined ? undefined : target;
  const { trySelectors } = await import('./try-selectors.js');
  process.exitCode = await trySelectors(queriesOf(options), page, { json: options.json ?? false, file });
}

export function register(program: Command): void {
  const command = program
    .command('try')
    .summary('run a step or a selector on one page, and store nothing')
    .description(
      'Run one step on one page, print its items and requests, and store nothing. A spider with a login logs in first. With --css or --xpath, give only the page, and get the matches. Exits with 3 if the page fails, and with 1 if such a selector matches nothing.',
    )
    .argument('<SPIDER>', "a spider's file; with --css or --xpath, the page")
    .argument('[URL|FILE]', "the page, or a saved copy of it (default: the spider's first start URL)")
    .option(
      '--step <NAME>',
      "default: the first whose `match` fits the URL, else a start URL's own, else the one that fits the page best",
    )
    .option('--url <URL>', "the address of a saved page, for its links (default: the spider's first start URL)")
    .option('--data <JSON>', 'what the step reads as `page.data`')
    .option('--css <SELECTOR>', 'print its matches, with no spider (repeatable)', repeated)
    .option('--xpath <EXPRESSION>', 'the same for XPath (repeatable)', repeated)
    .option('--json', 'print the result as one JSON object')
    .option('-s, --set <KEY=VALUE>', "a setting, which beats the spider's own (repeatable)", repeated);
  withParamOptions(command).action(async (file: string, target: string | undefined, options: TryOptions) => {
    if (options.css ?? options.xpath) return showMatches(file, target, options);
    if (hasScheme(file) || /\.html?$/i.test(file))
      throw new UsageError(`Give a spider before the page, or a selector after it: crawld try ${file} --css 'h1'`);
    const settings = givenSettings(options);
    const asked = {
      ...pageOf(target, options.url),
      ...givenParams(options),
      settings,
      step: options.step,
      ...dataOf(options.data),
    };
    const [{ tryPage }, { withSpider }] = await Promise.all([import('../trial/trial.js'), import('./with-spider.js')]);
    const result = await withSpider(file, settings, (bundle, run) => tryPage({ ...asked, bundle, trusted: true }, run));
    if (options.json) console.log(escapeControls(JSON.stringify(result)));
    else {
      if (result.error === null) console.log(linesOf(result).map(escapeControls).join('\n'));
      for (const remark of remarksOf(result)) console.error(escapeControls(remark));
    }
    if (result.error !== null) process.exitCode = 3;
  });
}
