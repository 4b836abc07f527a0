// Lists as pages and editors write them: their numbers, nesting and task marks.
import { TreeNode } from '../tree/node.js';

const isList = ({ name }: TreeNode): boolean => name === 'ul' || name === 'ol';
const isItem = ({ name }: TreeNode): boolean => name === 'li';
/** The Quill editor writes a nested list flat, and each item says its depth and kind. */
const depthOf = (item: TreeNode): number => Number(/\bql-indent-(\d)/.exec(item.attribute('class') ?? '')?.[1] ?? 0);
const isBullet = (item: TreeNode): boolean => /^(?:bullet|(?:un)?checked)$/.test(item.attribute('data-list') ?? '');

const itemsOf = (list: TreeNode): TreeNode[] =>
  list.children().flatMap((child) => (isItem(child) ? child : isList(child) ? [] : child.children().filter(isItem)));

/** Items may be left out of a list, so each carries its number. */
export class ListNumbers {
  readonly #numbers = new Map<TreeNode, number>();
  readonly #counted = new Set<TreeNode>();

  of(item: TreeNode): number | undefined {
    const list = item.parent && (isList(item.parent) ? item.parent : item.parent.parent);
    if (list?.name === 'ol' && !this.#counted.has(list)) this.#count(list);
    return this.#numbers.get(item);
  }

  #count(list: TreeNode): void {
    this.#counted.add(list);
    const stated = (node: TreeNode, name: string, otherwise: number): number => {
      const number = Number.parseInt(node.attribute(name) ?? '');
      return Number.isNaN(number) ? otherwise : number;
    };
    const items = itemsOf(list);
    const step = list.has('reversed') ? -1 : 1;
    const byDepth = [stated(list, 'start', step < 0 ? items.length : 1) - step];
    for (const item of items) {
      const depth = depthOf(item);
      byDepth.length = depth + 1;
      if (!isBullet(item))
        this.#numbers.set(item, (byDepth[depth] = stated(item, 'value', (byDepth[depth] ?? 0) + step)));
    }
  }
}

/** What the element is to a list, where its name doesn't say. One that only wraps a list's items is a `span`. */
export function listName(node: TreeNode, parent: TreeNode): string | undefined {
  if (isList(node) || isItem(node)) return undefined;
  const role = node.name === 'div' || node.name === 'span' ? node.attribute('role') : undefined;
  if (role === 'list' || node.name === 'menu' || node.name === 'dir') return 'ul';
  if (role === 'listitem') return 'li';
  const isWrapper =
    node.name === 'div' && isList(parent) && node.children().some((child) => isItem(child) || isList(child));
  return isWrapper ? 'span' : undefined;
}

function lastElement(parent: TreeNode): TreeNode | null {
  let last = parent.lastChild;
  while (last?.kind === 'text' && !last.value.trim()) last = last.previous;
  return last;
}

/** Adds the copy of `source`. A list directly in a list, or an indented item, is part of the item before it. */
export function placeIn(parent: TreeNode, copy: TreeNode, source: TreeNode): void {
  for (let depth = isList(copy) ? 1 : isItem(copy) ? depthOf(source) : 0; depth > 0 && isList(parent); depth--) {
    const item = lastElement(parent);
    if (!item || !isItem(item)) break;
    if (isList(copy)) return item.insert(copy);
    if (!isList(item.lastChild!)) item.insert(new TreeNode('element', 'ul'));
    parent = item.lastChild!;
  }
  parent.insert(copy);
}

/** Of an item that says whether it is done, or of a check box in a list or a table, or one that only shows a state. */
export function taskMark(node: TreeNode): string | undefined {
  const mark = (isDone: boolean): string => (isDone ? '[x] ' : '[ ] ');
  if (isItem(node)) {
    const state = node.attribute('aria-checked') ?? node.attribute('data-list') ?? '';
    return /^(?:true|false|(?:un)?checked)$/.test(state) ? mark(state === 'true' || state === 'checked') : undefined;
  }
  const isInput = node.name === 'input' && node.attribute('type')?.toLowerCase() === 'checkbox';
  const isBox = isInput || node.attribute('role') === 'checkbox';
  if (!isBox || node.has('hidden') || !(node.has('disabled') || node.closest('li') || node.closest('td')))
    return undefined;
  return mark(isInput ? node.has('checked') : node.attribute('aria-checked') === 'true');
}
