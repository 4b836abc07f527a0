// Finds the link to a listing's next page in HTML, by weighing all that the page says about each URL.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { addressOf, type Move, moveBetween } from './addresses.js';
import { hasRel, hrefOf, type Sign, SignReader } from './controls.js';
import { type Place, placeNumbers } from './numbers.js';

type Evidence = Sign | Place | Move | 'offSite' | 'samePath' | 'inDocument';

/** A URL, and the evidence of all the links to it. */
interface Target {
  readonly url: string;
  readonly move: Move;
  readonly evidence: Set<Evidence>;
}

const WEIGHTS: Partial<Record<Evidence, number>> = {
  following: 5,
  preceding: 1,
  unplaced: 1,
  rel: 2,
  nextWord: 2,
  older: 2,
  nextName: 1.5,
  nextInPhrase: 1,
  more: 1,
  arrow: 1,
  doubleArrow: 0.75,
  wordless: 0.5,
  pager: 1,
  next: 1.5,
  later: 1,
  successor: 1,
  paged: 0.5,
  aside: -0.5,
  carousel: -2,
};
const ENOUGH = 2;

/** Why a URL is not the next page, whatever speaks for it. */
function objection({ move, evidence }: Target): string | undefined {
  const has = (...any: Evidence[]): boolean => any.some((one) => evidence.has(one));
  const saysNext = has('rel', 'nextWord', 'older');
  const advances = move === 'next' || move === 'later';
  if (move === 'same' || has('current')) return 'this page';
  if (move === 'view') return 'another view of this page';
  if (has('following') && (advances || move === 'successor' || move === 'paged' || has('pager', 'samePath')))
    return undefined;
  if (has('disabled')) return 'disabled';
  if (has('offSite') && move !== 'paged') return 'another site';
  if (move === 'earlier' && !(has('older') || (has('rel') && has('nextWord')))) return 'an earlier page';
  if (has('newer') || (has('other', 'end') && !saysNext && !has('nextName', 'arrow'))) return 'another page';
  // Blogs call their older posts "previous", and point left to them.
  if (has('previous', 'previousName', 'backArrow') && !saysNext && move !== 'next') return 'the previous page';
  if (move === 'next') return undefined;
  if (has('item', 'carousel')) return 'the next item';
  if (advances)
    return saysNext || has('nextName', 'nextInPhrase', 'more', 'arrow', 'doubleArrow') ? undefined : 'some later page';
  if (move === 'successor') return has('title') && !has('pager') ? 'the next item' : undefined;
  if (move === 'paged') return saysNext || has('nextName', 'arrow', 'more') ? undefined : 'a page of another listing';
  if (has('title', 'word', 'inDocument')) return 'the next item';
  return saysNext || (has('pager') && has('nextName', 'arrow')) ? undefined : 'no pager';
}

/** An article, a product and a manual's chapter have neighbours, which a bare "Next" leads to. */
const marksDocument = (node: TreeNode): boolean =>
  node.name === 'meta'
    ? node.attribute('property') === 'og:type' && /^(?:article|product)$/.test(node.attribute('content') ?? '')
    : (node.name === 'link' || node.name === 'a') && (hasRel(node, /^up$/i) || node.attribute('accesskey') === 'u');

export function nextInPager(
  document: DocumentNode,
  pageUrl: string,
  resolve: (href: string) => URL | undefined,
): string | undefined {
  const here = addressOf(new URL(pageUrl));
  const targets = new Map<string, Target>();
  const links = new Map<TreeNode, Target>();
  const inDocument = document.nodes.some(marksDocument);
  for (const node of document.nodes) {
    const href = node.kind === 'element' ? hrefOf(node) : undefined;
    const url = href === undefined ? undefined : resolve(href);
    if (!url) continue;
    if (!targets.has(url.href)) {
      const there = addressOf(url);
      const move = moveBetween(here, there);
      const evidence = new Set<Evidence>([move]);
      if (there.host !== here.host) evidence.add('offSite');
      else if (there.path === here.path && move === 'unrelated') evidence.add('samePath');
      if (inDocument) evidence.add('inDocument');
      targets.set(url.href, { url: url.href, move, evidence });
    }
    links.set(node, targets.get(url.href)!);
  }

  const places = placeNumbers(document, links);
  const reader = new SignReader(document);
  for (const [link, { evidence }] of links) {
    for (const sign of reader.signsOf(link)) evidence.add(sign);
    if (places.has(link)) evidence.add(places.get(link)!);
  }

  let best = { url: undefined as string | undefined, score: 0 };
  for (const target of targets.values()) {
    const score = [...target.evidence].reduce((sum, one) => sum + (WEIGHTS[one] ?? 0), 0);
    if (score >= ENOUGH && score > best.score && !objection(target)) best = { url: target.url, score };
  }
  return best.url;
}
