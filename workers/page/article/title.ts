// A page's title: the heading that agrees with what the page states, or else the stated title less the site's name.
import { innerTextOf } from '../inner-text.js';
import type { ParsedPage } from '../structured.js';
import { Statements } from '../structured/statements.js';
import type { TreeNode } from '../tree/node.js';
import { labelled, plain, VisiblePage } from '../visible.js';
import { SiteName } from './site.js';

export interface Title {
  readonly text: string;
  /** Where the page shows it. */
  readonly element?: TreeNode;
}

const HOME = /^(?:home(?: ?page)?|index|start(?:seite)?|welcome|accueil|inicio|untitled.*|document)$/i;
const LONGEST = 300;
const MOST_HEADINGS = 60;
/** The highest score that a heading below `h1` can have. */
const BEST_OF_LOWER_LEVEL = 4.3;
const SEPARATOR = /( (?:[-–—·•»«›<>/~]|::|--) | ?[|｜] ?|(?<=\p{sc=Han})[_-]|_(?=\p{sc=Han}))/u;
const LOGO = labelled('logo|site (?:title|name|branding)|sitename|sitetitle|navbar brand|blog (?:name)');
const AROUND = labelled(
  'nav|navigation|footer|aside|sidebar|dialog|modal|popup|cookies?|consent|menu|drawer|breadcrumbs?|related',
);
const TITLE_LABEL = labelled(
  '(?:entry|post|article|page|product|topic|thread|story|news) ?(?:title|name|heading)|headline',
);
const NOT_IN_TITLE = labelled(
  'headerlink|editsection|sr only|visually ?hidden|screen reader|g hdn|badge|button|material icons',
);

/** Pairs of letters, which compare texts with or without spaces between their words. */
function pairsOf(text: string): Set<number> {
  const pairs = new Set<number>();
  for (let i = 0; i < Math.max(text.length - 1, 1); i++)
    pairs.add(text.charCodeAt(i) * 0x4000 + (text.charCodeAt(i + 1) || 0));
  return pairs;
}

/** Makes a measure, from 0 to 1, of how like any of these texts another one is. */
export function likenessTo(texts: readonly string[]): (text: string) => number {
  const known = [...new Set(texts.map(plain))].filter(Boolean).map(pairsOf);
  return (text) => {
    const pairs = [...pairsOf(plain(text))];
    return Math.max(
      0,
      ...known.map((other) => (2 * pairs.filter((pair) => other.has(pair)).length) / (pairs.length + other.size)),
    );
  };
}

/** "Kettles" of "Kettles | Kitchen | Shop". A window's title is taken to end in the site's name, known or not. */
function withoutSite(title: string, site: SiteName, isForWindow: boolean): string | undefined {
  // Parts, and the separators between them.
  const pieces = title.split(SEPARATOR);
  const count = pieces.length;
  while (pieces.length > 1 && site.resembles(pieces.at(-1)!)) pieces.splice(-2);
  if (pieces.length === count && count > 1) {
    if (site.is(pieces[0]!)) pieces.splice(0, 2);
    else if (isForWindow && pieces.at(-1)!.length < Math.max(title.length / 2, 25)) pieces.splice(-2);
  }
  // A dash may be part of a title. A bar is not.
  const text = pieces
    .join('')
    .split(/[|｜]/)
    .find((part) => part.trim())
    ?.trim();
  return text && !site.is(text) ? text : undefined;
}

