// What a person should know of a round, worked out from its status.
import type { CrawlDefinition } from '../model/definition.js';
import type { ReceiverStatus } from '../model/notification.js';
import type { Log } from '../model/observer.js';
import type { SparedBy } from '../model/records.js';
import type { Settings } from '../model/settings.js';
import type { CrawlStatus, RoundCounts } from '../model/status.js';
import { counted, grouped } from './counting.js';

export interface Remark {
  readonly level: 'info' | 'warn';
  readonly text: string;
}

/** The spider, as far as remarks need it. */
type Spider = Pick<CrawlDefinition, 'outline' | 'startList'>;

const MOST_CAUSES = 8;
const MOST_PATTERNS = 3;
const LONG_QUEUE = 20;
const MOST_PAGES_BUILT_BY_SCRIPTS = 0.5;

const SKIP_CAUSES: Readonly<Record<string, string>> = {
  robots: 'by robots.txt',
  scope: 'as out of scope',
  depth: 'as deeper than maxDepth',
  dropped: 'by hand',
};

const SPARED_CAUSES: Readonly<Record<SparedBy, string>> = {
  version: 'for the same version',
  date: 'for the same sitemap date',
  rate: 'for pages that seldom change',
};

const info = (text: string): Remark => ({ level: 'info', text });
const warn = (text: string): Remark => ({ level: 'warn', text });
export const pagesOf = ({ fetched, unchanged }: RoundCounts): number => fetched + unchanged;

function onFailures({ name, counts, findings }: CrawlStatus): Remark[] {
  if (counts.failed === 0) return [];
  const causes = Object.entries(findings.failures).sort(([, a], [, b]) => b.count - a.count);
  const shown = causes.slice(0, MOST_CAUSES);
  const others = counts.failed - shown.reduce((sum, [, { count }]) => sum + count, 0);
  return [
    ...shown.map(([cause, { count, url }]) =>
      warn(`${grouped(count)} failed: ${cause} (${count > 1 ? 'first ' : ''}${url})`),
    ),
    ...(others > 0 ? [warn(`${grouped(others)} failed for other reasons.`)] : []),
    info(`\`crawlctl failed ${name}\` lists the failures.`),
  ];
}

/** A file that grows has only what the round gave, so without this a kept item would look lost. */
function onKept({ name, counts, kept }: CrawlStatus): Remark[] {
  if (!kept) return [];
  const where = `Snapshots, tables and \`crawlctl export ${name}\` have all ${grouped(counts.items + kept)}.`;
  return [info(`${counted(kept, 'item')} that this round didn't see ${kept === 1 ? 'is' : 'are'} kept. ${where}`)];
}

function onSkips({ findings: { skipped, firstSkips } }: CrawlStatus): Remark[] {
  const byRule = Object.keys(skipped).some((kind) => kind.startsWith('trap: '));
  return Object.entries(skipped).flatMap(([kind, count = 0]) => {
    if (count === 0 || (kind === 'trap' && byRule) || kind === 'trap: variants') return [];
    const cause = SKIP_CAUSES[kind] ?? `as a ${kind.replace(/: (.*)/, ' (rule "$1")')}`;
    const first = firstSkips[kind];
    const example = first ? `, ${count > 1 ? 'first ' : ''}${first.url} (${first.reason})` : '.';
    return [info(`${grouped(count)} skipped ${cause}${example}`)];
  });
}

function onVariants({ name, findings: { skipped, variants = {} } }: CrawlStatus): Remark[] {
  const all = skipped['trap: variants'];
  if (!all) return [];
  const most = Object.entries(variants).filter(([pattern]) => pattern.startsWith('/'));
  const shown = most.sort(([, a], [, b]) => b - a).slice(0, MOST_PATTERNS);
  const like = shown.map(([pattern, count]) => `, ${grouped(count)} like ${pattern}`).join('');
  const advice = `-s variants=follow fetches them, and \`crawlctl patterns ${name}\` lists them.`;
  return [info(`${grouped(all)} skipped as variants of known pages${like}. ${advice}`)];
}

/** The patterns that fill the queue of a round that has stopped. `patterns` has the largest first. */
export function remarksOnQueue(
  patterns: readonly { pattern: string; queued: number; setting: string | null }[],
  { variants }: Pick<Settings, 'variants'>,
): Remark[] {
  const all = patterns.reduce((sum, { queued }) => sum + queued, 0);
  const large = patterns.slice(0, MOST_PATTERNS).filter(({ queued }) => queued >= Math.max(LONG_QUEUE, all / 10));
  const remarks = large.map(({ pattern, queued, setting }) => {
    const advice = setting === null ? '' : ` -s '${setting.replaceAll("'", '*')}' leaves it out.`;
    return info(`${Math.round((100 * queued) / all)}% of the queue is like ${pattern}.${advice}`);
  });
  const mayBeVariants = variants === 'follow' && large.some(({ pattern }) => pattern.includes('?'));
  return mayBeVariants
    ? [...remarks, info('-s variants=skip skips URLs that only show known content again.')]
    : remarks;
}

function onBudget({ findings: { overBudget } }: CrawlStatus): Remark[] {
  if (!overBudget) return [];
  const { hosts, first, pages } = overBudget;
  const named = first.join(', ') + (hosts > first.length ? ` and ${grouped(hosts - first.length)} more` : '');
  const spent = `${named} ${hosts === 1 ? 'has' : 'have'} spent the page budget, maxHostPages`;
  return [warn(`${spent}. Not asked for: ${counted(pages, 'page')} and what they lead to. Their rows are kept.`)];
}

