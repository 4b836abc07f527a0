// What an element's tag, class, id and role say about its part in the page.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

/** A word matches inside a longer one too. A `.` after it, or before it, says that the word ends, or starts, there. */
const WORDS = {
  body: 'articlebody article-body article-content article-text entry-content post-content post-body post-text story-body rich-text richtext rte. wysiwyg prose markdown parser-output',
  article: 'article entry story .post. blog',
  main: '.main primary',
  content: 'content .body .text. inhalt contenu contenido conteudo',
  manual: 'docs document .doc. wiki chapter refentry .sect. .api.',
  product: 'product pdp',
  detail: 'description detail spec. specs specification feature overview summary',
  question: 'faq accordion collaps .tab. .tabs question answer',
  thread: 'message thread topic forum postbit',
  card: 'card .item .tile teaser excerpt grid result',
  hero: 'hero .intro .lead. standfirst subtitle subhead .dek.',
  caption: 'caption credit figure photo gallery .image video',
  carousel: 'carousel slide swiper slick',
  review: 'review rating testimonial',
  header: 'header masthead topbar top-bar .banner',
  byline: 'byline author .meta. metadata .date .time. timestamp publish posted .bio. avatar profile',
  form: '.form. search filter facet .sort login signin cart',
  control: '.btn button action toolbar .tools vote .like. toggle',
  hidden: 'hidden .hide. sr-only screen-reader invisible tooltip',
  comments: 'comment disqus respond. .reply replies kommentar coment',
  sidebar: 'sidebar side-bar aside .rail. secondary .side.',
  widget: 'widget',
  footer: 'footer copyright colophon contentinfo disclaimer disclosure legal',
  menu: '.nav nav. menu breadcrumb pagination pager .prev. previous .next. dropdown docnav',
  contents: '.toc. toctree table-of-contents',
  related: 'related recommend popular trending read-more readmore more-stories .also. latest recent similar upsell outbrain taboola yarpp verwandt relacionad correlat',
  share: 'share sharing social addthis addtoany shariff .follow partage compartir compartilh',
  signup: 'newsletter subscri signup sign-up .cta. promo paywall donat optin',
  advert: '.ad. .ads advert sponsor .dfp werbung publicid reklam',
  popup: 'cookie consent gdpr modal popup overlay dialog drawer',
  tags: '.tags tag-list taglist categories catlinks cat-links',
} as const; // prettier-ignore

export type Hint = keyof typeof WORDS;
export const HINTS = Object.keys(WORDS) as Hint[];

export const maskOf = (...hints: Hint[]): number => hints.reduce((mask, hint) => mask | (1 << HINTS.indexOf(hint)), 0);

/** What is never part of the text around it. */
export const FURNITURE = maskOf(
  'comments',
  'sidebar',
  'footer',
  'menu',
  'related',
  'share',
  'signup',
  'advert',
  'popup',
  'tags',
);

export const COMMENTS = maskOf('comments');

const BY_TAG = new Map<string, Hint>([
  ['article', 'article'],
  ['main', 'main'],
  ['aside', 'sidebar'],
  ['footer', 'footer'],
  ['header', 'header'],
  ['nav', 'menu'],
  ['form', 'form'],
  ['label', 'form'],
  ['button', 'control'],
  ['figure', 'caption'],
  ['figcaption', 'caption'],
  ['details', 'question'],
  ['time', 'byline'],
]);
const NAMING = new Set(['role', 'itemprop', 'data-testid', 'data-component']);
const ANCHORS = /^(?:h[1-6]|dt|a)$/;
/** Classes that describe the topic, a state or the style, and not the element: `tag-comments`, `has-sidebar`, `md:hidden`. */
const BESIDE_THE_POINT = /^(?:tag|category|has|with|no|is|text|bg|overflow|items|justify)-|:|commentary/;

/** So much of an element's names is read. */
const LONGEST = 300;

const TERMS = HINTS.flatMap((hint) => WORDS[hint].split(' ').map((term) => ({ term, mask: maskOf(hint) })));
const MASKS = new Map(TERMS.map(({ term, mask }) => [term.replaceAll('.', ''), mask]));
const ANY_TERM = new RegExp(
  TERMS.map(({ term }) => term)
    .sort((a, b) => b.length - a.length)
    .join('|')
    .replaceAll('.', '\\b'),
  'g',
);

export interface Names {
  readonly hints: number;
  /** In lower case, each once. */
  readonly words: readonly string[];
  /** Equal for elements that have the same tag and first class. */
  readonly hash: number;
}

function hashOf(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return hash;
}

/** Reads the names of one page's elements. Most of them repeat. */
export class NameReader {
  private readonly known = new Map<string, Names>();
  private readonly single = new Map<string, Omit<Names, 'hash'>>();

