// What `crawld try --css` and `--xpath` ask of a worker, and what they get.

export interface SelectorQuery {
  readonly language: 'css' | 'xpath';
  readonly selector: string;
}

export interface Selected extends SelectorQuery {
  readonly count: number;
  /** The first of them, up to the limit `triedMatches`. */
  readonly matches: readonly { readonly text: string; readonly html: string }[];
  /** With no match: the longest beginning of the selector that has some. */
  readonly nearest?: { readonly selector: string; readonly count: number };
}
