// What each notification says. Its first line is a mail's subject, and has no crawled text in it.
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject, JsonValue } from '../../model/json.js';
import type { NotificationRecord, WatchRule } from '../../model/notification.js';
import { shortened } from '../../model/quote.js';
import type { Hold, RoundCounts, RoundFindings, RoundResult } from '../../model/status.js';
import { counted, grouped, tallied } from '../../telemetry/counting.js';
import { escapeLine } from '../../telemetry/escaping.js';
import type { Change } from '../changes.js';
import type { Address } from './address.js';
import { valueAt } from './watch.js';

/** How text from outside is written for one kind of receiver. */
export interface Style {
  /** A sentence that may quote a site. */
  prose(text: string): string;
  /** A crawled value. */
  value(text: string): string;
  /** The URL of a page that the crawl has read. */
  link(url: string): string;
}

export interface Notification<Type = NotificationRecord['type']> {
  readonly type: Type;
  readonly summary: string;
  readonly details: (style: Style) => string[];
  readonly data: object;
}

const LONGEST_VALUE = 80;
const LONGEST_PROSE = 1500;
const LONGEST_LINK = 300;
const MOST_FIELDS = 3;
const MOST_CAUSES = 3;
const NAMING_FIELDS = ['title', 'name', 'headline'];

