// Where an article's author and date stand: by its title, and not in the comments or in the teasers of other articles.
import type { TreeNode } from '../tree/node.js';
import { contains, labelled, type Line, type VisiblePage } from '../visible.js';

export interface BylineLine extends Line {
  readonly index: number;
  /** 1 right by the title, and less the further off it is. */
  readonly closeness: number;
}

/** The short lines that may hold the byline, in order. */
export interface Byline {
  readonly title: TreeNode | undefined;
  /** On other pages, a name or a date far from the title is seldom the page's own. */
  readonly isArticle: boolean;
  readonly near: readonly BylineLine[];
  /** There are many more of these, so they are read only if the near ones give nothing. */
  readonly far: readonly BylineLine[];
}

const ELSEWHERE = labelled(
  'nav|navbar|menu|comments(?! (?:count|link))|comment (?:list|body|author|meta|metadata)|commentlist|respond|related|recommended|recommendations?|recent|popular|trending|latest|teaser|site (?:footer|header)|topbar|top bar|contentinfo|figcaption|caption|credit|blockquote|testimonials?|reviews|carousel|modal|dialog|select|ticker|post navigation',
);
const PERHAPS_ELSEWHERE = labelled('aside|sidebar|widget(?! (?:container|wrap))|card|comment');
const LONGEST_LINE = 220;
const PROSE = 160;
const [BEFORE, AFTER, MOST_LINES] = [8, 45, 600];

/** Whether the node is in a `header` that the title is not in, as the day's date is on a newspaper's pages. */
function isInSiteHeader(node: TreeNode, title: TreeNode, visible: VisiblePage): boolean {
  let shared = node.parent!;
  while (!contains(shared, title)) shared = shared.parent!;
  if (shared.name === 'article' || shared.closest('article')) return false;
  return shared.name === 'body' || (visible.lineAt(shared) === 0 && shared.name !== 'main');
}

export function bylineOf(visible: VisiblePage, title: TreeNode | undefined, isArticle: boolean): Byline {
  const { lines } = visible;
  const start = title ? visible.lineAt(title) : 0;
  const [near, far]: [BylineLine[], BylineLine[]] = [[], []];
  let paragraphs = 0;
  for (let index = Math.max(start - BEFORE, 0); index < Math.min(lines.length, start + MOST_LINES); index++) {
    const line = lines[index]!;
    const node = line.nodes[0]!;
    if (index > start && line.text.length > PROSE) paragraphs++;
    if (line.text.length > LONGEST_LINE || (title && contains(title, node))) continue;
    const distance = index - start;
    let closeness = distance < 0 ? 0.85 + distance * 0.05 : 1 - distance * 0.01 - Math.max(paragraphs - 1, 0) * 0.15;
    if (!title || distance > AFTER || (distance < 0 && isInSiteHeader(node, title, visible))) closeness = 0;
    (closeness > 0 ? near : far).push({ text: line.text, nodes: line.nodes, index, closeness: Math.max(closeness, 0) });
  }
  return { title, isArticle, near, far };
}

/** 0 in the article itself, 1 in a part that is surely about something else, and between those if it may be. */
export const remoteness = (node: TreeNode, visible: VisiblePage, title: TreeNode | undefined): number =>
  visible.within(node, ELSEWHERE, title) ? 1 : visible.within(node, PERHAPS_ELSEWHERE, title) ? 0.3 : 0;
