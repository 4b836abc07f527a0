// Numbered pages: works out what counts from one page to the next, and counts on.

interface Counter {
  /** The number's place among the pieces of the next URL. */
  readonly index: number;
  readonly step: number;
}

/** Text and numbers in turn. The digits of a percent escape are no number. */
const piecesOf = (url: string): string[] => url.split(/((?<!%[\dA-F]?)\d+)/i);

function counterOf(here: readonly string[], next: readonly string[]): Counter | undefined {
  const differing = next.flatMap((piece, index) => (piece === here[index] ? [] : [index]));
  if (here.length === next.length) {
    const [index = 0] = differing;
    const counts = differing.length === 1 && index % 2 === 1;
    return counts ? { index, step: Number(next[index]) - Number(here[index]) } : undefined;
  }
  if (next.length !== here.length + 2) return undefined;
  // A first page often has no number. After it, 1 and 2 count pages, and anything larger counts entries.
  const isNumber = (_: string, index: number): boolean => index % 2 === 1;
  const numbers = here.filter(isNumber).join();
  const index = next.findLastIndex(
    (piece, at) => isNumber(piece, at) && next.filter((other, i) => isNumber(other, i) && i !== at).join() === numbers,
  );
  const number = Number(next[index]);
  return index < 0 ? undefined : { index, step: number <= 2 ? 1 : number };
}

/** `next` and the pages after it, `count` in all. Just `next` where no single number counts. */
export function pagesAhead(url: string, next: string, count: number): string[] {
  const { origin, href } = new URL(next);
  if (!url.startsWith(`${origin}/`) || !href.startsWith(origin)) return [next];
  const pieces = piecesOf(href.slice(origin.length).replace(/#.*/, ''));
  const counter = counterOf(piecesOf(url.slice(origin.length)), pieces);
  if (!counter || counter.step === 0) return [next];

  const written = pieces[counter.index]!;
  const width = written.startsWith('0') ? written.length : 0;
  const later = Array.from({ length: count - 1 }, (_, passed) => Number(written) + counter.step * (passed + 1))
    .filter((number) => number >= 0 && Number.isSafeInteger(number))
    .map((number) => origin + pieces.with(counter.index, String(number).padStart(width, '0')).join(''));
  return [next, ...later];
}
