// Which of the prices that a page shows is the one to pay.
import type { ShownPrice } from './prices.js';
import type { Offer } from './stated.js';

/** The score of a price that is marked as one, or stands right by the heading. */
export const SURE = 3;
const LEAST = 2;
/** Only a price within so many lines of the heading outweighs a stated one. */
const BY_THE_HEADING = 10;

interface Scored extends ShownPrice {
  readonly score: number;
  /** In lines from the heading. Those above it count more. */
  readonly distance: number;
}

function scored(price: ShownPrice, start: number): Scored {
  const distance = price.line < start ? (start - price.line) * 3 : price.line - start;
  const evidence = (price.isMarked ? 1.5 : 0) + (price.sign ? 0.5 : -0.5) + (price.kind === 'sale' ? 0.3 : 0);
  return { ...price, distance, score: evidence - (price.isAside ? 1 : 0) + 3 / (1 + distance / 15) };
}

/** The likeliest first. `start` is the heading's line. */
export const rankPrices = (prices: readonly ShownPrice[], start: number): Scored[] =>
  prices.map((price) => scored(price, start)).sort((a, b) => b.score - a.score);

const isPayable = ({ kind }: ShownPrice): boolean => kind === 'plain' || kind === 'sale';

/** `shown` has the best first. Nothing is returned where the stated price stands. */
export function payablePrice(shown: readonly Scored[], offers: readonly Offer[]): Scored | undefined {
  const stated = new Set(offers.flatMap(({ price }) => price ?? []));
  const payable = shown.filter(isPayable);
  const [best] = payable;
  const confirmed = payable.find(({ value }) => stated.has(value));
  const chosen = confirmed ?? best;
  if (!chosen) return undefined;
  if (!confirmed && stated.size > 0) {
    const mention = shown.find(({ value }) => stated.has(value));
    const isReduced =
      mention?.kind === 'old' && chosen.value < mention.value && Math.abs(chosen.line - mention.line) <= 3;
    if (!isReduced && (chosen.score < SURE || chosen.distance > BY_THE_HEADING)) return undefined;
  }
  if (!confirmed && chosen.score < LEAST) return undefined;
  // A style sheet may be all that strikes out the price beside the one on sale.
  const lower = payable.find(
    (other) =>
      Math.abs(other.line - chosen.line) <= 2 &&
      other.sign === chosen.sign &&
      other.value < chosen.value &&
      other.value > chosen.value / 5 &&
      (other.kind === 'sale'
        ? chosen.kind === 'plain' || stated.has(other.value)
        : other.line === chosen.line && !confirmed && !other.isAside),
  );
  return lower ?? chosen;
}