const entities = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Chats make mentions and links of bare text too. A space of no width inside each stops that. */
const inert = (text: string): string =>
  entities(escapeLine(text).replaceAll('`', "'")).replace(
    /[@#~](?=\S)|:(?=\/\/|\p{L})|\](?=[([:])|\.(?=\p{L})/gu,
    '$&\u200b',
  );

const percent = (mark: string): string => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;

export const STYLES: Readonly<Record<Address['by'], Style>> = {
  webhook: {
    prose: (text) => inert(shortened(text, LONGEST_PROSE)),
    value: (text) => `\`${inert(text) || ' '}\``,
    link: (url) => entities(url.replace(/[[\]()<>`*|! ]|(?<=\/\/.*\/.*)@/g, percent)),
  },
  mail: {
    prose: (text) => escapeLine(shortened(text, LONGEST_PROSE)),
    value: (text) => `"${escapeLine(text)}"`,
    link: escapeLine,
  },
};

const linkTo = (url: string | undefined, style: Style): string[] =>
  url !== undefined && url.length <= LONGEST_LINK ? [style.link(url)] : [];

const textOf = (value: JsonValue): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** `from` is where a long text begins to matter. */
function shown(value: JsonValue | undefined, style: Style, from = 0): string {
  if (value === undefined || value === null) return 'nothing';
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return style.value((from > 0 ? '…' : '') + shortened(textOf(value).slice(from), LONGEST_VALUE));
}

function difference(was: JsonValue = null, is: JsonValue = null, style: Style): string {
  const [old, now] = [textOf(was), textOf(is)];
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  const from =
    same < LONGEST_VALUE / 2 || Math.max(old.length, now.length) <= LONGEST_VALUE ? 0 : same - LONGEST_VALUE / 4;
  return `${shown(was, style, from)} → ${shown(is, style, from)}`;
}

function reasonOf({ below, above, contains, fell, rose }: WatchRule, style: Style): string {
  const moved = (verb: string, least: WatchRule['fell']): string | false =>
    least !== undefined && (least === true ? verb : `${verb} by ${least} or more`);
  const parts = [
    moved('fell', fell),
    moved('rose', rose),
    above !== undefined && `above ${above}`,
    below !== undefined && `below ${below}`,
    contains !== undefined && `contains ${shown(contains, style)}`,
  ].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join(', ')})` : '';
}

function changedFields(before: JsonObject, item: JsonObject): string[] {
  return Object.keys({ ...item, ...before }).filter((name) => !isDeepStrictEqual(before[name], item[name]));
}

/** One line on a change. `rule` is the one that asked for it, and `url` the item's page. */
export function changeLine(change: Change, rule: WatchRule | undefined, url: string | undefined, style: Style): string {
  const { item, before, key } = change;
  const known = (item ?? before)!;
  const naming = NAMING_FIELDS.find((name) => typeof known[name] === 'string' && known[name] !== '');
  const others =
    item && before ? changedFields(before, item) : Object.keys(known).filter((name) => typeof known[name] === 'number');
  const fields = [...new Set([rule?.field ?? [], others].flat())];
  const facts = fields.slice(0, MOST_FIELDS).map((name) => {
    const values =
      item && before
        ? difference(valueAt(before, name), valueAt(item, name), style)
        : shown(valueAt(known, name), style);
    return `${style.prose(shortened(name, LONGEST_VALUE))} ${values}${name === rule?.field ? reasonOf(rule, style) : ''}`;
  });
  if (item && before && fields.length > MOST_FIELDS)
    facts.push(`and ${counted(fields.length - MOST_FIELDS, 'more field')}`);
  const verb = { added: 'Added', changed: 'Changed', removed: 'Removed' }[change.change];
  const head = `• ${verb} ${shown(naming === undefined ? key : known[naming], style)}`;
  return [facts.length > 0 ? `${head}: ${facts.join(', ')}` : head, ...linkTo(url, style)].join(' ');
}

/** Changes that are told together. `lines` are in the receiver's style, and may be fewer than the changes. */
export interface ChangeBatch {
  readonly round: number;
  readonly counts: Record<Change['change'], number>;
  readonly lines: string[];
  readonly changes: Change[];
}

export function itemsChanged(crawl: string, { round, counts, lines, changes }: ChangeBatch): Notification {
  const all = counts.added + counts.changed + counts.removed;
  const [first, ...rest] = Object.entries(counts).filter(([, count]) => count > 0);
  const told = [`${counted(first![1], 'item')} ${first![0]}`, ...tallied(Object.fromEntries(rest))];
  return {
    type: 'items.changed',
    summary: `${crawl}: ${told.join(', ')} in round ${round}`,
    details: () => (all > lines.length ? [...lines, `… and ${grouped(all - lines.length)} more`] : lines),
    data: { crawl, round, changes },
  };
}

export function roundHeld(crawl: string, round: number, hold: Hold): Notification<'round.held'> {
  const { kind, step, field, message, effect, firstBad } = hold;
  return {
    type: 'round.held',
    summary: `${crawl}: round ${round} is held`,
    details: (style) => [style.prose(message), ...linkTo(firstBad.url, style)],
    data: { crawl, round, hold: { kind, step, field, message, effect, url: firstBad.url } },
  };
}

export interface RoundEnd {
  readonly round: number;
  /** `null` for a round that has stopped, and can't go on. */
  readonly result: RoundResult | null;
  readonly counts: RoundCounts;
  readonly failures: RoundFindings['failures'];
}

function countsLine({ fetched, unchanged, failed, items, added, changed, removed }: RoundCounts): string {
  const pages = [counted(fetched + unchanged, 'page'), ...tallied({ failed })].join(', ');
  return `${pages}. ${[counted(items, 'item'), ...tallied({ added, changed, removed })].join(', ')}.`;
}

export function roundEnded(crawl: string, { round, result, counts }: RoundEnd): Notification<'round.ended'> {
  const verdict = result === 'complete' ? 'is complete' : result === 'partial' ? 'ended partial' : 'was cancelled';
  return {
    type: 'round.ended',
    summary: `${crawl}: round ${round} ${verdict}`,
    details: () => [countsLine(counts)],
    data: { crawl, round, result, counts },
  };
}

export function roundFailed(
  crawl: string,
  { round, result, counts, failures }: RoundEnd,
  reason: string,
): Notification<'round.failed'> {
  const causes = Object.entries(failures)
    .map(([cause, { count, url }]) => ({ cause, count, url }))
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_CAUSES);
  return {
    type: 'round.failed',
    summary: `${crawl}: round ${round} failed`,
    details: (style) => [
      style.prose(reason),
      ...causes.map(({ cause, count, url }) =>
        [`• ${grouped(count)} × ${style.prose(cause)}`, ...linkTo(url, style)].join(' '),
      ),
      countsLine(counts),
    ],
    data: { crawl, round, result, reason, counts, causes },
  };
}

export const crawlCrashed = (crawl: string, error: string, reopens: boolean): Notification => ({
  type: 'crawl.crashed',
  summary: `${crawl} crashed`,
  details: (style) => [
    style.prose(error),
    reopens ? 'crawld keeps trying to go on with it.' : 'Run it again to go on.',
  ],
  data: { crawl, error },
});

export const testNotification = (crawl: string): Notification => ({
  type: 'test',
  summary: `${crawl}: this is a test`,
  details: () => ['Notifications of this crawl arrive here.'],
  data: { crawl },
});

/** A webhook's JSON, or a mail's text. */
export function bodyOf({ type, summary, details, data }: Notification, by: Address['by'], at: number): string {
  const lines = details(STYLES[by]);
  if (by === 'mail') return [summary, '', ...lines, ''].join('\n');
  return JSON.stringify({ type, timestamp: new Date(at).toISOString(), text: [summary, ...lines].join('\n'), data });
}
