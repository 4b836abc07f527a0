// What a worker is given to infer a spider from, and what it makes of that. Plain data.

/** `url` is the one that was asked for, and `archived` the response as a gzipped WARC record. */
export type FetchedPage = { readonly url: string } & ({ readonly archived: Uint8Array } | { readonly error: string });

/** What a page shows instead of a list. */
export type Purpose = 'article' | 'product' | 'nothing';

export type Inference<Steps = Readonly<Record<string, object>>> =
  /** Ask again with these pages too. */
  | { readonly kind: 'wants'; readonly urls: readonly string[] }
  | { readonly kind: 'no-list'; readonly purpose: Purpose }
  | { readonly kind: 'unreadable'; readonly error: string }
  | {
      readonly kind: 'spider';
      /** As a YAML spider writes them: `list`, and `detail` if the records' own pages are read. */
      readonly steps: Steps;
      /** Records that are left out as adverts. */
      readonly adverts: number;
      readonly notes: readonly string[];
    };
