// An article's author: what the page states, checked against its byline.
import { isObject, type ParsedPage } from '../structured.js';
import { Statements, textIn, type Thing, typesOf } from '../structured/statements.js';
import type { TreeNode } from '../tree/node.js';
import { contains, labelled, plain, VisiblePage } from '../visible.js';
import { type Byline, type BylineLine, remoteness } from './byline.js';
import { SiteName } from './site.js';

const BY = [
  '(?:(?:written|posted|published|authored|words|story|text|article|reported|created|submitted|started|analysis|opinion) )?by',
  '(?:(?:geschrieben|verfasst|veröffentlicht|erstellt|gepostet|ein (?:artikel|beitrag|gastbeitrag|kommentar)|text) )?von',
  '(?:(?:écrit|publié|rédigé|posté) )?par|(?:(?:escrito|publicado|postado) )?por|(?:scritto|pubblicato) da|a cura di',
  '(?:geschreven )?door|(?:skrevet|skrivet) a[fv]|napisał\\p{L}*|napsal\\p{L}*|scris de|(?:ditulis )?oleh|írta',
].join('|');
/** These are everyday words too, so they count only before a name that is marked, or alone by the title. */
const WEAK_BY = 'di|da|de|a[fv]|przez|от';
const AUTHOR =
  'authors?|auth?or(?:in|en|a|es|e|ka|ius)?|auteure?s?|autrice|verfasser(?:in)?|text|words|te[kx]sti?|forfatter|författare|kirjoittaja|szerző|yazar|yazan|penulis|tác giả|автор\\p{L}*|текст|συντάκτης|الكاتب|نویسنده|लेखक|ผู้เขียน|作者|著者|筆者|執筆者?|撰文|记者|記者|文|글|작성자|기자';
const LEAD = new RegExp(String.raw`(?:${BY}|بقلم|מאת|โดย)(?:\s*:\s*|\s+|$)|(?:${AUTHOR})\s*(?:[:：/／]\s*|$)`, 'iu');
const LEADS_LINE = new RegExp(
  String.raw`(?:^|(?<=\d[.,]? ?|[|·•–—/,-] |[ap]m |Uhr |[\p{sc=Han}）】] ))(?:${LEAD.source})`,
  'iu',
);
/** Korean puts the role after the name. */
const REPORTER = /(?:^|[ =\]])(\p{sc=Hangul}{2,4}) (?:기자|특파원)(?!\p{L})/u;
const ONLY_LEAD = new RegExp(`^(?:${LEAD.source})$`, 'iu');
const LEADS_NAME = new RegExp(String.raw`^(?:${LEAD.source}|(?:about the author|author|autor)\s+)`, 'iu');
const WEAK_LEAD = new RegExp(String.raw`^(?:${WEAK_BY}|Di|Av|Af) (?=\p{Lu})`, 'u');
/** Others who had a hand in it. */
const OTHER_ROLE =
  /(?:review|edit|check|verifi|photo\w*|illustrat\w+|image|translat|sponsor|power|design|updat|approv)(?:e?d|s)?(?: by)?:?$|(?:foto|bild|geprüft|übersetzt)\w*(?: von)?:?$/i;