function headingText(heading: TreeNode, visible: VisiblePage): string {
  const read = (skip: boolean): string =>
    innerTextOf(heading, visible.document, (node) => {
      const part = skip && node.parent !== heading && visible.within(node, NOT_IN_TITLE, heading);
      return part ? '' : node.value;
    });
  return (read(true) || read(false)).replace(/\u200b/g, '').replace(/ ?[¶🔗]$| #$|^# /u, '');
}

/** Leaves out a badge, a count or a subtitle that has its own element in the heading, if the stated titles do. */
function statedPart(heading: TreeNode, visible: VisiblePage, stated: readonly string[]): string | undefined {
  const parts = visible.document.nodes
    .slice(heading.order, heading.end + 1)
    .filter(({ kind, value }) => kind === 'text' && /\S/.test(value));
  const whole = plain(visible.textOf(heading));
  const known = stated.map(plain);
  const squeezed = whole.replaceAll(' ', '');
  if (parts.length < 2 || known.some((title) => title.replaceAll(' ', '').includes(squeezed))) return undefined;
  const isSetOff = ({ parent }: TreeNode): boolean =>
    parent !== heading && !/^(?:em|i|b|strong|code|a|su[bp]|abbr)$/.test(parent!.name);
  const part = parts.find(
    (node) =>
      known.includes(plain(node.value)) && parts.every((other) => other === node || isSetOff(other) || isSetOff(node)),
  );
  return part && visible.textOf(part);
}

/** Whether the heading says something else than the stated title does, as a slogan or a box's heading would. */
function isApart(heading: string, stated: readonly string[]): boolean {
  const pairs = [...pairsOf(plain(heading))];
  const known = pairsOf(plain(stated.join(' ')));
  return pairs.filter((pair) => known.has(pair)).length < pairs.length * 0.7;
}

function linksHome(heading: TreeNode, { document, baseUrl, url }: ParsedPage): boolean {
  const link =
    heading.closest('a') ?? document.nodes.slice(heading.order, heading.end).find(({ name }) => name === 'a');
  const href = link?.attribute('href');
  if (!href || href.startsWith('#')) return false;
  return (
    link!.attribute('rel') === 'home' ||
    (URL.parse(href, baseUrl)?.pathname === '/' && !/\?./.test(href) && URL.parse(url)?.pathname !== '/')
  );
}

/** The titles that a page states. */
interface Stated {
  readonly written: readonly string[];
  /** Less the site's name. */
  readonly cleaned: readonly string[];
  /** Those, and the parts of a title that a heading may stand for. */
  readonly parts: readonly string[];
  /** One that is this page's own. A bare window title may be the same on all of a site's pages. */
  readonly own?: string;
}

function statedTitles(statements: Statements, site: SiteName, names: readonly string[]): Stated {
  const short = (texts: readonly (string | undefined)[]): string[] =>
    texts.flatMap((text) => (text && text.length <= LONGEST ? text : [])).slice(0, 6);
  const shared = short([...names, ...statements.metas('og:title', 'twitter:title', 'citation_title', 'dc.title')]);
  const written = [...new Set([...shared, ...short([statements.title])])];
  const cleaned = written.flatMap((title) => withoutSite(title, site, title === statements.title) || []);
  const parts = written.flatMap((title) => {
    const all = title.split(SEPARATOR).filter((part, at) => at % 2 === 0 && !site.is(part));
    return all.filter((part, at) => at === 0 || all.every((other) => other.length <= part.length));
  });
  const own = cleaned.find(
    (title) => !HOME.test(title) && (shared.length > 0 || title !== statements.title) && !site.resembles(title),
  );
  return { written, cleaned, parts: [...new Set([...cleaned, ...parts])], own };
}

interface Heading extends Required<Title> {
  readonly likeness: number;
  /** Its markup calls it a title. */
  readonly isNamed: boolean;
}

function mainHeading(page: ParsedPage, stated: Stated): Heading | undefined {
  const visible = VisiblePage.of(page.document);
  const likenessOf = likenessTo(stated.parts);
  let best: Heading | undefined;
  let [bestScore, headings, firstLevel] = [0, 0, 0];
  for (const element of page.document.nodes) {
    const level = element.name.length === 2 && element.name[0] === 'h' ? Number(element.name[1]) : NaN;
    if (!(level <= 4) || (level > 1 && ++headings > MOST_HEADINGS) || element.end - element.order > 200) continue;
    if (firstLevel > MOST_HEADINGS) break;
    if (level > 1 && bestScore > BEST_OF_LOWER_LEVEL) continue;
    const text = headingText(element, visible);
    if (!/[\p{L}\p{N}]/u.test(text) || text.length > LONGEST) continue;
    const likeness = likenessOf(text);
    if (level > 1 && likeness <= 0.8) continue;
    const isNamed = TITLE_LABEL.test(visible.label(element));
    let score = (likeness > 0.45 ? likeness * 4 : 0) + (isNamed ? 0.5 : 0);
    score += level === 1 ? 3 - Math.min(firstLevel++, 3) * 0.2 : -level / 10;
    if (!visible.shows(element)) score -= 1.5;
    if (SiteName.of(page).is(text)) score -= likeness > 0.9 ? 2 : 3;
    if (linksHome(element, page) || visible.within(element, LOGO, undefined, 3)) score -= 4;
    if (visible.within(element, AROUND, undefined, 4)) score -= 1;
    if (score >= 2 && score > bestScore) [best, bestScore] = [{ text, element, likeness, isNamed }, score];
  }
  return best;
}

/** Older pages set their title in a cell or a `div`. */
function elementShowing(title: string, visible: VisiblePage): TreeNode | undefined {
  const wanted = plain(title);
  const line = visible.lines.findLast(
    ({ text, nodes }) =>
      Math.abs(text.length - title.length) < 5 &&
      plain(text) === wanted &&
      !visible.within(nodes[0]!, AROUND, undefined, 4),
  );
  return line?.nodes[0]!.parent ?? undefined;
}

/** `names` are what structured data calls the page's subject. More than two are those of a list. */
export function findTitle(page: ParsedPage, names: readonly string[]): Title | undefined {
  const statements = Statements.of(page);
  const visible = VisiblePage.of(page.document);
  const site = SiteName.of(page);
  const stated = statedTitles(statements, site, names.length <= 2 ? names : []);
  const heading = mainHeading(page, stated);
  if (!heading) {
    const text = stated.cleaned[0] ?? stated.written[0];
    return text === undefined ? undefined : { text, element: elementShowing(text, visible) };
  }
  const { element } = heading;
  const isOfPost = heading.isNamed || (element.closest('article') && statements.meta('og:type') === 'article');
  if (stated.own && !isOfPost && heading.likeness < 0.55 && isApart(heading.text, stated.written))
    return { text: stated.own, element };
  const text = statedPart(element, visible, stated.parts) ?? heading.text;
  const isWindowTitle = / [|–-] /.test(text) && stated.written.some((title) => title.startsWith(text));
  return { text: (isWindowTitle && withoutSite(text, site, false)) || text, element };
}
