// The links of a page, and what each one's label, markup and surroundings say about it.
import { innerTextOf } from '../inner-text.js';
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { readWording } from '../../../src/model/pager-words.js';

export type Sign =
  | 'rel'
  | 'nextWord'
  | 'nextInPhrase'
  | 'older'
  | 'more'
  | 'nextName'
  | 'arrow'
  | 'doubleArrow'
  | 'backArrow'
  | 'previous'
  | 'previousName'
  | 'newer'
  | 'end'
  | 'item'
  | 'title'
  | 'word'
  | 'wordless'
  | 'disabled'
  | 'pager'
  | 'carousel'
  | 'aside';

/** Where a "load more" button keeps the address that its script asks for. */
const SCRIPT_TARGETS = ['data-href', 'data-url', 'data-next', 'data-next-url', 'data-next-page', 'hx-get'];
const isAddress = (value: string | undefined): boolean => /^(?:https?:|\.{0,2}\/|\?)/.test(value ?? '');

export const hasRel = (element: TreeNode, rel: RegExp): boolean => rel.test(element.attribute('rel') ?? '');

export function hrefOf(element: TreeNode): string | undefined {
  const { name } = element;
  if (name === 'link') return hasRel(element, /\b(?:next|prev)/i) ? element.attribute('href') : undefined;
  if (name === 'option') return [element.attribute('value')].find(isAddress);
  if (name !== 'a' && name !== 'area' && name !== 'button') return undefined;
  const href = element.attribute('href')?.trim();
  if (href && !/^(?:#|javascript:)/i.test(href)) return href;
  return SCRIPT_TARGETS.map((attribute) => element.attribute(attribute)).find(isAddress);
}

/** An element's class, id and the like as lower-case words: `btnNext` gives `btn next`. */
function namesOf({ attributes, name }: TreeNode): string {
  let names = name.includes('-') ? name : '';
  for (let at = 0; at < attributes.length; at += 2) {
    const value = attributes[at + 1]!;
    if (/^(?:class|id|data-(?:test-?id|icon|role|action)|aria-roledescription)$/.test(attributes[at]!)) {
      // A utility class with a variant, such as `disabled:opacity-50`, says nothing of the present state.
      names += ` ${value.includes(':') ? value.replace(/\S*:\S*/g, '') : value}`;
    } else if (name === 'use' || (name === 'img' && attributes[at] === 'src'))
      names += ` ${value.slice(-200).split('/').at(-1)}`;
  }
  return names
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z]+/g, ' ');
}

const elementBeside = (node: TreeNode, side: 'previous' | 'next'): boolean => {
  let sibling = node[side];
  while (sibling && sibling.kind !== 'element') sibling = sibling[side];
  return sibling !== null;
};

/** The element, and those that hold nothing else, such as its `li`. */
function withWrappers(element: TreeNode): TreeNode[] {
  const chain = [element];
  for (let at = element; at.parent && chain.length < 3; chain.push((at = at.parent)))
    if (elementBeside(at, 'previous') || elementBeside(at, 'next') || at.parent.name === 'body') break;
  return chain;
}

export function isMarkedCurrent(element: TreeNode): boolean {
  return withWrappers(element).some(
    (node) =>
      (node.attribute('aria-current') ?? 'false') !== 'false' ||
      node.has('selected') ||
      /(?<!\b(?:not|non|in|un|no)) (?:current|currentpage|active|selected|cur|curr|on|now|this)\b/.test(namesOf(node)),
  );
}

const SURROUNDINGS: readonly (readonly [Sign, RegExp])[] = [
  ['pager', /pagin|pager|paging|pag(?:e|es|i) ?(?:nav|num|link|list|bar)|\bpages\b|load ?more/],
  ['carousel', /carr?ousel|slider|slideshow|swiper|\bslick|\bowl\b|\bsplide|lightbox|calendar|datepicker/],
  [
    'item',
    /\b(?:post|article|product|entry|story) (?:navigation|nav|next)\b|\bnext ?(?:post|article|product|story)\b|adjacent/,
  ],
  ['aside', /\b(?:aside|sidebar|related)\b/],
];
/** How far up each is looked for. The names of a page's outer elements say what it holds, not what a link is. */
const REACH: Partial<Record<Sign, number>> = { pager: 4, carousel: 5, item: 3, aside: 6 };

const FORWARD = '>›→⇒⟶➔➜➝➞➡▶▸►▷❯⟩〉＞˃⇨';
const BACKWARD = '<‹←⇐⟵⬅◀◂◄◁❮⟨〈＜˂⇦';
/** In right-to-left text a browser mirrors `>` and `»`, but not these. */
const UNMIRRORED = /[→⇒⟶➔➜➝➞➡▶▸►▷⇨←⇐⟵⬅◀◂◄◁⇦]/;

function arrowIn(label: string, rightToLeft: boolean): Sign | undefined {
  const marks = label.replace(/[»≫》]/g, '>>').replace(/[«≪《]/g, '<<');
  const [right, left] = [FORWARD, BACKWARD].map((arrows) => [...marks].filter((mark) => arrows.includes(mark)).length);
  if (right === left) return undefined;
  if (/[|⇥⏭]/.test(label)) return 'end';
  if (right! > left! === (rightToLeft && UNMIRRORED.test(label))) return 'backArrow';
  return right! + left! > 1 ? 'doubleArrow' : 'arrow';
}