const AFTER_NAME =
  /\s*[|·•—–/»]\s*|\s-\s|(?:,?\s|(?<=\p{Ll}))(?:Published|Posted|Updated|Last|Reviewed|Edited)\b|,?\s(?:on|in|at|am|le|el|il|em|op|vom|updated|published|posted)(?:\s|$)|,?\s(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? (?!\d\d? \p{L}{3,9}\.? \d{4}))?\d+(?![\p{L}\d]{3})|\s[(@]|\s\p{sc=Han}{2,4}[:：]|,\s(?:mis|actualizado|aktualisiert)\s/u;
/** As in "Ann Lee, science editor". */
const JOB = /, (?!and |und |et )(?:\p{Lu}\p{Ll}+ )?\p{Ll}{4}[^,]*$/u;
/** "By Monday, prices had doubled." */
const SENTENCE = /^(?:\P{Lu}*\p{Lu}){1,3}\P{Lu}* \p{Ll}+ \p{Ll}+[.!?]$/u;
const AND = /^\s*,?\s*(?:and|und|et|en|och|og|[ey&iи])\s*$/;
const MONTH_AND_DAY = /^\s*\p{L}{3,9}\.? \d\d?\b/u;
const NO_NAME =
  /^(?:https?:|www\.|@)|^(?:the )?(?:authors?|about|by|share|follow|home|more|profile|unknown|anonymous|guest|user|contributors?|writer$|posted|written|subscribe|log ?in|sign|get started|write|read|view|see|all|meet|table of|updated|published)(?: |$)|[?!:{}<>=]|^[^\p{L}]*$/iu;
const AUTHOR_LABEL = labelled(
  'authors?|authorname|byline|byl|by line|autor|autore|auteur|(?:article|post|story) (?:writer|creator)|writer name|username|user name|poster|posted by|postauthor',
);
const AUTHOR_HINT = /aut[he]?[ou]r|byl|writer|creator|user|poster|member|profile/i;
const GIVEN_NAME = labelled('(?:first|given) ?name');
const NOT_THE_NAME = labelled(
  'bio|description|desc|role|job|position|date|time|avatar|social|label|prefix|reviewer|rank|count',
);
const AUTHOR_LINK =
  /\/(?:authors?|autor(?:en|es|in|e)?|auteurs?|writers?|contributors?|profiles?|people|staff|members?|users?|u|by)\/[^/]|[?&]author=|member(?:list)?\.php/i;
const SOCIAL_LINK = /\/\/(?:\w+\.)?(?:youtube|bsky|facebook|instagram|linkedin|twitter|x|reddit|tiktok)\./i;
const AUTHOR_METAS = [
  'citation_author',
  'author',
  'article:author',
  'parsely-author',
  'sailthru.author',
  'dc.creator',
  'dcterms.creator',
  'byl',
  'og:author',
  'og:article:author',
  'article:author_name',
];

function nameIn(written: string, isShown: boolean): string | undefined {
  const rest = written
    .replace(/^[\s|·•—–,-]+/, '')
    .replace(LEADS_NAME, '')
    .replace(WEAK_LEAD, '');
  if (isShown && MONTH_AND_DAY.test(rest)) return undefined;
  const name = (isShown ? rest.split(AFTER_NAME)[0]!.replace(JOB, '') : rest.split(/ [|·•] /)[0]!)
    .replace(/[\s,;·•|／-]{1,9}$|(?<=\p{Ll}{3})\.$/u, '')
    .trim();
  const longest = Math.max(...name.split(/[,;&]| and /).map((part) => part.trim().split(' ').length));
  return name.length < 2 || name.length > 200 || longest > 6 || NO_NAME.test(name) ? undefined : name;
}

const PARTICLE = /^(?:d[aeiou]s?|del(?:la)?|de[nr]|l[ae]|v[ao]n|zu|bin|al|and|und|et|[ey])$/;

/** Most words of a name start with a capital, in the scripts that have them. */
function looksLikeName(name: string): boolean {
  const words = name
    .replace(/^the /, '')
    .split(' ')
    .filter((word, at) => at === 0 || !PARTICLE.test(word));
  return !/^\p{Ll}/u.test(words[0]!) && words.filter((word) => /^\p{Ll}/u.test(word)).length * 2 < words.length;
}

interface Shown {
  readonly names: string[];
  readonly score: number;
  readonly isMarked: boolean;
  /** A word such as "by" stands before it. */
  readonly isAnnounced: boolean;
}

function linkOf(node: TreeNode): TreeNode | undefined {
  return (
    [node.parent, node.parent?.parent, node.parent?.parent?.parent].find((element) => element?.name === 'a') ??
    undefined
  );
}

function isAuthorLink(link: TreeNode, visible: VisiblePage): boolean {
  const href = link.attribute('href') ?? '';
  return AUTHOR_LABEL.test(visible.label(link)) || (AUTHOR_LINK.test(href) && !SOCIAL_LINK.test(href));
}

/** The names that a line links to authors' pages, or marks as authors. */
function markedNames({ nodes }: BylineLine, visible: VisiblePage, title: TreeNode | undefined): string[] {
  const linked = new Set(nodes.map(linkOf).filter((link) => link && isAuthorLink(link, visible)));
  const marked = nodes.filter((node) =>
    linked.size > 0
      ? linked.has(linkOf(node))
      : (visible.within(node, AUTHOR_LABEL, title, 4)?.end ?? Infinity) - node.order < 150,
  );
  const names: string[] = [];
  for (const node of marked) {
    const before = nodes[nodes.indexOf(node) - 1]?.value.trim() ?? '';
    if (OTHER_ROLE.test(before.slice(-30))) break;
    if (visible.within(node, NOT_THE_NAME, title, 1) || node.closest('time')) continue;
    const whole = visible.within(node, GIVEN_NAME, title, 1)?.parent ?? node;
    const name = nameIn(visible.textOf(whole), true);
    if (name !== undefined && (linked.size > 0 || looksLikeName(name) || (!name.includes(' ') && name.length > 3)))
      names.push(name);
    if (names.length > 0 && linked.size === 0) break;
  }
  return names;
}

/** The names from `start` on, after a word such as "by". */
function announcedNames({ text, nodes }: BylineLine, start: number, visible: VisiblePage): string[] {
  const first = nodes.findIndex((node) => linkOf(node) && text.startsWith(node.value.trim(), start));
  if (first < 0) {
    const name = SENTENCE.test(text) ? undefined : nameIn(text.slice(start), true);
    // "Posted on 5 March 2021 by admin"
    const isLogin = /\d/.test(text.slice(0, start)) && /^\S+$/.test(text.slice(start));
    return name !== undefined && (isLogin || looksLikeName(name)) ? [name] : [];
  }
  const links = [nodes[first]!];
  const joins = (node: TreeNode | undefined): boolean => AND.test(node?.value ?? '');
  const isComma = (at: number): boolean => nodes[at]?.value.trim() === ',' && nodes.slice(at).some(joins);
  for (let at = first + 1; nodes[at + 1] && linkOf(nodes[at + 1]!) && (joins(nodes[at]) || isComma(at)); at += 2)
    links.push(nodes[at + 1]!);
  return links.flatMap((node) => nameIn(visible.textOf(node), true) ?? []);
}

/** A quick look, since most lines far from the title are not. */
const mayBeMarked = (nodes: readonly TreeNode[]): boolean =>
  nodes
    .slice(0, 3)
    .some(({ parent }) =>
      [parent, parent!.parent, parent!.parent?.parent].some((element) =>
        element?.attributes.some((value) => value.length < 200 && AUTHOR_HINT.test(value)),
      ),
    );

function shownAuthor(
  lines: readonly BylineLine[],
  visible: VisiblePage,
  title: TreeNode | undefined,
): Shown | undefined {
  let best: Shown | undefined;
  for (const line of lines) {
    const { text, nodes, closeness, index } = line;
    // Far from the title, only a line that is both marked and announced can still win.
    if (best && best.score >= 2.5 + closeness * 3) continue;
    const before = visible.lines[index - 1]?.text.slice(-40) ?? '';
    const lead = LEADS_LINE.exec(text) ?? (closeness > 0.9 && text.length < 40 ? WEAK_LEAD.exec(text) : null);
    const reporter = REPORTER.exec(text)?.[1];
    const isAnnounced = lead !== null || reporter !== undefined || ONLY_LEAD.test(before);
    if (closeness === 0 && !isAnnounced && !mayBeMarked(nodes)) continue;
    if (OTHER_ROLE.test(before)) continue;
    const marked = markedNames(line, visible, title);
    let names = reporter ? [reporter] : marked;
    if (names.length === 0 && isAnnounced) {
      names = announcedNames(line, lead ? lead.index + lead[0].length : 0, visible);
    }
    if (names.length === 0 || (title && contains(title, nodes[0]!))) continue;
    const evidence = (marked.length > 0 ? 1.5 : 0) + (isAnnounced ? 1 : 0);
    const score = evidence + closeness * 3 - remoteness(nodes[0]!, visible, title) * 4;
    if (score >= 1.5 && (!best || score > best.score))
      best = { names, score, isMarked: marked.length > 0, isAnnounced };
  }
  return best;
}

/** Each source's list of names, the most trusted first. */
function statedAuthors(statements: Statements, articles: readonly Thing[]): string[][] {
  const ofThings = articles.map(({ values }) =>
    statements.resolve(values.author ?? values.creator).flatMap((author) => {
      const parts = isObject(author) && typesOf(author) === 'Person' ? [author.givenName, author.familyName] : [];
      return textIn(author) ?? parts.flatMap((part) => textIn(part) ?? []).join(' ');
    }),
  );
  // Catalogues put the family name first.
  const inMeta = (name: string): string[] =>
    statements
      .metas(name)
      .map((text) => (/^(?:citation|dc)/.test(name) ? text.replace(/^([^, ]+), ([^,]+)$/, '$2 $1') : text));
  const writtenBy = /^written by$/i.test(statements.meta('twitter:label1') ?? '')
    ? statements.metas('twitter:data1')
    : [];
  return [...ofThings, ...AUTHOR_METAS.map(inMeta), writtenBy]
    .map((names) => names.flatMap((name) => (name.includes('/') ? [] : (nameIn(name.slice(0, 300), false) ?? []))))
    .filter((names) => names.length > 0);
}

export function findAuthor(
  page: ParsedPage,
  articles: readonly Thing[],
  { title, isArticle, near, far }: Byline,
): string | undefined {
  const statements = Statements.of(page);
  const visible = VisiblePage.of(page.document);
  const site = SiteName.of(page);
  const joined = (names: readonly string[] = []): string | undefined => [...new Set(names)].join(', ') || undefined;
  const stated = statedAuthors(statements, articles);
  const people = stated.filter((names) => !site.is(names[0]!));
  const byline = people.length > 0 ? plain(near.map(({ text }) => text).join(' ')) : '';
  const isInByline = (name: string): boolean => byline.includes(plain(name));
  const confirmed = people.find((names) => isInByline(names[0]!));
  // Some themes state those who comment as authors too.
  if (confirmed)
    return joined(
      confirmed.slice(0, 50).filter((name) => isInByline(name) || !far.some(({ text }) => text.startsWith(name))),
    );
  const shown = shownAuthor(near, visible, title);
  if (shown && (people.length === 0 || shown.score >= (shown.isMarked ? 3.5 : 3.9))) return joined(shown.names);
  if (people.length > 0) return joined(people[0]);
  const distant = shownAuthor(far, visible, title);
  if (distant && (isArticle || distant.isAnnounced)) return joined(distant.names);
  // A blog may bear its author's name, and a firm may sign its articles.
  return isArticle ? joined(stated[0]) : undefined;
}
