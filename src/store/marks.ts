/** That a round has met a request. There is one for each URL, so it is stored as a few characters. */
export interface Mark {
  readonly round: number;
  /** The least depth at which the round has met it. */
  readonly depth: number;
  /** Where it waits in its origin's queue for its first try. Left out if it was skipped at once. */
  readonly place?: { readonly priority: number; readonly number: number };
}

export function encodeMark({ round, depth, place }: Mark): string {
  return place ? `${round} ${depth} ${place.priority} ${place.number}` : `${round} ${depth}`;
}

export function decodeMark(stored: Buffer | string): Mark {
  const [round = 0, depth = 0, priority = 0, number] = stored.toString().split(' ').map(Number);
  return number === undefined ? { round, depth } : { round, depth, place: { priority, number } };
}
