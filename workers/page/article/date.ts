// When an article was first published. No clock is read, so the same page gives the same date on any day.
import type { ParsedPage } from '../structured.js';
import { Statements, textIn, type Thing } from '../structured/statements.js';
import type { TreeNode } from '../tree/node.js';
import { readDate } from '../values.js';
import { withPlainDigits } from '../values/digits.js';
import { labelled, VisiblePage } from '../visible.js';
import { type Byline, type BylineLine, remoteness } from './byline.js';

const PUBLISHED_METAS = (
  'article:published_time og:article:published_time og:published_time datepublished citation_publication_date citation_date ' +
  'parsely-pub-date sailthru.date article.published article:published published_time publishdate publish-date publish_date ' +
  'pubdate publication_date published-date published_at dcterms.issued dc.date.issued dcterms.created dc.date.created'
).split(' ');
/** These may be the date of any change. */
const VAGUE_METAS = ['date', 'dc.date', 'dcterms.date'];
const MODIFIED_METAS = ['article:modified_time', 'og:updated_time', 'datemodified'];

const MODIFIED =
  /updat|modifi|edited|revis|reviewed|aktuali[sz]|geändert|bearbeitet|stand:|mise? à jour|a[ct]+uali[sz]|aggiorna|bijgewerkt|gewijzigd|uppdater|o?pp?dater|päivitetty|frissít|güncelle|diperbarui|cập nhật|обновл|оновл|измен|更新|修改|수정|تحديث/i;
const PUBLISHED =
  /publi[sceékz]|posted|written|created|veröffentlicht|erschienen|erstellt|geschrieben|pubblicat|geplaatst|julkaistu|yayın|опублик|发布|發布|發佈|发表|公開|投稿|입력|등록|نشر/i;
const OTHER_DATE =
  /joined|member since|registered|registriert|born|expires|expected|release date|deadline|valid|effective|©|copyright|last (?:seen|visit)|it is currently|today is|heute ist|retrieved|accessed/i;
const DATE_LABEL = labelled(
  'time|date|datum|fecha|published|pubdate|posted|postdate|timestamp|dateline|byline|meta|created',
);
const PUBLISHED_LABEL = labelled('published|pubdate|publish|created');
const MODIFIED_LABEL = labelled('updated?|modified|lastmod|edited');
const CLOCK_LABEL = labelled('today|clock|current (?:date|time)|joined');

