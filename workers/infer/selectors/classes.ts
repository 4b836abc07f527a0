// What a class or an id says about its element, and so how long a selector that uses it will last.
import type { TreeNode } from '../../page/tree/node.js';

/**
 * `meaning`: price, card-title. `utility`: mt-2, col-md-4. `state`: odd, active, sale. `numbered`: post-17.
 * `generated`: css-1x2ab3, which the site's next build will change.
 */
export type NameKind = 'meaning' | 'utility' | 'state' | 'numbered' | 'generated';

const oneOf = (words: string): string => words.trim().split(/\s+/).join('|');

const UTILITY = new RegExp(
  `[:[/!@%]|^-|^(?:${oneOf(`[mp][trblxyse]? [whz] min-[wh] max-[wh] gap space-[xy] inset top left right bottom col cols
    offset order span grid-cols basis bg border rounded shadow opacity font fw fs lh leading tracking align justify items self
    object overflow whitespace line-clamp aspect d float pull position transition duration ease break cursor has u uk pure small
    medium large size fa icon`)})-|^text-(?:[a-z]+-\\d+|\\d?x[sl]|${oneOf(`sm md lg base left right center start end muted
    white black primary secondary success danger warning info dark light nowrap truncate uppercase bold`)})$|^flex-|^(?:${oneOf(`
    flex grid block inline inline-block inline-flex relative absolute fixed sticky row col column columns container
    container-fluid clearfix clear cf border rounded shadow truncate uppercase lowercase capitalize italic bold underline
    group left right center small large grow shrink transition wrap alignwide alignfull alignleft alignright aligncenter
    img-fluid img-responsive span\\d+ is-layout-.* .*-is-layout-.*`)})$`,
);
const STATE = new RegExp(
  `^(?:odd|even|age|is|has|ng|js|status|format|tag|category|product_cat|product_tag)[-_]|(?:^|[-_])(?:${oneOf(`odd even alt first last
    active current selected open closed hover focus visible hidden loaded loading lazy lazyload lazyloaded featured sticky new
    sale hot unread updated instock outofstock`)})$|^row[-_]?[a-z0-9]$`,
  'i',
);
const GENERATED_PREFIX =
  /^(?:css|sc|jsx|svelte|emotion|astro|styled|tw|wp-elements|wp-container|elementor-element)-|^jss\d|^_/;
/** CSS modules: Card_price__3xK9a, and price--3xK9a. */
const HASHED_END = /^(.*[a-z]{3}.*?(?:_{1,3}|-{1,2}))([A-Za-z0-9][\w-]{4,9})$/;

function looksRandom(part: string): boolean {
  if (part.length < 5) return false;
  if (/\d[a-z]+\d|[a-z]\d+[a-z].*\d|^\d+[a-z]{3}|^[a-z]{1,3}\d+[a-z]+$/i.test(part)) return true;
  if (
    /\d/.test(part) &&
    /[a-z]/.test(part) &&
    /[A-Z]/.test(part) &&
    !/^[A-Za-z][a-z]{2,}(?:[A-Z][a-z]+)*\d*$/.test(part)
  )
    return true;
  // Words in camel case have runs of small letters, and a hash such as kXbTqw has not.
  const words = part.match(/[A-Z]+[a-z]*|[a-z]+/g) ?? [];
  return (words.length >= 3 && part.length / words.length < 2.9) || /^[b-df-hj-np-tv-xz]{6,}$/i.test(part);
}

export function kindOfName(name: string): NameKind {
  if (GENERATED_PREFIX.test(name)) return 'generated';
  if (UTILITY.test(name)) return 'utility';
  if (name.split(/[-_]+/).some(looksRandom)) return 'generated';
  if (STATE.test(name)) return 'state';
  return /\d{2}|[-_]\d/.test(name) ? 'numbered' : 'meaning';
}

/** The part of a generated class that outlives a build: `Card_price__` of `Card_price__3xK9a`. */
export function stemOf(name: string): string | undefined {
  const stem = HASHED_END.exec(name)?.[1];
  return stem !== undefined && kindOfName(stem) === 'meaning' ? stem : undefined;
}

const NONE: readonly string[] = [];
const classLists = new WeakMap<TreeNode, readonly string[]>();

export function classesOf(element: TreeNode): readonly string[] {
  if (element.attributes.length === 0) return NONE;
  let classes = classLists.get(element);
  if (!classes) classLists.set(element, (classes = element.attribute('class')?.match(/[^ \t\n\f\r]+/g) ?? NONE));
  return classes;
}
