// The rules that make requests: `follow`, `next` and `download`.
import type { JsonValue } from '../../../src/model/json.js';
import type {
  DeclaredDownload,
  DeclaredField,
  DeclaredLinks,
  DeclaredNext,
} from '../../../src/spider/declared/schema.js';
import { fillAll, fillUrl, textOf, unfilledIn, type Source } from '../../../src/spider/declared/template.js';
import { jsonText } from '../../../src/spider/json-text.js';
import { unknownName } from '../../../src/spider/mistake.js';
import type { NextOptions, Page, PageLink } from '../../../src/spider/page.js';
import { resolveOptions, readDownloadOptions, readNextOptions } from '../../../src/spider/request-options.js';
import { largestImages } from '../../page/images.js';
import { isSelection, targetsOf } from '../../page/selection.js';
import { readDate } from '../../page/values.js';
import { readEarliest } from '../listing.js';
import { LivePage } from '../page.js';
import { asField, compileField, compileFields } from './field.js';
import { listOf, type Place } from './place.js';
import {
  captures,
  compileEach,
  compileRegex,
  compileSelector,
  hasSelector,
  spread,
  type Match,
  type Scope,
} from './select.js';
import { compileVersion } from './version.js';

type Rule = (page: Page) => void;
type Found = { readonly value: JsonValue; readonly anchor: string };
type Request = { readonly links: readonly PageLink[]; readonly options: object };

const hasPlaceholder = (written: unknown): boolean => jsonText(written).includes('${');

/** Options that hold a placeholder are checked when they are filled. */
export function checkRequestOptions(
  options: object,
  place: Place,
  allowed: readonly Source[],
  read: (given: unknown) => Parameters<typeof resolveOptions>[0] = readNextOptions,
): void {
  place.template(options, allowed);
  const { step } = options as { step?: string };
  if (step !== undefined && !place.stepNames.has(step))
    throw place.at('step').mistake(unknownName('step', step, [...place.stepNames]));
  const fixed = Object.entries(options).filter(([, value]) => !hasPlaceholder(value));
  place.run(() => resolveOptions(read(Object.fromEntries(fixed))));
}

/** An API may say "no more" with `false` or with empty text. */
const saysNoMore = (value: JsonValue): boolean => value === null || value === '' || value === false;

function foundIn(match: Match, attr: string | undefined): Found[] {
  const [target] = isSelection(match) ? targetsOf(match) : [];
  const value = !isSelection(match) ? match : attr === undefined ? target?.href : match.attr(attr);
  return value === undefined || saysNoMore(value) ? [] : [{ value, anchor: target?.anchor ?? '' }];
}

function compileRequests(
  { auto, ...rule }: DeclaredLinks & Pick<DeclaredNext, 'auto'>,
  place: Place,
  { read, largest, isNext }: { read?: typeof readDownloadOptions; largest?: boolean; isNext?: boolean } = {},
): (page: Page) => Request[] {
  const { css, xpath, path, each, url, attr, regex: pattern, data, version, ...options } = rule;
  if (auto && (hasSelector(rule) || (each ?? attr) !== undefined))
    throw place.at('auto').mistake('auto finds the link by itself, so give no css, xpath, path, each or attr');
  const selects =
    auto ||
    hasSelector(rule) ||
    attr !== undefined ||
    pattern !== undefined ||
    (each !== undefined && url === undefined);
  if (!selects && url === undefined) throw place.mistake('say which links, with css, xpath, path or url');
  const allowed: Source[] = selects ? ['data', 'value'] : ['data'];
  checkRequestOptions(options, place, allowed, read);
  place.at('url').template(url, allowed);
  const scopesOf = compileEach(each, place.at('each'));
  const find =
    hasSelector(rule) || each !== undefined
      ? compileSelector({ css, xpath, path }, place, 'fail')
      : ({ page }: Scope) => [auto ? (page.nextPage() ?? null) : page.text];
  const regex = pattern === undefined ? undefined : compileRegex(pattern, place.at('regex'), 'g');
  const readData = data && compileFields(data, place.at('data'), each !== undefined);
  const readVersion = version === undefined ? undefined : compileVersion(version, place, allowed, each !== undefined);
  const optionsVary = hasPlaceholder([options, version ?? null]);

  function findValues(scope: Scope): Found[] {
    const matches = find(scope);
    if (largest && isSelection(matches)) return largestImages(matches).map((value) => ({ value, anchor: '' }));
    const found =
      isSelection(matches) && attr === undefined
        ? targetsOf(matches).map(({ href, anchor }) => ({ value: href, anchor }))
        : spread(matches).flatMap((match) => foundIn(match, attr));
    if (!regex) return found;
    return found.flatMap(({ value, anchor }) =>
      [...captures(regex, textOf(value))].map((part) => ({ value: part, anchor })),
    );
  }

  function requestsIn(scope: Scope, scopes: readonly Scope[]): Request[] {
    const found = selects ? findValues(scope) : [{ value: null, anchor: '' }];
    if (found.length === 0) {
      const loses = each !== undefined && data !== undefined && !isNext;
      if (loses)
        LivePage.partsOf(scope.page).effects.note(
          `${place.name}: a match of each has no link, so its data went nowhere`,
        );
      return [];
    }
    const { params, data: own } = scope.page;
    const handedOn = readData?.(scope, { scopes });
    // A rule's own `data` is in reach too, so that a URL can be built from several values of a row.
    const known = { params, data: { ...own, ...handedOn } };
    const unfilled = unfilledIn([url, options], known);
    if (unfilled !== undefined) {
      // A listing's last page has no cursor. Anywhere else a request is missed.
      const remark = `${place.name}: ${unfilled} has no value, so no request is made`;
      if (!isNext) LivePage.partsOf(scope.page).effects.note(remark, remark);
      return [];
    }
    const cursors = isNext && !selects ? Object.values(handedOn ?? {}) : [];
    if (cursors.length > 0 && cursors.every(saysNoMore)) return [];
    const linkOf = ({ value, anchor }: Found): PageLink => ({
      href: url === undefined ? textOf(value) : fillUrl(url, { ...known, value }),
      anchor,
    });
    const requestFor = (group: Found[]): Request => {
      const values = { ...known, value: group[0]!.value };
      const own = { data: handedOn, version: readVersion?.(scope, scopes, values) };
      return { links: group.map(linkOf), options: { ...(fillAll(options, values) as object), ...own } };
    };
    // Options are checked for each request, so links that can share theirs do.
    return place.run(() => (optionsVary ? found.map((one) => requestFor([one])) : [requestFor(found)]));
  }

  return (page) => {
    const scopes = scopesOf(page);
    const requests = scopes.flatMap((scope) => requestsIn(scope, scopes));
    LivePage.partsOf(page).effects.rule(place.name, requests.length > 0);
    return requests;
  };
}

