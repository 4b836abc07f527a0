import { distance } from 'fastest-levenshtein';

const lettersOf = (word: string): string => [...word].sort().join('');

/** ` Did you mean "x"?` for the known name nearest to a mistyped one, or nothing when none is near. */
export function didYouMean(mistyped: string, known: Iterable<string>): string {
  let nearest: string | undefined;
  let least = Math.max(2, mistyped.length / 2) + 1;
  for (const name of known) {
    // Swapped letters are one slip, though they take two edits.
    const edits =
      distance(mistyped.toLowerCase(), name.toLowerCase()) - (lettersOf(mistyped) === lettersOf(name) ? 1 : 0);
    if (edits < least) [nearest, least] = [name, edits];
  }
  return nearest === undefined ? '' : ` Did you mean "${nearest}"?`;
}
