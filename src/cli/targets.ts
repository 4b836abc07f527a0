// Tells a spider's file from start URLs, among the arguments of `crawld run` and `crawlctl add`.
import fs from 'node:fs';
import { hasScheme, parseStartUrl } from '../bundle/start-url.js';
import { UsageError } from '../model/errors.js';

const SPIDER_FILE = /\.([cm]?[jt]sx?|ya?ml|json)$/i;

function namesSpider(target: string): boolean {
  if (hasScheme(target)) return false;
  if (SPIDER_FILE.test(target)) return true;
  if (!fs.existsSync(target) || fs.statSync(target).isDirectory()) return false;
  throw new UsageError(
    `${target} is no spider: those end in .ts, .js, .yaml or .json. If it lists URLs, give it as --urls ${target}.`,
  );
}

export function readTargets(targets: readonly string[]): { file?: string; urls: string[] } {
  const [file, second] = targets.filter(namesSpider);
  if (second !== undefined) throw new UsageError(`A crawl has one spider, and both ${file} and ${second} are given.`);
  return { file, urls: targets.filter((target) => target !== file).map(parseStartUrl) };
}
