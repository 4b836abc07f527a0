// The trap rule `actions`: whether a link acts on an account, told by its URL, its text and its token.
//
// A verb is not enough, as pages are also written about deleting and about trash. It has to stand where a command would.
import { isThing, type Phrase, phraseOf, saysReading, wordsOf } from './action-words.js';
import type { LinkOptions } from './request.js';
import type { Settings } from './settings.js';
import { hostOf, pathOf, withoutFragment } from './url-parts.js';

const CREDENTIAL_HEADER = /^(?!proxy-).*(?:auth|cookie|token|session|api-?key)/i;
const PASSWORD_PARAM = /passw|^(?:pass|pwd)$/i;

const COMMAND_PARAM =
  /^(?:.*action\d?|act|a|sa|do|op|operation|cmd|command|task|mode|_?method|func|function|event|aktion|accion)$/;
const ROUTE_PARAM = /^(?:|q|r|route|path|page|p|controller|title)$/;
const SUBJECT_PARAM = /^(?:q|s|k|id|title|name|slug|.*(?:search|query|term|word|tag|topic|cat|category|filter)s?)$/;
const PAGING_PARAM =
  /^(?:page|paged|pg|offset|start|limit|per_page|sort|order|orderby|dir|year|month|day|v|ver|version|utm_.*)$/;
const CSRF_PARAM =
  /nonce$|[cx]srf|^(?:_token|authenticity_token|__requestverificationtoken|atl_token|sesskey|sectok|form_?(?:key|hash|token)|security_?token)$/;
/** These also sign a download's URL, or carry a session. */
const TOKEN_PARAM = /token$|^(?:hash|auth)$/;
const SWITCHED_OFF = /^(?:0|false|no|off)$/i;

const MANUAL =
  /^(?:docs?|documentation|manual|handbook|reference|guides?|tutorials?|help|faq|kb|how-?to|learn|glossary|hilfe|aide|ayuda)$/i;
/** The segment after one of these is a name. */
const INDEX =
  /^(?:wiki|tags?|tagged|topics?|categor(?:y|ies)|labels?|search|words?|define|dictionary|authors?|packages?)$/i;
const ARTICLES = /^(?:articles?|blogs?|news|posts?|stor(?:y|ies)|pages?|products?|19\d\d|20\d\d)$/i;
const DATE = /\/(?:19|20)\d\d(?:\/\d\d?){1,2}(?=\/)/;
const SCRIPT_ENDING = /\.(?:php\d?|aspx?|ashx|jspa?|cfm|cgi|pl|do|action|json)$/i;
const PAGE_ENDING = /\.(?:[sx]?html?|md|rst|txt)$/i;
const FILE_ENDING = /\.(?:pdf|docx?|xlsx?|csv|zip|gz|png|jpe?g|gif|webp|svg|ico|css|js|mp[34]|xml)$/i;
const ID = /^(?:\d+|(?=.*\d)[\da-f-]{8,}|(?=.*\d)\w{16,})$/i;
const CART = /(?:^| )(?:cart|basket|bag|wishlist|favou?rites|compare|warenkorb|panier|carrito)(?: |$)/;
const CART_VERB = /^(?:add|update|change)(?: ?(?:item|product))?$/;
const LONGEST_QUOTE = 60;

type Pair = readonly [name: string, value: string];

interface Target {
  readonly host: string;
  readonly path: string;
  readonly pairs: readonly Pair[];
  /** The query names something that could be acted on. */
  readonly hasId: boolean;
  readonly hasToken: boolean;
}

/** Whether all of a crawl's requests may carry an account. A spider that is given a password logs in by its own steps. */
export function hasCredentials(settings: Settings, params: Readonly<Record<string, unknown>>): boolean {
  return (
    (settings.basicAuth ?? settings.cookieFile) !== null ||
    Object.keys(settings.headers).some((name) => CREDENTIAL_HEADER.test(name)) ||
    Object.keys(params).some((name) => PASSWORD_PARAM.test(name))
  );
}

/** Whether this one request does. */
export function carriesCredentials(url: string, { headers, cookies }: Partial<LinkOptions>): boolean {
  if (cookies || (headers && Object.keys(headers).some((name) => CREDENTIAL_HEADER.test(name)))) return true;
  return url.includes('@') && /^https?:\/\/[^/]*@/.test(url);
}

/** Whether a link's text is more than an icon. */
export const hasWord = (text: string): boolean => /\p{L}{2}|\p{N}|\p{Lo}/u.test(text);

function decoded(text: string): string {
  return text.includes('%') ? new URLSearchParams(`v=${text.replaceAll('&', '%26')}`).get('v')! : text;
}