function onSpared({ findings: { spared = {} } }: CrawlStatus): Remark[] {
  const causes = Object.entries(spared).map(([by, count]) => `${grouped(count)} ${SPARED_CAUSES[by as SparedBy]}`);
  const all = Object.values(spared).reduce((sum, count) => sum + count, 0);
  return all === 0 ? [] : [info(`${counted(all, 'request')} spared: ${causes.join(', ')}.`)];
}

// A wrong `next` loses all pages but the first, and looks just like a list of one page. So it is still a warning.
const ONE_PAGE = '. That is right only if the list has a single page.';
const isPager = (rule: string): boolean => /^steps\.[^.]+\.next$/.test(rule);

function onSpider({ counts, findings }: CrawlStatus, { outline }: Spider): Remark[] {
  if (pagesOf(counts) === 0) return [];
  const unreached = outline.steps.filter(({ name }) => !findings.steps[name] && name !== outline.sitemapStep);
  const unmatched = Object.entries(findings.rules).filter(([, matched]) => !matched);
  return [
    ...unreached.map(({ name }) => warn(`The step "${name}" was never reached.`)),
    ...unmatched.map(([rule]) => warn(`This rule matched nothing: ${rule}${isPager(rule) ? ONE_PAGE : ''}`)),
  ];
}

function whyNoItem({ counts, findings }: CrawlStatus): string {
  const pages = pagesOf(counts);
  if (pages > 0) {
    const next = '`crawld try SPIDER URL` shows what a step makes of one page';
    return `${counted(pages, 'page')} ${pages === 1 ? 'was' : 'were'} read, but nothing was taken from ${pages === 1 ? 'it' : 'them'}. ${next}`;
  }
  if (counts.failed > 0) return 'no page could be read, as the requests failed';
  if (counts.gone > 0) return 'the server answered 404 or 410. Check the start URL';
  if (findings.skipped.robots) return 'robots.txt forbids the start URLs';
  return counts.skipped > 0 ? 'every request was skipped' : 'there was no start URL';
}

function onScripts({ counts, findings: { scriptOnly } }: CrawlStatus): Remark[] {
  if (scriptOnly === 0) return [];
  const matters = counts.items === 0 || scriptOnly >= counts.fetched * MOST_PAGES_BUILT_BY_SCRIPTS;
  const text = `${counted(scriptOnly, 'page')} had scripts and almost no text or links. If scripts build the site, try -s render=true.`;
  return [matters ? warn(text) : info(text)];
}

export function receiverTrouble({ name, state, pending, error }: ReceiverStatus): string[] {
  if (state === 'gone')
    return [`${name} is notified no more: ${error}. A \`crawlctl notify --test\` that it takes ends that.`];
  if (pending === 0 || error === null) return [];
  return [`${counted(pending, 'notification')} to ${name} ${pending === 1 ? 'is' : 'are'} still to be sent: ${error}.`];
}

/** Remarks on what the spider did not do are made only once the round has had its whole chance. */
export function remarksOn(status: CrawlStatus, spider: Spider): Remark[] {
  const { state, result, counts, findings, sinks } = status;
  const ended = state === 'idle' && result !== 'cancelled';
  const conflict = `${counted(counts.conflicts, 'item')} dropped: a different item had the same key, and the first wins.`;
  return [
    ...onFailures(status),
    ...onKept(status),
    ...onSkips(status),
    ...onVariants(status),
    ...onBudget(status),
    ...onSpared(status),
    ...(counts.conflicts > 0 ? [warn(conflict)] : []),
    ...Object.entries(findings.notes).map(([note, count]) => warn(`${note} (${counted(count, 'time')})`)),
    ...sinks.flatMap(({ name, state, error }) =>
      error === null
        ? []
        : [warn(`${name} is ${state === 'refused' ? 'left as it was' : 'still to be written'}: ${error}`)],
    ),
    ...sinks.flatMap(({ name, warnings = [] }) => warnings.map((warning) => warn(`${name}: ${warning}`))),
    ...sinks
      .filter(({ snapshot }) => snapshot !== undefined && state === 'stopped')
      .map(({ name }) =>
        info(`${name} is written when the round ends. "crawlctl export -o FILE" gives the items so far.`),
      ),
    ...(status.receivers ?? []).flatMap(receiverTrouble).map(warn),
    ...(ended ? onSpider(status, spider) : []),
    ...(ended && counts.items === 0 ? [warn(`There is no item: ${whyNoItem(status)}.`)] : []),
    ...onScripts(status),
  ];
}

/** Logs how a crawl has come to rest, and the remarks on it. */
export function logRest(log: Log, status: CrawlStatus, spider: Spider, onQueue: readonly Remark[] = []): void {
  const { round, state, result, counts, blocked, hold, reason } = status;
  const why = hold?.message ?? reason ?? undefined;
  // As a message of its own too, since many viewers of JSON logs show no other field. The terminal shows it once.
  if (hold) log.error({ round }, hold.message);
  if (state === 'idle') log[result === 'complete' ? 'info' : 'warn']({ round, result, ...counts }, 'round ended');
  else log[blocked || hold ? 'error' : 'info']({ round, reason: why, ...counts }, `round ${state}`);
  for (const { level, text } of [...onQueue, ...remarksOn(status, spider)]) log[level]({ round: status.round }, text);
}
