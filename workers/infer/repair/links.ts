// Repairs a `follow` or a `download`: finds the links to the pages that it led to before.
import type { TreeNode } from '../../page/tree/node.js';
import { bestOf, groupBy } from '../counting.js';
import { type Example, rankSelectors, type Selector } from '../selectors.js';
import { allTargets, type Area, type LinkRule, type Target, targetsBy, waysToLead } from './link-targets.js';
import { agreementOfLists, type Listed, whyNotTheList } from './lists.js';
import type { OpenPage } from './pages.js';
import {
  isAdvert,
  isByPosition,
  isInFrame,
  isInHeading,
  kindOf,
  likeThose,
  lineOf,
  pathOf,
  type Spot,
} from './places.js';
import { broken, UNKNOWN, type Verdict } from './verdict.js';

export interface EarlierLinks {
  /** What each page was the first to link to. */
  readonly own: ReadonlyMap<OpenPage, ReadonlySet<string>>;
  /** All that the rule may have given, on any page. */
  readonly known: ReadonlySet<string>;
}

/** How far above a link its card may begin. */
const CARD_DEPTH = 4;
const MOST_KINDS = 3;
const MOST_CANDIDATES = 8;

const spotOf = ({ node, area: { page, scope } }: Target): Spot => ({ node, document: page.document, scope });
const nameOf = ({ area, url }: Target): string => `${area.page.sampled.id} ${url}`;
const namesOf = (targets: readonly Target[]): Set<string> => new Set(targets.map(nameOf));

/** A test of whether an address has the form of the known ones: as many parts, and those that they all share. */
function likeAddresses(known: ReadonlySet<string>): (url: string) => boolean {
  const partsOf = (url: string): string[] => url.split(/[/?&=]/);
  const forms = [...groupBy([...known].map(partsOf), ({ length }) => length).values()].map((group) =>
    group[0]!.map((part, i) =>
      i < 3 || (group.length > 2 && !/\d/.test(part) && group.every((other) => other[i] === part)) ? part : undefined,
    ),
  );
  return (url) => {
    const parts = partsOf(url);
    return forms.some(
      (form) => form.length === parts.length && form.every((part, i) => part === undefined || part === parts[i]),
    );
  };
}

/** Tells a link to a new entry from one that the rule never gave. A link that all pages have is not new. */
function likeLinks(
  found: readonly Target[],
  all: readonly Target[],
  { known }: EarlierLinks,
): (target: Target) => boolean {
  const [isAlike, hasForm] = [likeThose(found.map(spotOf)), likeAddresses(known)];
  const pages = new Set(all.map(({ area }) => area.page)).size;
  const byUrl = groupBy(all, ({ url }) => url);
  const isEverywhere = (url: string): boolean =>
    pages > 2 &&
    new Set(
      byUrl
        .get(url)
        ?.filter((one) => isAlike(spotOf(one)))
        .map(({ area }) => area.page),
    ).size === pages;
  const holding = groupBy(
    found.flatMap(({ node, url }) => lineOf(node).map((above) => ({ above, url }))),
    ({ above }) => above,
  );
  const isList = (node: TreeNode): boolean =>
    holding.get(node)?.some(({ url }, _, [first]) => url !== first!.url) ?? false;
  const isPaid = ({ node, area }: Target): boolean =>
    isAdvert(
      lineOf(node)
        .slice(0, CARD_DEPTH)
        .findLast((above) => !isList(above)) ?? node,
      area.page,
    );
  const hadAdverts = found.some(isPaid);
  return (target) =>
    known.has(target.url) ||
    (hasForm(target.url) && isAlike(spotOf(target)) && !isEverywhere(target.url) && (hadAdverts || !isPaid(target)));
}

function listsOf(targets: readonly Target[], { own, known }: EarlierLinks): Listed[] {
  const byPage = groupBy(targets, ({ area }) => area.page);
  return [...own].map(([page, had]) => {
    const found = byPage.get(page) ?? [];
    const urls = [...new Set(found.map(({ url }) => url))];
    return {
      had: had.size,
      known: new Set(urls.filter((url) => known.has(url))),
      added: urls.filter((url) => !known.has(url)).length,
      inFrame: found.every(({ node }) => isInFrame(node)),
    };
  });
}

/** The links that a rule must give. An entry that has left the list may still stand in a side column. */
function neededAmong(all: readonly Target[], { own, known }: EarlierLinks): Target[] {
  const owned = all.filter(({ area, url }) => own.get(area.page)!.has(url));
  const standing = owned.length > 0 ? owned : all.filter(({ url }) => known.has(url));
  const inContent = standing.filter(({ node }) => !isInFrame(node));
  return namesOf(inContent).size >= namesOf(standing).size / 2 ? inContent : standing;
}

/** Every entry has a title, but not every one a picture or a "more" link. */
const areTitles = (links: readonly Target[]): boolean => links.every(({ node }) => isInHeading(node));