function targetOf(url: string): Target {
  const [, path = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(pathOf(withoutFragment(url)))!;
  const pairs = query.split(/[&;]/).flatMap((pair): Pair[] => {
    const [, name = '', value] = /^([^=]*)(?:=(.*))?$/s.exec(pair)!;
    if (value === undefined) return name === '' ? [] : [['', decoded(name)]];
    return [[decoded(name).replace(/\[\d*\]$/, ''), decoded(value)]];
  });
  const names = pairs.map(([name]) => name.toLowerCase());
  return {
    host: hostOf(url),
    path: path.replace(/;[^/]*/g, ''),
    pairs,
    hasId: pairs.some(
      ([, value], at) =>
        value !== '' &&
        !PAGING_PARAM.test(names[at]!) &&
        (ID.test(value) || /ids?$/.test(names[at]!) || isThing(names[at]!)),
    ),
    hasToken: names.some((name) => TOKEN_PARAM.test(name) || CSRF_PARAM.test(name)),
  };
}

const segmentsOf = (path: string): string[] => path.replace(DATE, '/news').split('/').filter(Boolean).map(decoded);
const quoted = (text: string): string => JSON.stringify(text.slice(0, LONGEST_QUOTE));
const isWhole = ({ strength }: Phrase): boolean => strength === 'logout' || strength === 'whole';

const inManual = (host: string, folders: readonly string[]): boolean =>
  MANUAL.test(host.replace(/^developers?\./, 'docs.').split('.', 1)[0]!) ||
  folders.some((folder) => MANUAL.test(folder));

function isCommandAt(segments: readonly string[], at: number, { host, hasId, hasToken }: Target): boolean {
  const [segment, previous = '', rest] = [segments[at]!, segments[at - 1], segments.slice(at + 1)];
  const special = /^[^:]+:(?=user)/i.exec(segment)?.[0] ?? '';
  const words = wordsOf(segment.slice(special.length).replace(SCRIPT_ENDING, '').replace(PAGE_ENDING, ''));
  if (CART_VERB.test(words)) return CART.test(wordsOf(previous));
  const phrase = phraseOf(words.replace(/^(?:cart|basket) add$/, 'add to cart'));
  if (!phrase) return false;
  const { strength, hasThing, otherWords } = phrase;
  const isAimed = hasId || hasToken || rest.some((later) => ID.test(later));
  const hasObject = isAimed || ID.test(previous);
  if (INDEX.test(previous) && !special && !(isAimed && strength === 'strong')) return false;
  if (!hasObject && inManual(host, segments.slice(0, at))) return false;
  if (PAGE_ENDING.test(segments.at(-1)!) && !hasId && !hasToken && !ID.test(previous))
    return strength === 'logout' && otherWords === 0 && rest.length === 0;
  if (otherWords > 0) {
    // More words make a title, unless a program is called.
    const isCall = hasId || hasToken || SCRIPT_ENDING.test(segment) || (isAimed && otherWords === 1);
    if (strength === 'logout' && otherWords === 1 && /(?:out|off)$/.test(words) && !ARTICLES.test(previous))
      return true;
    return isCall && otherWords <= 2 && (isWhole(phrase) || strength === 'strong');
  }
  if (isWhole(phrase)) return true;
  if (ARTICLES.test(previous) && !isAimed && rest.length === 0 && !/^\d+$/.test(previous)) return false;
  if (strength === 'strong') return hasObject || rest.length <= 1;
  // `/del/5` and `/5/vote`, but not `/trash/bags`. `/orders/5/cancel` and `/cart/clear`, but not `/archive/5`.
  if (strength === 'weak') return hasObject && (rest.length === 0 || ID.test(rest.at(-1)!) || ID.test(previous));
  const follows =
    rest.length === 0 && (ID.test(previous) || /^(?:account|cart|basket|cache|subscription)$/i.test(previous));
  return hasToken || (follows && words !== 'archive') || (isAimed && (hasThing || isThing(wordsOf(previous))));
}

function commandInPath(path: string, target: Target): string | undefined {
  const segments = segmentsOf(path);
  return segments.find((_, at) => isCommandAt(segments, at, target));
}

function isCommandPair([written, value]: Pair, target: Target): boolean {
  const { path, hasId, hasToken } = target;
  const name = written.toLowerCase();
  if (ROUTE_PARAM.test(name) && /[/:]/.test(value)) return commandInPath(value, target) !== undefined;
  const words = wordsOf(value);
  const said = phraseOf(words);
  if (COMMAND_PARAM.test(name)) {
    if (CART_VERB.test(words)) return CART.test(wordsOf(`${path} ${target.pairs.flat().join(' ')}`));
    if (!said) return false;
    if (isWhole(said) || said.strength === 'strong') return true;
    if (said.otherWords > 0) return hasToken || (hasId && phraseOf(words.split(' ', 1)[0]!) !== undefined);
    return hasId || hasToken || said.hasThing || (/^(?:.*action|do|cmd)$/.test(name) && words !== 'archive');
  }
  if (said?.strength === 'logout' && said.otherWords === 0 && !SUBJECT_PARAM.test(name)) return true;
  // The name may be the command: `?delete=5`, `?logout`.
  const named = name === '' ? said : phraseOf(wordsOf(written));
  if (!named || value === '' || SWITCHED_OFF.test(value)) return false;
  if (named.otherWords > 0)
    return named.otherWords === 1 && named.strength === 'strong' && ID.test(value) && value !== '1';
  if (isWhole(named) || named.strength === 'strong') return true;
  const hasObject = value === '1' ? target.pairs.some(([other]) => /id$/i.test(other)) : ID.test(value);
  return named.strength === 'weak' ? hasObject || /^(?:up|down)$/.test(value) : hasObject && named.hasThing;
}

/** A token that guards against forged requests is there because the request changes something, unless the link says otherwise. */
function tokenOf({ path, pairs }: Target, text: string): string | undefined {
  const names = pairs.map(([name]) => name.toLowerCase());
  const commands = pairs.filter((_, at) => COMMAND_PARAM.test(names[at]!)).map(([, value]) => wordsOf(value));
  // OpenID's `nonce` is part of logging in.
  if (FILE_ENDING.test(path) || names.includes('client_id')) return undefined;
  const token = pairs.find(
    ([, value], at) => value !== '' && (CSRF_PARAM.test(names[at]!) || (commands.length > 0 && names[at] === 'token')),
  );
  if (!token) return undefined;
  if (commands.length > 0) return commands.some(saysReading) ? undefined : token[0];
  const others = names.filter((name) => !CSRF_PARAM.test(name));
  const onlyPages = others.length > 0 && others.every((name) => PAGING_PARAM.test(name) || /^(?:q|s)$/.test(name));
  const last = segmentsOf(path).findLast((segment) => !ID.test(segment)) ?? '';
  const says = [last.replace(/^index\.\w+$/, ''), text, ...others].some((part) => saysReading(wordsOf(part)));
  return onlyPages || says ? undefined : token[0];
}

/** Why the URL is an action's. `text` is the link's, which may show that a token only guards a view. */
export function actionInUrl(url: string, text = ''): string | undefined {
  const target = targetOf(url);
  const segment = commandInPath(target.path, target);
  if (segment !== undefined) return `its path has ${quoted(segment)}`;
  const pair = target.pairs.find((each) => isCommandPair(each, target));
  if (pair) return `its query has ${quoted(pair.filter(Boolean).join('='))}`;
  const token = tokenOf(target, text);
  return token && `it carries the token ${quoted(token)}`;
}

/** Why a link with this text, or this label, is an action. */
export function actionInText(url: string, text: string): string | undefined {
  // Whom or what it is about: `Log out (ann)`, `Delete “Green tea”`.
  const words = wordsOf(text.replace(/\(.*\)|[“"«„「].*[”"»“」]/g, ' '));
  const phrase = phraseOf(words);
  if (!phrase || text.trimEnd().endsWith('?')) return undefined;
  const { strength, hasThing, otherWords } = phrase;
  const isSure = isWhole(phrase) || strength === 'strong';
  if (otherWords > (isSure ? 1 : 0) || (strength === 'vague' && !hasThing)) return undefined;
  const { host, path, pairs, hasId, hasToken } = targetOf(url);
  const segments = segmentsOf(path);
  if (segments.length + pairs.length === 0 || FILE_ENDING.test(path)) return undefined;
  const hasObject = hasId || hasToken || segments.some((segment) => ID.test(segment));
  const isArticle = PAGE_ENDING.test(path) || inManual(host, segments) || INDEX.test(segments.at(-2) ?? '');
  if (isArticle && !hasId && !hasToken && !(ID.test(segments.at(-2) ?? '') && !PAGE_ENDING.test(path)))
    return undefined;
  // A URL that repeats the text names a title or a filter: `/news/remove-stains`, `?status=trash`.
  const parts = [segments.at(-1) ?? '', ...pairs.map(([, value]) => value)];
  const echoes = (part: string): boolean =>
    ` ${wordsOf(part)} `.includes(` ${words} `) || part === words.replaceAll(' ', '');
  const isEchoed = parts.some(echoes);
  if (isEchoed && !(isSure && hasId && !words.includes(' '))) return undefined;
  if (!hasObject && (!isSure || (otherWords > 0 && strength !== 'logout'))) return undefined;
  return `its text is ${quoted(text)}`;
}

/** A site may end a session that has expired by sending its pages to the logout, and from there to the login page. */
export const endsExpiredSession = (url: string): boolean =>
  /(?:log|sign)[-_]?(?:out|off).*(?:expired|time[-_]?d?[-_]?out|idle|inactiv)/i.test(pathOf(url));
