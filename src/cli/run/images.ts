import type { Command } from 'commander';
import { parseStartUrl } from '../../bundle/start-url.js';
import { messageOf, UsageError } from '../../model/errors.js';
import { count, hostPattern, listOf, size, text, type SettingType } from '../../model/setting-types.js';
import { hostOf } from '../../model/url-parts.js';
import { repeated } from '../assignments.js';
import { runOnce } from './startup.js';
import { withCrawlOptions, type CrawlOptions } from '../options.js';

interface ImageOptions extends CrawlOptions {
  readonly dir: string;
  readonly depth?: string;
  readonly domains?: string[];
  readonly types?: string;
  readonly minSize?: string;
  readonly largest?: boolean;
}

const EXAMPLES = `
Examples:
  crawld images https://example.com/gallery --dir pictures --depth 1
  crawld images https://example.com/ --dir pictures --domains example.com,example.org --types jpeg,png --min-size 20KB`;

function parsed<Value>(option: string, type: SettingType<Value>, given: string): Value {
  try {
    return type.parse(given);
  } catch (error) {
    throw new UsageError(`${option}: ${messageOf(error)}.`);
  }
}

/** Each domain with its subdomains, and the start URLs' own hosts with and without `www.`. */
export function hostsFor(domains: readonly string[], startUrls: readonly string[]): string[] {
  const ofDomains = domains.flatMap((domain) => {
    const name = domain.replace(/^\*\./, '');
    return name === '*'
      ? [name]
      : [/:(\d+|\*)$/.test(name) ? name : `${name}:*`, ...(isAddress(name) ? [] : [`*.${name}`])];
  });
  const ofStart = startUrls.map(hostOf).flatMap((host) => {
    return isAddress(host) ? [host] : [host, host.startsWith('www.') ? host.slice(4) : `www.${host}`];
  });
  return [...new Set([...ofDomains, ...ofStart])];
}

const isAddress = (host: string): boolean => /^(\[|[\d.]+(:|$))/.test(host);

async function saveImages(targets: string[], options: ImageOptions): Promise<number> {
  const { dir, depth, types, minSize } = options;
  if (targets.length === 0 && options.urls === undefined) {
    throw new UsageError('Give a URL or --urls FILE, as in: crawld images https://example.com/ --dir pictures');
  }
  const urls = targets.map(parseStartUrl);
  const set = [`downloads=${parsed('--dir', text, dir)}`];
  const param = [];
  let listFile = options.urls;
  if (depth !== undefined) set.push(`maxDepth=${parsed('--depth', count(0), depth)}`);
  if (types !== undefined) param.push(`types=${parsed('--types', listOf(text), types).join(',')}`);
  if (minSize !== undefined) param.push(`minSize=${parsed('--min-size', size, minSize)}B`);
  if (options.largest) param.push('largest=true');
  if (options.domains) {
    const domains = parsed('--domains', listOf(hostPattern), options.domains.join(','));
    // `hosts` must name the list's hosts too, and the list may be a pipe that can be read only once.
    if (listFile !== undefined) {
      const { readUrlList } = await import('../../bundle/url-list.js');
      for await (const listed of readUrlList(listFile)) for (const url of listed) urls.push(url);
      listFile = undefined;
    }
    set.push(`hosts=${hostsFor(domains, urls).join(',')}`);
  }
  const mapped = { urls: listFile, set: [...(options.set ?? []), ...set], param: [...(options.param ?? []), ...param] };
  return runOnce({ spider: { builtin: 'images' }, urls }, { ...options, ...mapped });
}

export function register(program: Command): void {
  const command = program
    .command('images')
    .summary("save a site's images")
    .description("Save a site's images, and write one item for each. It resumes and exits as `run` does.")
    .usage('URL... --dir DIR [options]')
    .argument('[URL...]', 'start URLs')
    .requiredOption('--dir <DIR>', 'the folder to save them in')
    .option('--depth <N>', 'how many links deep to go (default: no limit)')
    .option('--domains <A,B>', 'also follow links to these domains and their subdomains', repeated)
    .option('--types <A,B>', 'only these types, such as png,jpeg')
    .option('--min-size <SIZE>', 'leave out smaller images, such as 20KB')
    .option('--largest', 'of a picture in several sizes, save only the largest')
    .addHelpText('after', EXAMPLES);
  withCrawlOptions(command).action(async (targets: string[], options: ImageOptions) => {
    process.exitCode = await saveImages(targets, options);
  });
}