/** A card may link to its page from a picture, a title and a button. Each kind is an answer, with others for what it lacks. */
function choicesAmong(needed: readonly Target[], known: readonly Target[]): Target[][] {
  const kinds = groupBy(known, ({ node, area }) => kindOf(node, area.scope));
  const paths = groupBy(known, ({ node, area }) => pathOf(node, area.scope));
  const groups = [...kinds.values(), ...paths.values()];
  const names = namesOf(needed);
  const gainOf = (group: readonly Target[], chosen: readonly Target[]): number => {
    const taken = namesOf(chosen);
    return [...namesOf(group)].filter((name) => names.has(name) && !taken.has(name)).length;
  };
  const firsts = groups
    .map((group) => ({ group, gain: gainOf(group, []) }))
    .sort((a, b) => b.gain - a.gain || Number(areTitles(b.group)) - Number(areTitles(a.group)));
  return firsts
    .filter(({ gain }) => gain === firsts[0]!.gain)
    .slice(0, MOST_KINDS)
    .map(({ group }) => {
      const chosen = [...group];
      for (let i = 1; i < MOST_KINDS; i++) {
        const taken = namesOf(chosen);
        chosen.push(
          ...bestOf(groups, (other) => gainOf(other, chosen))!.filter(
            (one) => names.has(nameOf(one)) && !taken.has(nameOf(one)),
          ),
        );
      }
      return chosen;
    });
}

function examplesOf(wanted: readonly Target[], allowed: readonly Target[], areas: readonly Area[]): Example[] {
  const [wantedIn, allowedIn] = [wanted, allowed].map((targets) => groupBy(targets, ({ area }) => area));
  return areas.map((area) => ({
    document: area.page.document,
    scope: area.scope,
    wanted: [...new Set(wantedIn!.get(area)?.map(({ node }) => node))],
    optional: allowedIn!.get(area)?.map(({ node }) => node),
  }));
}

function whyWrong(
  found: readonly Target[],
  needed: readonly Target[],
  all: readonly Target[],
  earlier: EarlierLinks,
): string | undefined {
  const names = namesOf(found);
  const missed = needed.find((one) => !names.has(nameOf(one)));
  const isLink = likeLinks(
    found.filter(({ url }) => earlier.known.has(url)),
    all,
    earlier,
  );
  const passing = namesOf(found.filter(isLink));
  const stranger = found.find((one) => !passing.has(nameOf(one)));
  return (
    whyNotTheList(listsOf(found, earlier)) ??
    (missed && `the best selector misses the link to ${missed.url}`) ??
    (stranger && `the best selector also gives ${stranger.url}, which is unlike the earlier links`)
  );
}

/** First those that match one kind of link only, as a whole card's links may include others on another page. */
function* selectorsFor(
  needed: readonly Target[],
  all: readonly Target[],
  areas: readonly Area[],
  earlier: EarlierLinks,
): Generator<Selector> {
  const choices = choicesAmong(
    needed,
    all.filter(({ url }) => earlier.known.has(url)),
  );
  for (const isStrict of [true, false]) {
    const ranked = choices.flatMap((wanted) => {
      const isAlike = likeThose(wanted.map(spotOf));
      const allowed = all.filter(likeLinks(wanted, all, earlier)).filter((one) => !isStrict || isAlike(spotOf(one)));
      const extra = areTitles(wanted) ? 0 : 3;
      return rankSelectors(examplesOf(wanted, allowed, areas), 'all').map((one) => ({
        ...one,
        cost: one.cost + extra,
      }));
    });
    const fit = ranked.filter(({ errors, selector }) => !isStrict || (errors === 0 && !isByPosition(selector.css)));
    for (const { selector } of fit.sort((a, b) => a.errors - b.errors || a.cost - b.cost).slice(0, MOST_CANDIDATES))
      yield selector;
  }
}

export function repairLinks<Rule extends LinkRule>(
  rule: Rule,
  areas: readonly Area[],
  earlier: EarlierLinks,
): Verdict<Rule> {
  const old = targetsBy(rule, areas);
  const [oldNames, oldLists] = [namesOf(old), listsOf(old, earlier)];
  const agreement = agreementOfLists(oldLists);
  if (agreement.known === 0) return UNKNOWN;
  const hasForm = likeAddresses(earlier.known);
  const strangers = old.filter(({ url }) => !earlier.known.has(url) && !hasForm(url));
  let note: string | undefined;
  for (const way of waysToLead(rule, areas)) {
    const all = allTargets(way, areas);
    const needed = neededAmong(all, earlier);
    const lacking = needed.filter((one) => !oldNames.has(nameOf(one)));
    const fits = namesOf(lacking).size <= agreement.same / 10 && !whyNotTheList(oldLists);
    if (fits && lacking.length === 0 && strangers.length === 0) return { status: 'works', agreement };
    for (const selector of needed.length === 0 ? [] : selectorsFor(needed, all, areas, earlier)) {
      const repaired = { ...selector, ...way };
      const found = targetsBy(repaired, areas);
      const objection = whyWrong(found, needed, all, earlier);
      if (!objection)
        return { status: 'repaired', rule: repaired, agreement: agreementOfLists(listsOf(found, earlier)) };
      note ??= objection;
    }
    if (fits)
      return {
        status: 'works',
        agreement,
        note: lacking[0]
          ? `it misses the link to ${lacking[0].url}`
          : `it also gives links of a new kind, such as ${strangers[0]!.url}`,
      };
  }
  if (note === undefined && old.length >= agreement.known / 2)
    return {
      status: 'changed',
      agreement,
      note: 'it gives other links, and the earlier ones no longer stand in the pages',
    };
  return broken(agreement, note ?? 'its earlier links no longer stand in the pages');
}
