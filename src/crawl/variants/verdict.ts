// Whether a URL is fetched now, fetched last or skipped, given what its site's patterns have given.
// A verdict changes nothing, so it can be asked for again: at a round's end each skip is judged anew.
import { LIMITS } from '../../model/limits.js';
import { originOf } from '../../model/url-parts.js';
import type { Memory } from './memory.js';
import type { Part, Shape, Sign, Site, Yield } from './site.js';

const SAMPLES = LIMITS.variantSamples.value;
/** A pattern that gave something new at its nth URL gets this many times n more. */
const PATIENCE = 2;
/** So many pages with content of their own are no accident, as the first "no results" is. */
const REAL_CONTENT = 3;
const SAMPLES_AFTER_CONTENT = 100;
/** A part that has had fewer may make another kind of page. */
const SAMPLES_OF_A_PART = 2;
/** Enough for the links of a page that has `noindex` and `nofollow`. */
const SAMPLES_AT_A_DEAD_END = 2;
/** There, a part that has had so many copies and nothing else speaks for its URLs' other parts too. */
const HOPELESS = 24;
/** So many values of a filter on such pages are still tried. */
const VALUES_AT_A_DEAD_END = 12;
/** Of a skipped pattern one URL in so many is still fetched, and half as many after each that gives nothing. */
const SPOT_CHECKS = 8;
/** With fewer copies for each link text, a new text is nothing unusual. */
const COPIES_A_LABEL = 4;

const SIGNS: Readonly<Record<Sign, string>> = {
  text: 'the same text as another page',
  listing: 'only text that other pages have',
  noindex: 'noindex',
  canonical: 'a canonical link to another URL',
  nofollow: 'nofollow on the link',
  nothing: 'no item',
  gone: 'not found',
};

export interface Subject {
  readonly id: string;
  readonly url: string;
  readonly shape: Shape;
  readonly anchor: string | undefined;
  /** The page that links it is a copy. */
  readonly fromCopy: boolean;
  /** It has `noindex` and `nofollow`. */
  readonly fromDeadEnd: boolean;
}

export type Verdict =
  { readonly kind: 'fetch' | 'defer' } | { readonly kind: 'skip'; readonly reason: string; readonly pattern?: string };

type Facts = Pick<Memory, 'has'>;

const copiesInARow = ({ fetched, newAt }: Yield): number => fetched - newAt;

/** How many copies it has given beyond those that it takes to be skipped. */
function excessOf(given: Yield, { fromDeadEnd }: Subject): number {
  const samples = fromDeadEnd && given.newAt === 0 ? SAMPLES_AT_A_DEAD_END : SAMPLES;
  const least = given.content >= REAL_CONTENT ? SAMPLES_AFTER_CONTENT : samples;
  return copiesInARow(given) - least - PATIENCE * given.newAt;
}

/** The part says which content the page has, as an id does. */
function identifies(site: Site, part: Part): boolean {
  const { content = 0, fetched = 0 } = site.yields.get(part.pattern) ?? {};
  // A filter's first pages may show entries before their list's own pager does.
  const isOption = (site.parameters.get(part.parameter)?.pages ?? 0) >= 2;
  return isOption ? content * 2 > fetched : content >= REAL_CONTENT || content * SAMPLES > fetched;
}

/** The part chooses among the known content, as a filter does. */
function selects(site: Site, part: Part): boolean {
  const { selected = 0, tried = 0 } = site.parameters.get(part.parameter) ?? {};
  return selected * 4 > tried;
}

/** Each page is first linked once, so only lists are the first to link two pages on average. */
export function isOfLists(site: Site, part: Part): boolean {
  const { pages = 0, entries = 0 } = site.parameters.get(part.parameter) ?? {};
  return pages > 0 && entries >= pages * 2;
}

/** For each part, what names its value on this very page: `color=red` of `category=7`, whatever the sort order. */
export function valuesOf(site: Site, { base, parts }: Shape): string[] {
  const identity = parts.flatMap((part) => (identifies(site, part) ? part.pair : [])).sort();
  return parts.map(({ pair }) => `${base} ${identity.join('&')} ${pair}`);
}

export const siteWideValueOf = ({ parameter, pair }: Part): string => `${parameter} ${pair}`;

export const labelOf = ({ pattern }: Shape, url: string, anchor = ''): string => `${originOf(url)}${pattern} ${anchor}`;