function signsOfLabel(label: string): Sign[] {
  // In "Next page (Last orders)" the brackets name an entry, whose words say nothing of the way.
  const lead = /^([^(]{1,30})\(.+\)$/u.exec(label)?.[1];
  const way = lead === undefined ? undefined : signsOfLabel(lead)[0];
  if (way === 'nextWord' || way === 'previous') return [way, 'title'];
  const { meanings, otherWords } = readWording(label);
  const has = meanings.has.bind(meanings);
  if (otherWords > 4) return ['title'];
  if (has('item') && (has('next') || has('older') || has('previous') || has('newer'))) return ['item', 'nextInPhrase'];
  if (has('older')) return [otherWords < 2 ? 'older' : 'more'];
  if (has('newer') && otherWords < 2) return ['newer'];
  if (has('end') && otherWords < 2) return ['end'];
  if (has('previous') && otherWords < 2) return ['previous'];
  if (has('next')) return otherWords === 0 ? ['nextWord'] : ['nextInPhrase', otherWords > 1 ? 'title' : 'word'];
  if (has('more')) return otherWords > 1 ? ['more', 'title'] : ['more'];
  return otherWords > 1 || has('item') ? ['title'] : otherWords === 1 ? ['word'] : [];
}

/** Reads the signs of one page's links. */
export class SignReader {
  readonly #document: DocumentNode;
  readonly #surroundings = new Map<TreeNode, Sign[]>();

  constructor(document: DocumentNode) {
    this.#document = document;
  }

  signsOf(link: TreeNode): Set<Sign> {
    const text = innerTextOf(link, this.#document);
    const inner = this.#document.nodes.slice(link.order + 1, Math.min(link.end + 1, link.order + 12));
    const stated = [link, ...inner].flatMap((node) =>
      node.name === 'title'
        ? this.#document.textOf(node)
        : ['aria-label', 'title', 'alt'].flatMap((name) => node.attribute(name) ?? []),
    );
    // An icon font draws the word `chevron_right` as an arrow.
    const isIcon = /^(?:chevron|arrow|navigate|keyboard|last|first)_\w+$/.test(text);
    const signs = new Set([isIcon ? '' : text, ...stated].flatMap(signsOfLabel));
    const wrappers = withWrappers(link);
    const names = [...wrappers, ...inner].map(namesOf).join(' ') + (isIcon ? ` ${text.replaceAll('_', ' ')}` : '');

    if (hasRel(link, /\bnext\b/i)) signs.add('rel');
    if (hasRel(link, /\bprev/i) || /\bprev/.test(names)) signs.add('previousName');
    else if (/\b(?:page|btn|pg)?(?:next(?:page|link|btn|postslink)?|older|forward)\b/.test(names))
      signs.add('nextName');
    const isWordless = !/[\p{L}\p{N}]/u.test(text) || isIcon;
    if (hasRel(link, /\b(?:last|first)\b/i)) signs.add('end');
    // `last` is also the usual class of a list's last member.
    if (isWordless && /\b(?:last|first|end)/.test(names) && !/next/.test(names) && !signs.has('nextWord'))
      signs.add('end');
    const arrow = text.length < 20 && (arrowIn(text, this.#isRightToLeft(link)) ?? this.#iconArrow(link, names));
    if (arrow) signs.add(arrow);
    else if (isWordless) signs.add('wordless');
    if (wrappers.some((node) => node.attribute('aria-disabled') === 'true' || node.has('disabled')))
      signs.add('disabled');
    if (/\b(?:disabled?|unavailable)\b/.test(names)) signs.add('disabled');

    let depth = 0;
    for (let node: TreeNode | null = link; node && node.name !== 'body' && depth <= 6; node = node.parent, depth++)
      for (const sign of this.#around(node)) if (depth <= REACH[sign]!) signs.add(sign);
    return signs;
  }

  #iconArrow(link: TreeNode, names: string): Sign | undefined {
    const side = /(?:arrow|chevron|angle|caret|icon|arr)s? ?(?:\w+ )?(right|left)/.exec(names)?.[1];
    if (side === undefined) return undefined;
    if ((side === 'right') === this.#isRightToLeft(link)) return 'backArrow';
    return /double|angles|chevrons/.test(names) ? 'doubleArrow' : 'arrow';
  }

  #isRightToLeft(link: TreeNode): boolean {
    let node: TreeNode | null = link;
    while (node && !node.has('dir') && node.name !== 'html') node = node.parent;
    const direction = node?.attribute('dir');
    return direction ? /rtl/i.test(direction) : /^(?:ar|he|fa|ur)\b/i.test(node?.attribute('lang') ?? '');
  }

  #around(node: TreeNode): Sign[] {
    let signs = this.#surroundings.get(node);
    if (!signs) {
      const names = `${node.name} ${namesOf(node)} ${node.attribute('aria-label')?.toLowerCase() ?? ''}`;
      signs = SURROUNDINGS.filter(([, pattern]) => pattern.test(names)).map(([sign]) => sign);
      this.#surroundings.set(node, signs);
    }
    return signs;
  }
}
