// Repairs a `next`: finds the link from each page of a listing to the one that followed it before.
import type { Agreement } from '../../../src/model/repair.js';
import type { DeclaredNext } from '../../../src/spider/declared/schema.js';
import { rankSelectors, type Example } from '../selectors.js';
import { foundOf, NO_AGREEMENT } from './agreement.js';
import { addressOf, allTargets, type Target, targetsBy, waysToLead } from './link-targets.js';
import type { EarlierLinks } from './links.js';
import type { OpenPage } from './pages.js';
import { isByPosition, lineOf } from './places.js';
import { optionsOf } from './reading.js';
import { broken, UNKNOWN, type Verdict } from './verdict.js';

/** Where a page should lead. With no `url` it was the last, or the last that the crawl read. */
interface Turn {
  readonly page: OpenPage;
  readonly url?: string;
  /** The pager has a new form of address. */
  readonly isNew?: boolean;
}

const MOST_CANDIDATES = 6;
const NEXT = /next|older|more|forward/i;

function detectedOn(page: OpenPage): string[] {
  const url = page.live.nextPage();
  return url === undefined ? [] : [addressOf(url, page) ?? url];
}

/** An address of a new form is believed if it holds the number of the page that is due. */
function turnOf(page: OpenPage, had: ReadonlySet<string>, standing: readonly Target[]): Turn {
  const url = [...had].find((one) => standing.some((target) => target.url === one));
  if (url !== undefined || had.size === 0) return { page, url };
  const [detected] = detectedOn(page);
  const due = String((page.sampled.listing?.page ?? 1) + 1);
  const isDue =
    detected !== undefined &&
    detected
      .replace(/^\w+:\/\/[^/]+/, '')
      .split(/\D+/)
      .includes(due);
  return isDue ? { page, url: detected, isNew: true } : { page, url: [...had][0] };
}

function judge(
  turns: readonly Turn[],
  urlsOn: (page: OpenPage) => string[],
  known: ReadonlySet<string>,
): { agreement: Agreement; isRight: boolean } {
  const agreement = { ...NO_AGREEMENT };
  let isRight = true;
  const visited = new Set([...known, ...turns.flatMap(({ page, url }) => [page.sampled.url, url ?? []].flat())]);
  for (const { page, url, isNew } of turns) {
    const found = [...new Set(urlsOn(page))];
    const [only] = found;
    if (url !== undefined) {
      agreement.known++;
      agreement[found.includes(url) ? (isNew ? 'reformatted' : 'same') : only === undefined ? 'missing' : 'changed']++;
      // A listing may have become shorter.
      isRight &&= only === undefined ? detectedOn(page).length === 0 : found.length === 1 && only === url;
    } else if (only !== undefined) {
      agreement.added++;
      isRight &&=
        found.length === 1 &&
        (detectedOn(page).includes(only) || (!visited.has(only) && detectedOn(page).length === 0));
    }
  }
  return { agreement, isRight: isRight && foundOf(agreement) > agreement.known / 2 };
}

/** A page number leads to the next page only by chance of position, and so does "last" on the page before the last. */
function rankOf({ node, area }: Target): number {
  const text = area.page.document.textOf(node).trim();
  const names = lineOf(node)
    .slice(0, 2)
    .flatMap((one) => ['rel', 'class', 'aria-label', 'title'].map((name) => one.attribute(name)));
  if (NEXT.test([text, ...names].join(' '))) return node.name === 'link' ? 2 : 3;
  return /^\D{0,6}\d+$/.test(text) ? 0 : 1;
}

function examplesOf(turns: readonly Turn[], all: readonly Target[], rank: number): Example[] {
  return turns.flatMap(({ page, url }) => {
    const leading = url === undefined ? detectedOn(page) : [url];
    const targets = all.filter((target) => target.area.page === page && leading.includes(target.url));
    const wanted = url === undefined ? [] : targets.filter((target) => rankOf(target) === rank).slice(0, 1);
    if (url !== undefined && wanted.length === 0) return [];
    return {
      document: page.document,
      wanted: wanted.map(({ node }) => node),
      optional: targets.map(({ node }) => node),
    };
  });
}

export function repairPager(rule: DeclaredNext, { own, known }: EarlierLinks): Verdict<DeclaredNext> {
  const areas = [...own.keys()].map((page) => ({ page }));
  const urlsBy = (one: DeclaredNext) => (page: OpenPage) =>
    one.auto ? detectedOn(page) : targetsBy(one, [{ page }]).map(({ url }) => url);
  const { auto, ...selecting } = rule;
  const turnsAmong = (all: readonly Target[]): Turn[] =>
    [...own].map(([page, had]) =>
      turnOf(
        page,
        had,
        all.filter(({ area }) => area.page === page),
      ),
    );
  const old = judge(turnsAmong(allTargets(optionsOf(selecting), areas)), urlsBy(rule), known);
  if (old.agreement.known === 0) return UNKNOWN;
  if (old.isRight || foundOf(old.agreement) === old.agreement.known)
    return { status: 'works', agreement: old.agreement };

  let isStanding = false;
  for (const way of waysToLead(selecting, areas)) {
    const all = allTargets(way, areas);
    const turns = turnsAmong(all);
    const selectorsOf = (rank: number): DeclaredNext[] => {
      const examples = examplesOf(turns, all, rank);
      const shown = examples.filter(({ wanted }) => wanted.length > 0).length;
      isStanding ||= shown > 0;
      if (shown < (rank === 0 ? 2 : 1)) return [];
      // A position that fits a few pages fails where the pager has more numbers or fewer.
      const ranked = rankSelectors(examples, 'all', { alternatives: false }).filter(
        ({ selector }) => !isByPosition(selector.css),
      );
      return ranked.slice(0, MOST_CANDIDATES).map(({ selector }) => ({ ...selector, ...way }));
    };
    const automatic: DeclaredNext[] = (way.attr ?? way.url ?? way.regex) === undefined ? [{ auto: true, ...way }] : [];
    for (const candidate of [
      ...selectorsOf(3),
      ...selectorsOf(2),
      ...automatic,
      ...selectorsOf(1),
      ...selectorsOf(0),
    ]) {
      const { agreement, isRight } = judge(turns, urlsBy(candidate), known);
      if (isRight) return { status: 'repaired', rule: candidate, agreement };
    }
  }
  if (!isStanding && old.agreement.missing === 0)
    return { status: 'changed', agreement: old.agreement, note: 'it leads to other pages than before' };
  return broken(
    old.agreement,
    isStanding
      ? 'no selector gives the next page, and only that, on each page'
      : 'the links to the earlier next pages no longer stand in the pages',
  );
}