/** Where the links to the copies all said "Reviews (0)", one that says "Reviews (3)" may lead to more. */
function hasNewLabel(facts: Facts, { url, shape, anchor }: Subject, { labels, fetched, content }: Yield): boolean {
  const areAlike = labels !== undefined && labels * COPIES_A_LABEL <= fetched - content;
  return areAlike && !facts.has('label', labelOf(shape, url, anchor));
}

function isUntriedFilter(site: Site, facts: Facts, part: Part): boolean {
  const { tried = 0, led = 0 } = site.parameters.get(part.parameter) ?? {};
  const isWorthIt = selects(site, part) && tried < VALUES_AT_A_DEAD_END * (1 + led);
  return isWorthIt && !facts.has('tried', siteWideValueOf(part));
}

/** It may be the only way to some page, whatever its pattern has given. */
function isNeeded(site: Site, facts: Facts, subject: Subject): boolean {
  const { url, shape, fromCopy, fromDeadEnd } = subject;
  if (facts.has('wanted', url) || facts.has('pager', url)) return true;
  const own = site.yields.get(shape.pattern);
  if (facts.has('listed', url) && (!own || own.views * 2 <= own.fetched)) return true;
  if (own && own.alone * 2 > own.fetched && !fromDeadEnd) return true;
  if (own && !fromCopy && hasNewLabel(facts, subject, own)) return true;
  const isFilter =
    facts.has('filter', url) || (facts.has('option', url) && shape.parts.some((part) => isOfLists(site, part)));
  if (isFilter && (!own || own.echoes < own.fetched)) return true;
  if (fromDeadEnd && !own?.content) return shape.parts.some((part) => isUntriedFilter(site, facts, part));
  const leads = ({ parameter }: Part): boolean => (site.parameters.get(parameter)?.led ?? 0) >= 2;
  if (shape.parts.some(leads) && facts.has('narrows', url)) return true;
  const values = valuesOf(site, shape);
  return shape.parts.some(
    (part, i) => (identifies(site, part) || selects(site, part)) && !facts.has('tried', values[i]),
  );
}

/** The pattern, or else the part, that has stopped giving anything new. */
function findExhausted(site: Site, subject: Subject): [string, Yield] | undefined {
  const { shape, fromCopy, fromDeadEnd } = subject;
  const own = site.yields.get(shape.pattern);
  if (own && excessOf(own, subject) >= 0) return [shape.pattern, own];
  // Parameters combine into more patterns than could ever be sampled.
  if (own?.newAt || (!fromCopy && (own?.fetched ?? 0) < SAMPLES_OF_A_PART)) return undefined;
  for (const { pattern } of fromDeadEnd ? shape.parts : []) {
    const given = site.yields.get(pattern);
    if (given?.newAt === 0 && given.fetched >= HOPELESS) return [pattern, given];
  }
  let found: [string, Yield] | undefined;
  for (const { pattern } of shape.parts) {
    const given = site.yields.get(pattern);
    if (!given || given.fetched < (fromDeadEnd ? 1 : SAMPLES_OF_A_PART)) return undefined;
    if (excessOf(given, subject) >= (found ? excessOf(found[1], subject) : 0)) found = [pattern, given];
  }
  return found;
}

/** It goes by the id, so that the same URLs are chosen whenever they are asked about. */
const isSpotCheck = (subject: Subject, given: Yield): boolean =>
  !subject.fromDeadEnd &&
  Buffer.from(subject.id, 'base64url').readUInt32BE() < 2 ** (32 - excessOf(given, subject)) / SPOT_CHECKS;

function isSuspect(site: Site, facts: Facts, { url, shape, fromCopy }: Subject): boolean {
  if (facts.has('pager', url)) return false;
  const own = site.yields.get(shape.pattern);
  if (own) return own.fetched > own.content * 2;
  return fromCopy || facts.has('nofollow', url) || shape.parts.some(({ pattern }) => site.yields.get(pattern)?.signs);
}

export function decide(site: Site, facts: Facts, subject: Subject): Verdict {
  const [pattern, given] = findExhausted(site, subject) ?? [];
  if (!given || isSpotCheck(subject, given) || isNeeded(site, facts, subject))
    return { kind: isSuspect(site, facts, subject) ? 'defer' : 'fetch' };
  const signs = (given.signs ?? []).map((sign) => SIGNS[sign]).join(', ');
  const sample = `the last ${copiesInARow(given)} URLs like ${pattern} gave nothing new and led to nothing new`;
  return {
    kind: 'skip',
    pattern,
    reason: `${sample} (${signs}), such as ${given.example}; variants=follow fetches it`,
  };
}