export function compileFollow(rule: DeclaredLinks, place: Place): Rule {
  const requestsOf = compileRequests(rule, place);
  return (page) => {
    for (const { links, options } of requestsOf(page)) place.run(() => page.follow(links, options));
  };
}

export function compileDownload({ types, largest, ...rule }: DeclaredDownload, place: Place): Rule {
  if (
    largest &&
    ((rule.css ?? rule.xpath ?? rule.each) === undefined || (rule.attr ?? rule.regex ?? rule.path) !== undefined)
  )
    throw place.at('largest').mistake('largest needs css or xpath that matches pictures, and no attr, regex or path');
  const requestsOf = compileRequests({ ...rule, ...(types && { types: listOf(types) }) }, place, {
    read: readDownloadOptions,
    largest,
  });
  return (page) => {
    for (const { links, options } of requestsOf(page)) {
      const { data, ...asked } = options as { data?: unknown };
      place.run(() => page.download(links, asked));
    }
  };
}

function compileTimes(written: string | DeclaredField | undefined, place: Place): (page: Page) => number[] {
  if (written === undefined) return () => [];
  const read = compileField({ ...asField(written), type: 'date', many: true }, place, false);
  return (page) => {
    const readings = ((read({ page }) ?? []) as (string | null)[]).map((date) => readDate(date ?? ''));
    return readings.flatMap((reading) => ('time' in reading ? [reading.time] : []));
  };
}

export function compileNext(written: DeclaredNext, place: Place): Rule {
  const { dates, newest, oldest, overlap, earliest, fullEvery, ahead, ...rule } = written;
  const paging = Object.fromEntries(
    Object.entries({ overlap, earliest, fullEvery, ahead }).filter(([, value]) => value !== undefined),
  );
  checkRequestOptions(paging, place, []);
  if (earliest !== undefined && !hasPlaceholder(earliest)) place.run(() => readEarliest(earliest));
  if (dates !== undefined && (newest ?? oldest) !== undefined)
    throw place.mistake('give dates, or newest and oldest, not both');
  if (dates === undefined && (newest === undefined) !== (oldest === undefined))
    throw place.mistake('newest and oldest go together');
  if ((dates ?? oldest) === undefined && (overlap ?? earliest) !== undefined)
    throw place.mistake('overlap and earliest need dates');

  const requestsOf = compileRequests(rule, place, { isNext: true });
  const newestTimes = compileTimes(dates ?? newest, place.at(dates === undefined ? 'newest' : 'dates'));
  const oldestTimes = compileTimes(oldest, place.at('oldest'));
  const extreme = (times: number[], pick: (a: number, b: number) => number): Date | undefined =>
    times.length === 0 ? undefined : new Date(times.reduce((a, b) => pick(a, b)));

  return (page) => {
    const times = newestTimes(page);
    // The last entry, not the least: an old one pinned to the top of the page must not end the listing.
    const last = dates === undefined ? oldestTimes(page) : times.slice(-1);
    const listing = { newest: extreme(times, Math.max), oldest: extreme(last, Math.min) };
    const requests = requestsOf(page);
    place.run(() => {
      const shared = { ...(fillAll(paging, page) as NextOptions), ...listing };
      // The last page has no link, but its dates still count.
      if (requests.length === 0) page.next(undefined, shared);
      for (const { links, options } of requests) page.next(links, { ...options, ...shared });
    });
  };
}
