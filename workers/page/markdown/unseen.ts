import type { TreeNode } from '../tree/node.js';

const UNSEEN = new Set(
  'head script style template svg canvas iframe object embed noembed input select textarea datalist audio video rp'.split(
    ' ',
  ),
);

export function isUnseen(element: TreeNode): boolean {
  if (UNSEEN.has(element.name) || (element.attribute('hidden') ?? 'until-found') !== 'until-found') return true;
  return /display\s*:\s*none/i.test(element.attribute('style') ?? '');
}
