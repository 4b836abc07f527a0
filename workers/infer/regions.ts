// How likely a part of a page is to hold what the page is for, rather than menus, side bars and footers.
import { anyWord, type Box } from './boxes.js';

const FRAME_TAGS = /^(?:nav|aside|footer|header|dialog)$/;
const FRAME_ROLES = /^(?:navigation|banner|contentinfo|complementary|search|dialog|menu|menubar|tablist)$/;
const FRAME_WORDS =
  anyWord(`(?:mega|sub|main|top)?menus? (?:main|sub|top|side)?nav navbar navigation navbox nav(?:header|footer) side-bar
  footer masthead breadcrumbs? pagination pager paging filters? facets? dropdown cookies? consent modal popup drawer share sharing
  social toolbar languages catlinks`);
const SIDE_WORDS =
  anyWord(`related similar recommended recommendations? upsells? cross-sells? recently popular trending widget
  comments? commentlist tabs faqs? accordion carousel slider swiper slick header tagcloud`);

/** These may be longer than what they follow. */
const AFTERWORDS = /^(?:related|comments?|commentlist)\b/;

const FRAME = 0.08;
export const SIDE = 0.35;

const weights = new WeakMap<Box, number>();
const mainParts = new WeakMap<Box, ReadonlySet<Box>>();

const isMain = ({ tag, element }: Box): boolean => tag === 'main' || element.attribute('role') === 'main';
const proseOf = ({ characters, linkCharacters }: Box): number => characters - linkCharacters;

/** A wrapper of the whole content may well have a class such as `with-sidebar`. */
function holdsContent(box: Box): boolean {
  const body = box.upTo().at(-1)!;
  const whole = box.upTo().find(isMain) ?? body;
  if (!mainParts.has(body))
    mainParts.set(
      body,
      new Set(
        body
          .all()
          .filter(isMain)
          .flatMap((main) => main.upTo()),
      ),
    );
  return (
    mainParts.get(body)!.has(box) || (proseOf(box) > 0.45 * proseOf(whole) && box.characters > 0.35 * whole.characters)
  );
}

function ownWeight(box: Box): number {
  const { tag, element, words, parent } = box;
  // An article's header and footer hold its title, author and date.
  const isOfArticle =
    /^(?:header|footer)$/.test(tag) && parent!.upTo().some((one) => one.tag === 'article' || isMain(one));
  if (isOfArticle) return 1;
  const isFrame = FRAME_TAGS.test(tag) || FRAME_ROLES.test(element.attribute('role') ?? '');
  if (isFrame) return holdsContent(box) ? SIDE : FRAME;
  if (box.hidden) return SIDE / 2;
  // A post's classes name its tags and categories, which may be any word.
  if (words === '' || tag === 'article') return 1;
  const weight = FRAME_WORDS.test(words) ? FRAME * 1.5 : SIDE_WORDS.test(words) ? SIDE : 1;
  return weight < 1 && !AFTERWORDS.test(words) && holdsContent(box) ? 1 : weight;
}

/** 1 for the content, down to `FRAME` for the site's frame. */
export function weightOf(box: Box): number {
  if (!box.parent) return 1;
  if (!weights.has(box)) weights.set(box, isMain(box) ? 1 : Math.min(weightOf(box.parent), ownWeight(box)));
  return weights.get(box)!;
}

export const isInMain = (box: Box): boolean => box.upTo().some(isMain);
