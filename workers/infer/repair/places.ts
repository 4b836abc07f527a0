// Where in a page an element stands, apart from any selector: so that one can be checked by other means than it uses.
import type { DocumentNode } from '../../page/tree/document.js';
import type { TreeNode } from '../../page/tree/node.js';
import { Box } from '../boxes.js';
import { groupBy } from '../counting.js';
import { advertFilters } from '../records/adverts.js';
import { classesOf, kindOfName } from '../selectors/classes.js';
import { labelsOf } from '../selectors/labels.js';
import { ancestorsOf, holds } from '../tree.js';
import type { OpenPage } from './pages.js';

export interface Spot {
  readonly node: TreeNode;
  readonly document: DocumentNode;
  /** The record. The default is the whole page. */
  readonly scope?: TreeNode;
}

/** Where one case's earlier value stands. */
export interface Location {
  /** What a selector should find. Where the value has been struck out, that is the one which has taken its place. */
  readonly nodes: readonly TreeNode[];
  /** They show the earlier value as one that no longer holds. */
  readonly former: readonly TreeNode[];
}

const FRAME_NAME = /^(?:sidebar|widget|widget-area|menu|site-(?:header|footer)|related.*)$/;

export const visibleLength = (text: string): number => text.replace(/\s+/g, '').length;

/** For each node, how much text comes before it. */
function textOffsets({ nodes }: DocumentNode): number[] {
  let total = 0;
  const isShown = ({ kind, parent }: TreeNode): boolean => kind === 'text' && !/^(?:script|style)$/.test(parent!.name);
  return [0, ...nodes.map((node) => (total += isShown(node) ? visibleLength(node.value) : 0))];
}

export function textLengthOf({ order, end }: TreeNode, document: DocumentNode): number {
  const offsets = document.remember(textOffsets, textOffsets);
  return offsets[end + 1]! - offsets[order]!;
}

export const wordsIn = (node: TreeNode, document: DocumentNode): string[] =>
  document.textOf(node).match(/\p{L}{2,}/gu) ?? [];

export const innermost = (nodes: readonly TreeNode[]): TreeNode[] =>
  nodes.filter((node, i) => !nodes[i + 1] || !holds(node, nodes[i + 1]!));

export const isByPosition = (css = ''): boolean => /:(?:nth|first|last)-|:has\(\+/.test(css);

/** The node, and its ancestors short of `top`. */
export const lineOf = (node: TreeNode, top?: TreeNode): TreeNode[] =>
  node === top ? [] : [node, ...ancestorsOf(node, top)];

export const pathOf = (node: TreeNode, top?: TreeNode): string =>
  lineOf(node, top)
    .map(({ name }) => name)
    .join(' ');

const lastingClassesOf = (node: TreeNode): string[] =>
  classesOf(node).filter((name) => !['state', 'numbered'].includes(kindOfName(name)));

/** Tells two lists of one page apart, such as tags and categories. */
export const kindOf = (node: TreeNode, top?: TreeNode): string =>
  [pathOf(node, top), ...[node, node.parent!].map((one) => lastingClassesOf(one)[0])].join('|');

/** In what surrounds a page's own content: menus, side columns and the site's footer. */
export function isInFrame(node: TreeNode): boolean {
  const line = lineOf(node).filter(({ name }) => name !== 'body' && name !== 'html');
  const isInContent = line.some(({ name }) => name === 'main' || name === 'article');
  return line.some(
    (one) =>
      /^(?:nav|aside)$/.test(one.name) ||
      (one.name === 'footer' && !isInContent) ||
      [one.attribute('id') ?? '', ...classesOf(one)].some((name) => FRAME_NAME.test(name)),
  );
}

export const isInHeading = (node: TreeNode): boolean => lineOf(node).some(({ name }) => /^h[1-6]$/.test(name));

export function isAdvert(record: TreeNode, { document, live: { url, headers } }: OpenPage): boolean {
  return advertFilters(new Box(record, { document, url, baseUrl: url, headers })).length > 0;
}

function featuresOf({ node, document, scope }: Spot): string[] {
  const classes = lineOf(node, scope).flatMap((one, up) => lastingClassesOf(one).map((name) => `${up}.${name}`));
  const labels = labelsOf(node, document, scope).filter(({ isStated }) => isStated);
  return [...classes, ...labels.map(({ text }) => text)];
}

/** A test of whether a spot is like the given ones: on one of their paths, with all that they have in common there. */
export function likeThose(spots: readonly Spot[]): (spot: Spot) => boolean {
  const byPath = groupBy(spots, ({ node, scope }) => pathOf(node, scope));
  const shared = new Map(
    [...byPath].map(([path, group]) => [
      path,
      group.map(featuresOf).reduce((common, features) => common.filter((one) => features.includes(one))),
    ]),
  );
  return (spot) => {
    const needed = shared.get(pathOf(spot.node, spot.scope));
    if (!needed) return false;
    const features = featuresOf(spot);
    return needed.every((one) => features.includes(one));
  };
}
