// What two URLs say about whether one is the page after the other.
import { unescape } from 'node:querystring';

/**
 * - `next`: a page number that is one higher.
 * - `later`: a higher page number or offset, or a new cursor.
 * - `successor`: some other number that is one higher, which may as well be an item's id.
 * - `paged`: a page of something, perhaps of this listing under another address.
 * - `view`: the same listing in another order, size or span of time.
 */
export type Move = 'same' | 'earlier' | 'next' | 'later' | 'successor' | 'paged' | 'view' | 'unrelated';

const PAGE_WORD = 'page|paged|pagina|pag|pg|seite|strona|strana|stranica|sayfa|sida|side|sivu|oldal|halaman|trang';
const PAGE_NAME = new RegExp(
  `(?:^|[^a-z]|cur|current|goto|to|start|result|list)(?:${PAGE_WORD}|pagen|paging|pn)[^a-z]*(?:no|nr|num|number|index|idx)?[^a-z]*$`,
);
const OFFSET_NAME =
  /(?:offset|limitstart|(?:^|[^a-z])(?:start|skip|from|first|begin|st)|^s)_?(?:index|row|at|item)?\]?$/;
const CURSOR_NAME = /cursor|after|continu|token|marker|pagefrom|^from$|^next|updated-max|max_?id|^before$|^until$/;
const VIEW_NAME =
  /sort|order|limit$|per_?page|size|rating|stars|colou?r|variant|slide|^(?:dir|lang|tab|year|month|week|day|date|m|qty|replytocom)$/;
/** These differ from link to link without leading elsewhere. */
const INCIDENTAL_NAME = /^(?:sid|_|ts|qid|ref|utm_.*)$|sess/;
const PAGE_IN_PATH = new RegExp(`[/_,;.-](?:(${PAGE_WORD}|p)|offset|start)[/_=:,-]?(\\d{1,7})(?=$|[/_,;.-])`);

export interface Address {
  readonly host: string;
  /** With no page number, ending, `index` or last slash. */
  readonly path: string;
  /** A page number in the path is here too. */
  readonly query: ReadonlyMap<string, string>;
}

export function addressOf({ hostname, pathname, searchParams }: URL): Address {
  const query = new Map([...searchParams].map(([name, value]) => [name.toLowerCase(), value]));
  // `s` is an offset, or else a session's id or the words of a search.
  if (!/^\d{1,6}$/.test(query.get('s') ?? '')) query.delete('s');
  const path = pathname
    .toLowerCase()
    .replace(/\.(?:[sx]?html?|php|aspx?|jsp)$/, '')
    .replace(PAGE_IN_PATH, (_, word: string | undefined, number: string) => {
      query.set(word ? '/page' : '/offset', number);
      return '';
    })
    .replace(/\/+/g, '/')
    .replace(/\/(?:index|default)?$/, '');
  return { host: hostname.replace(/^www\./, ''), path, query };
}

const isNumber = (value = '0'): boolean => /^\d+$/.test(value);
const isPage = (name: string): boolean => PAGE_NAME.test(name) && !VIEW_NAME.test(name);
const isPosition = (name: string): boolean => isPage(name) || OFFSET_NAME.test(name);

/** With no number a listing is at its first page. A link to page 1 may still be the next, as some sites count from 0. */
function byPosition(name: string, from: string | undefined, to: string | undefined): Move {
  if (to === undefined) return Number(from) > (isPage(name) ? 1 : 0) ? 'earlier' : 'same';
  const step = Number(to) - Number(from ?? 0);
  if (step <= 0) return step === 0 ? 'same' : 'earlier';
  return isPage(name) && step === (from === undefined ? 2 : 1) ? 'next' : 'later';
}

function byQuery(from: Address['query'], to: Address['query']): Move {
  const changed = [...new Set([...to.keys(), ...from.keys()])].filter(
    (name) => (from.get(name) ?? '') !== (to.get(name) ?? '') && !INCIDENTAL_NAME.test(name),
  );
  const numbers = changed.filter((name) => isNumber(from.get(name)) && isNumber(to.get(name)));
  const position = numbers.find(isPage) ?? numbers.find(isPosition);
  if (position !== undefined) {
    const move = byPosition(position, from.get(position), to.get(position));
    const replaces = (name: string): boolean =>
      from.has(name) && to.has(name) && !isPosition(name) && !CURSOR_NAME.test(name);
    return (move === 'next' || move === 'later') && changed.some(replaces) ? 'paged' : move;
  }
  if (changed.some((name) => to.has(name) && CURSOR_NAME.test(name))) return 'later';
  const counters = numbers.filter((name) => to.has(name) && !VIEW_NAME.test(name));
  if (counters.some((name) => Number(to.get(name)) === Number(from.get(name) ?? 1) + 1)) return 'successor';
  if (counters.length === 1 && Number(to.get(counters[0]!)) < Number(from.get(counters[0]!))) return 'earlier';
  if (changed.length === 0) return 'same';
  if (changed.every((name) => !to.has(name))) return 'earlier';
  return changed.every((name) => VIEW_NAME.test(name)) ? 'view' : counters.length > 0 ? 'paged' : 'unrelated';
}

/** The number that `longer` adds to a path, as `/news/index_2` does to `/news`. */
function addedNumber(path: string, longer: string): number | undefined {
  const added =
    longer.startsWith(path) && /^(?:\/(?:index|default|list))?[/_,.-]?(\d+)$/.exec(longer.slice(path.length));
  return added && !/\d\d/.test(path.slice(-1) + longer[path.length]!) ? Number(added[1]) : undefined;
}

function byPath(from: string, to: string): Move {
  if (addedNumber(from, to) === 2) return 'successor';
  if (addedNumber(to, from) !== undefined) return 'earlier';
  const [before, after] = [from.split(/(\d+)/), to.split(/(\d+)/)];
  const changed = after.flatMap((part, at) => (part === before[at] ? [] : [at]));
  if (before.length !== after.length || changed.length !== 1 || changed[0]! % 2 === 0) return 'unrelated';
  if (/\/(?:19|20)\d\d\/\d\d(?:\/\d\d)?$/.test(to)) return 'view';
  const step = Number(after[changed[0]!]) - Number(before[changed[0]!]);
  return step === 1 ? 'successor' : step < 0 ? 'earlier' : 'unrelated';
}

/** MediaWiki goes on from `/wiki/TITLE` to `/index.php?title=TITLE&from=NAME`, where a name may look like a number. */
function continuesWikiList(from: Address, to: Address): boolean {
  const title = to.query.get('title');
  if (title === undefined || from.host !== to.host) return false;
  const isSamePage =
    from.query.get('title') === title || unescape(from.path).toLowerCase().endsWith(`/${title.toLowerCase()}`);
  return (
    isSamePage && ['from', 'pagefrom'].some((name) => to.query.has(name) && to.query.get(name) !== from.query.get(name))
  );
}

export function moveBetween(from: Address, to: Address): Move {
  if (continuesWikiList(from, to)) return 'later';
  if (from.host === to.host && from.path === to.path) return byQuery(from.query, to.query);
  const position = [...to.query].find(([name, value]) => isPosition(name) && isNumber(value));
  if (position && Number(position[1]) < Number(from.query.get(position[0]))) return 'earlier';
  if (position && position[1] !== from.query.get(position[0])) return 'paged';
  return from.host === to.host ? byPath(from.path, to.path) : 'unrelated';
}
