// What a selector is asked to find, and how well one does.
import type { DocumentNode } from '../../page/tree/document.js';
import type { TreeNode } from '../../page/tree/node.js';

/** One page or record, and what a selector should find in it. */
export interface Example {
  readonly document: DocumentNode;
  /** The record. The default is the whole page. */
  readonly scope?: TreeNode;
  /** Empty where the value is missing. They may lie in siblings that follow the record, as a `dd` does. */
  readonly wanted: readonly TreeNode[];
  /** They must not match at all. */
  readonly unwanted?: readonly TreeNode[];
  /** It is no matter whether these match. */
  readonly optional?: readonly TreeNode[];
}

/**
 * `first`, for a field: the first match is one of the wanted. `all`, for records and links: the matches are the wanted.
 * `at-least`: the wanted are among the matches, and the fewer others the better.
 */
export type Goal = 'first' | 'all' | 'at-least';

export type Role = 'wanted' | 'unwanted' | 'optional' | 'other';

export function rolesIn({ wanted, unwanted = [], optional = [] }: Example): (node: TreeNode) => Role {
  const roles = new Map<TreeNode, Role>();
  for (const node of optional) roles.set(node, 'optional');
  for (const node of unwanted) roles.set(node, 'unwanted');
  for (const node of wanted) roles.set(node, 'wanted');
  return (node) => roles.get(node) ?? 'other';
}

export class Tally {
  /** Examples in which the selector is right. */
  agreed = 0;
  /** Wanted elements that it doesn't match. For a field, examples in which it matches none of them. */
  missed = 0;
  /** Matches that make it wrong. */
  wrong = 0;
  /** Matches that do no harm here, but might on another page. */
  spare = 0;
  hits = 0;

  constructor(private readonly goal: Goal) {}

  /** Counts one example's matches, and gives the index of the first that is wrong, or -1. */
  add(roles: readonly Role[], wanted: number): number {
    const { goal } = this;
    let [hits, firstWrong] = [0, -1];
    roles.forEach((role, i) => {
      if (role === 'wanted') hits++;
      else if (role === 'optional') return;
      else if (role === 'other' && (goal === 'at-least' || (goal === 'first' && hits > 0))) this.spare++;
      else {
        this.wrong++;
        if (firstWrong < 0) firstWrong = i;
      }
    });
    const needed = goal === 'first' ? Math.min(1, wanted) : wanted;
    this.hits += Math.min(hits, needed);
    this.missed += Math.max(0, needed - hits);
    if (hits >= needed && firstWrong < 0) this.agreed++;
    return firstWrong;
  }

  /** A field whose selector also fits the next value would take that where its own is missing. */
  get risk(): number {
    if (this.spare === 0) return 0;
    const share = this.spare / (this.spare + this.hits);
    return this.goal === 'first' ? 3 + 3 * share : 12 * share;
  }

  /** How far from right it is. A field is right or wrong in each example; a list can be nearly right. */
  errors(examples: number): number {
    return this.goal === 'first' ? examples - this.agreed : this.missed + this.wrong;
  }
}