const NUMERIC_DAY = String.raw`(?:19|20)\d\d ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?(?!\d) ?[日일]?|\d\d?([-/.]) ?\d\d?\1 ?(?:\d{4}|\d\d)(?![\d.]\d|\d)`;
const WORD = String.raw`[\p{L}\p{M}]{3,12}\.?`;
const NAMED_DAY = String.raw`\d\d?(?:\.|st|nd|rd|th|er|º)?[ -]?(?:de |of )?${WORD}(?: \d\d?)?,?[ -](?:del? |năm )?\d{4}|${WORD} \d\d?(?:st|nd|rd|th)?,? \d{4}|\d{4}\. ${WORD} \d\d?`;
/** Only finds where a date may be. `readDate` decides what it says. */
const DAY = new RegExp(String.raw`(?<!\d|\d[.:])(?:${NUMERIC_DAY}|${NAMED_DAY})`, 'gu');
const DAYS_IN_DOUBT = /(?<![\d./-])\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)(?![\d./-])/g;
const ISO = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)? ?([+-]\d\d):?(\d\d)$/;
const DAY_IN_URL = /\/((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)(?!\d)/;

const MOST_READINGS = 16;

const dayOf = (date: string): string => date.slice(0, 10);
const daysBetween = (one: string, other: string): number =>
  (Date.parse(dayOf(other)) - Date.parse(dayOf(one))) / 86_400_000;

/** An offset is kept, since the day in UTC may not be the publisher's. */
function statedDate(text: string | undefined, language?: string): string | undefined {
  const reading = text ? readDate(text, { data: true, language }) : undefined;
  // Templates write the start of 1970, or of year 1, for "none".
  if (!reading || 'problem' in reading || /^(?:0|1970-01-01|1969-12-31)/.test(reading.value)) return undefined;
  const [, day, minute, second = ':00', hours, minutes] = ISO.exec(text!) ?? [];
  return day && !/^.0000$/.test(hours! + minutes!) ? `${day}T${minute}${second}${hours}:${minutes}` : reading.value;
}

interface Shown {
  readonly date: string;
  readonly kind: 'published' | 'modified' | 'plain';
  readonly score: number;
}

function shownDates(
  lines: readonly BylineLine[],
  visible: VisiblePage,
  title: TreeNode | undefined,
  language: string | undefined,
): Shown[] {
  const found: Shown[] = [];
  let readings = 0;
  let days: string[] | undefined;
  const column = (): string[] => (days ??= lines.flatMap(({ text }) => text.match(DAYS_IN_DOUBT) ?? []).slice(0, 8));
  for (const { text: asShown, nodes, closeness, index } of lines) {
    const text = /[\u0660-\u0e59\uff10-\uff19]/.test(asShown) ? withPlainDigits(asShown) : asShown;
    if (found.length > 8 || readings > MOST_READINGS) break;
    const add = (date: string | undefined, node: TreeNode, before: string, prose: number): void => {
      if (date === undefined || OTHER_DATE.test(before) || visible.within(node, CLOCK_LABEL, title, 3)) return;
      const has = (label: RegExp): boolean => visible.within(node, label, title, 2) !== undefined;
      const kind = MODIFIED.test(before)
        ? 'modified'
        : PUBLISHED.test(before) || has(PUBLISHED_LABEL)
          ? 'published'
          : has(MODIFIED_LABEL)
            ? 'modified'
            : 'plain';
      const isMarked = visible.within(node, DATE_LABEL, title, 3) !== undefined;
      if (prose > (isMarked ? 150 : kind === 'plain' ? 60 : 90)) return;
      const evidence = (isMarked ? 1 : prose < 20 ? 0.5 : 0) + (kind === 'plain' ? 0 : 1);
      const isAbove = title !== undefined && node.order < title.order;
      if (isAbove && closeness === 0 && kind === 'plain') return;
      const score = evidence + closeness * 3 - remoteness(node, visible, title) * 4;
      if (score >= 0.5) found.push({ date, kind, score });
    };
    const previous = visible.lines[index - 1]?.text ?? '';
    const lead = previous.length < 25 && !/\d/.test(previous) ? previous : '';
    const written = /\d{4}|\d[./]\d\d?[./]\d/.test(text)
      ? nodes
          .map(({ value }) => withPlainDigits(value))
          .join(' ')
          .replace(/\s+/g, ' ')
          .replaceAll(' ,', ',')
      : '';
    let from = 0;
    const count = found.length;
    for (const { 0: day, index: at } of written ? written.matchAll(DAY) : []) {
      readings++;
      const reading = readDate(day, { language, column });
      const node = nodes.find(({ value }) => value.includes(day.slice(-4))) ?? nodes[0]!;
      const before = written.slice(from, at).trim();
      add(
        'value' in reading ? reading.value : undefined,
        node,
        (before || (from ? '' : lead)).slice(-40),
        text.length - day.length,
      );
      from = at + day.length;
    }
    if (found.length > count) continue;
    const timed = nodes.find((node) => node.parent!.has('datetime') || node.parent!.parent?.has('datetime'));
    const stated = timed && (timed.parent!.attribute('datetime') ?? timed.parent!.parent!.attribute('datetime'));
    if (timed) add(statedDate(stated, language), timed, text.slice(0, 40) + lead, 0);
  }
  // Dates that nothing marks are those of a list, unless there is only one.
  const isSole = new Set(found.map(({ date }) => date)).size === 1;
  return found.filter(({ score }) => score >= 1 || isSole).sort((a, b) => b.score - a.score);
}

export function findDate(
  page: ParsedPage,
  articles: readonly Thing[],
  { title, isArticle, near, far }: Byline,
  language: string | undefined,
): string | undefined {
  const statements = Statements.of(page);
  const visible = VisiblePage.of(page.document);
  const read = (texts: readonly string[]): string[] =>
    [...new Set(texts)].slice(0, 4).flatMap((text) => statedDate(text, language) ?? []);
  const ofArticles = (...names: string[]): string[] =>
    articles.flatMap(({ values }) => textIn(names.map((name) => values[name] ?? null)) ?? []);
  const modified = (): string[] => read([...ofArticles('dateModified'), ...statements.metas(...MODIFIED_METAS)]);
  const isFirst = ({ kind }: Shown): boolean => kind !== 'modified';

  const stated = read([...ofArticles('datePublished', 'dateCreated'), ...statements.metas(...PUBLISHED_METAS)]);
  const shown = shownDates(near, visible, title, language);
  const best = shown.find(isFirst);
  if (best && best.score >= 2.5) {
    const isSameDay = (date: string): boolean => dayOf(date) === dayOf(best.date);
    const same = stated.find(isSameDay);
    if (same) return same;
    // A day apart, the stated time is in another zone than the publisher's.
    if (stated[0] === undefined || Math.abs(daysBetween(stated[0], best.date)) <= 1) return best.date;
    if (best.kind === 'published' && !modified().some(isSameDay)) return best.date;
  }
  const found = stated[0] ?? statedDate(DAY_IN_URL.exec(page.url)?.slice(1).join('-')) ?? best?.date;
  if (found) return found;
  const distant = shownDates(far, visible, title, language).filter(({ kind }) => isArticle || kind !== 'plain');
  return (
    distant.find(isFirst)?.date ??
    read(statements.metas(...VAGUE_METAS))[0] ??
    (shown[0] ?? distant[0])?.date ??
    modified()[0]
  );
}
