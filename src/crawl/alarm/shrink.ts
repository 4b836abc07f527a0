// The guard on shrinking: whatever the cause, a round may not take much more from a step's items than it adds.
import type { HoldPage } from '../../model/status.js';

/** So few rows may always go. */
const FEW = 10;
/** However few they are, when this share of a step's items goes because their pages answer 404, the site looks broken. */
const NEARLY_ALL = 0.75;
/** From so many 404s on, that share is of the items that the round could see. */
const FEWEST_IN_SIGHT = 5;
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
  /** Set where it counts the 404s of one site among several, and how many items the round gave of that site. */
  readonly site?: { readonly origin: string; readonly given: number };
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
  /** Nearly all of them, or of those that the round could see, answer 404. */
  readonly looksBroken: boolean;
  /** Of those, net of what is added. */
  readonly share: number;
}

export function shrinkOf(removal: Removal, { items, added }: Pick<Given, 'items' | 'added'>): Shrink {
  const had = items - added + removal.unseen;
  // A watermark leaves most items out of sight, and they say nothing for the site's health.
  const inSight = items - added + removal.removed;
  const notFound = removal.notFound - added;
  const looksBroken = notFound >= Math.max(2, NEARLY_ALL * (notFound >= FEWEST_IN_SIGHT ? inSight : had));
  const share = (removal.removed - added) / Math.max(looksBroken ? inSight : had, 1);
  return { ...removal, had, added, looksBroken, share };
}

/** To accept that a step's list has shrunk is not to accept that its pages answer 404. */
export const kindOf = ({ step, site, looksBroken }: Shrink): string =>
  site ? '(404 of a site)' : looksBroken ? `${step} (404)` : step;

export function isTooMuch(
  { removed, added, looksBroken, share, site }: Shrink,
  maxShrink: number,
  accepted = 0,
): boolean {
  // Among many sites, small ones come and go.
  if (site && !(looksBroken && removed > FEW)) return false;
  return share >= maxShrink && share > accepted * LEEWAY && (removed - added > FEW || looksBroken);
}