  of(element: TreeNode): Names {
    const { name, attributes } = element;
    let [classes, others] = ['', ''];
    // The classes of the whole page say nothing about a part of it.
    for (let i = 0; i < attributes.length && name !== 'body' && name !== 'html'; i += 2) {
      const key = attributes[i]!;
      if (key === 'class') classes = attributes[i + 1]!;
      else if (NAMING.has(key) || (key === 'id' && !isNamedForItsTopic(element))) others += ` ${attributes[i + 1]}`;
    }
    const stated = `${name} ${classes} ${others}`;
    let names = this.known.get(stated);
    if (!names) this.known.set(stated, (names = this.read(name, classes.slice(0, LONGEST), others.slice(0, LONGEST))));
    return names;
  }

  private read(tag: string, classes: string, others: string): Names {
    const ofTag = BY_TAG.get(tag);
    let hints = ofTag && !classes.includes('footnote') ? maskOf(ofTag) : 0;
    const words = [`<${tag}`];
    for (const name of `${tag.includes('-') ? tag : ''} ${classes} ${others}`.match(/\S+/g) ?? []) {
      let read = this.single.get(name);
      if (!read) this.single.set(name, (read = readName(name)));
      hints |= read.hints;
      for (const word of read.words) if (!words.includes(word)) words.push(word);
    }
    return { hints, words, hash: hashOf(tag + (/[a-z_-]+/i.exec(classes)?.[0] ?? '')) };
  }
}

/** A manual's section about comments has the id `comments`. It stands in a row of others like it, or is named as in code. */
function isNamedForItsTopic(element: TreeNode): boolean {
  if (ANCHORS.test(element.name) || /[.(]/.test(element.attribute('id')!)) return true;
  const classes = element.attribute('class');
  if (!classes && element.name !== 'section') return false;
  return (['previous', 'next'] as const).some((side) => {
    let other = element[side];
    while (other && other.kind !== 'element') other = other[side];
    return other?.name === element.name && other.has('id') && other.attribute('class') === classes;
  });
}

/** One class, id or the like. */
function readName(name: string): Omit<Names, 'hash'> {
  if (BESIDE_THE_POINT.test(name)) return { hints: 0, words: [] };
  const words = name.match(/[A-Z]*[a-z]+|[A-Z]+/g)?.map((word) => word.toLowerCase()) ?? [];
  let hints = 0;
  for (const term of words.join('-').match(ANY_TERM) ?? []) hints |= MASKS.get(term)!;
  return { hints, words: words.filter((word) => word.length > 1) };
}

const NEVER_ROLES = new Set(['navigation', 'contentinfo', 'search', 'dialog', 'menu', 'menubar']);
const NEVER_CLASSES =
  /(?:^|\s)(?:breadcrumbs?|cookie-?(?:banner|notice|consent|bar)|headerlink|hash-link|mw-editsection|mw-jump-link|printfooter|dw__toc|docInfo|pageId|share-buttons|ads?|advert(?:isement)?|skip-link|navheader|navfooter)(?:\s|$)/i;
const FOR_SCREEN_READERS = /(?:^|\s)(?:sr-only|screen-reader-text|visually-?hidden)(?:\s|$)/i;
/** A short request to turn JavaScript on. */
const NOTICE_NODES = 100;
const SCRIPT_NOTICE = /^[^]{0,200}javascript[^]{0,200}$/i;

/** Menus, dialogs, edit links and the like. One that was left open, and so holds the page's content, doesn't count. */
export function isNeverContent(element: TreeNode, document: DocumentNode): boolean {
  const { name } = element;
  if (name === 'td' || name === 'th') return false;
  if (name === 'noscript')
    return element.end - element.order < NOTICE_NODES && SCRIPT_NOTICE.test(document.textOf(element).trim());
  const classes = element.attribute('class') ?? '';
  const isMarked =
    name === 'nav' ||
    name === 'dialog' ||
    NEVER_ROLES.has(element.attribute('role') ?? '') ||
    NEVER_CLASSES.test(classes) ||
    // In a table such text says what an icon means.
    (FOR_SCREEN_READERS.test(classes) && !element.closest('table'));
  return isMarked && name !== 'body' && name !== 'html' && (name === 'h1' || !holdsLandmark(element, document));
}

/** It is, or has, the page's `main` or its last `h1`. */
export function holdsLandmark({ order, end }: TreeNode, document: DocumentNode): boolean {
  return document.remember(landmarksOf, landmarksOf).some((at) => at >= order && at <= end);
}

function landmarksOf({ nodes }: DocumentNode): number[] {
  return [nodes.find(({ name }) => name === 'main'), nodes.findLast(({ name }) => name === 'h1')].map(
    (node) => node?.order ?? -1,
  );
}
