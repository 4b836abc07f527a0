// What an element's tag, class, id and role say about its part in the page.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

/** A word matches inside a longer one too. A `.` after it, or before it, says that the word ends, or starts, there. */
const WORDS = {
  body: 'articlebody article-body article-content article-text entry-content post-content post-body post-text story-body rich-text richtext rte. wysiwyg prose markdown parser-output',
  article: 'article entry story .post. blog',
  main: '.main primary',
  content: 'content .body .text.',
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
  related: 'related recommend popular trending read-more readmore more-stories .also. latest recent similar upsell outbrain taboola',
  share: 'share sharing social addthis .follow',
  signup: 'newsletter subscri signup sign-up .cta. promo paywall donat optin',
  advert: '.ad. .ads advert sponsor .dfp',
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
const BESIDE_THE_POINT = /(?<!\S)(?:(?:tag|category|has|with|no|is|text|bg|overflow|items|justify)-\S+|[^\s:]+:\S+)/g;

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
    if (!names) this.known.set(stated, (names = read(name, classes.slice(0, LONGEST), others.slice(0, LONGEST))));
    return names;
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

function read(tag: string, classes: string, others: string): Names {
  const text = `${tag.includes('-') ? tag : ''} ${classes} ${others}`
    .replace(BESIDE_THE_POINT, '')
    .replace(/([a-z])(?=[A-Z])|[_\d]+/g, '$1-')
    .toLowerCase();
  const ofTag = BY_TAG.get(tag);
  let hints = ofTag && !text.includes('footnote') ? maskOf(ofTag) : 0;
  for (const term of text.match(ANY_TERM) ?? []) hints |= MASKS.get(term)!;
  return {
    hints,
    words: [`<${tag}`, ...new Set(text.match(/[a-z]{2,}/g))],
    hash: hashOf(tag + (/[a-z_-]+/i.exec(classes)?.[0] ?? '')),
  };
}

const NEVER_ROLES = new Set(['navigation', 'contentinfo', 'search', 'dialog', 'menu', 'menubar']);
const NEVER_CLASSES =
  /(?:^|\s)(?:breadcrumbs?|cookie-?(?:banner|notice|consent|bar)|headerlink|hash-link|mw-editsection|mw-jump-link|printfooter|share-buttons|ads?|advert(?:isement)?|sr-only|screen-reader-text|visually-?hidden|skip-link)(?:\s|$)/i;

/** Menus, dialogs, edit links and the like. One that was left open, and so holds the page's content, doesn't count. */
export function isNeverContent(element: TreeNode, document: DocumentNode): boolean {
  const { name, order, end } = element;
  const isMarked =
    name === 'nav' ||
    name === 'dialog' ||
    NEVER_ROLES.has(element.attribute('role') ?? '') ||
    NEVER_CLASSES.test(element.attribute('class') ?? '');
  return (
    isMarked &&
    name !== 'body' &&
    name !== 'html' &&
    !document.remember(landmarksOf, landmarksOf).some((at) => at > order && at <= end)
  );
}

function landmarksOf({ nodes }: DocumentNode): number[] {
  return [nodes.find(({ name }) => name === 'main'), nodes.findLast(({ name }) => name === 'h1')].map(
    (node) => node?.order ?? 0,
  );
}
