// The guard on shrinking: whatever the cause, a round may not take much more from a step's items than it adds.
import type { HoldPage } from '../../model/status.js';

/** So few rows may always go. */
const FEW = 10;
/** However few they are, when this share of a step's items goes because their pages answer 404, the site looks broken. */
const NEARLY_ALL = 0.75;
/** A share that was accepted is usual from then on, and so is a little more. */
const LEEWAY = 1.1;

/** What the round has given of one step's items, and how many of those are new. */
export interface Given {
  readonly step: string;
  items: number;
  added: number;
  /** New ones that are kept back. They are not among `added`. */
  addedLater?: number;
}

/** What it would remove of them. */
export interface Removal {
  readonly step: string;
  /** Items that the round didn't give, whether they are kept or not. */
  unseen: number;
  removed: number;
  /** Those among the removed whose evidence is a 404. */
  notFound: number;
  example?: { readonly page: HoldPage; readonly evidence: string };
}

export interface Shrink extends Removal {
  /** How many items the step had. */
  readonly had: number;
  readonly added: number;
  /** Of those, net of what is added. */
  readonly share: number;
}

export function shrinkOf(removal: Removal, { items, added }: Pick<Given, 'items' | 'added'>): Shrink {
  const had = items - added + removal.unseen;
  return { ...removal, had, added, share: (removal.removed - added) / Math.max(had, 1) };
}

export function isTooMuch({ removed, added, notFound, had, share }: Shrink, maxShrink: number, accepted = 0): boolean {
  if (share < maxShrink || share <= accepted * LEEWAY) return false;
  return removed - added > FEW || (notFound - added >= 2 && notFound - added >= NEARLY_ALL * had);
}
