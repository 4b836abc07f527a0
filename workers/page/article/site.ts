// The site's own name, which is neither a title nor an author.
import type { ParsedPage } from '../structured.js';
import { Statements, textIn } from '../structured/statements.js';
import { plain } from '../visible.js';

const squeezed = (text: string): string =>
  plain(text)
    .replace(/^the | (?:com|org|net|inc|ltd|llc|gmbh)$/g, '')
    .replaceAll(' ', '');

/** "example" for `www.example.co.uk`. */
const nameInHost = (address: string | undefined): string[] =>
  /([^.]+)(?:\.(?:com?|org|net|ac|gov))?\.[a-z]+$/.exec(URL.parse(address ?? '')?.hostname ?? '')?.slice(1) ?? [];

export class SiteName {
  readonly #names: string[];

  static of(page: ParsedPage): SiteName {
    return page.document.remember(SiteName, () => new SiteName(page));
  }

  private constructor(page: ParsedPage) {
    const statements = Statements.of(page);
    const stated = statements.things.flatMap(({ types, path, values }) =>
      types === 'WebSite' || (/(?:^| )publisher$/.test(path) && !types.includes('Person'))
        ? (textIn(values.name) ?? [])
        : [],
    );
    const hosts = [page.url, statements.canonical, statements.meta('og:url')].flatMap(nameInHost);
    const names = [...statements.metas('og:site_name', 'application-name'), ...stated, ...hosts];
    this.#names = [...new Set(names.slice(0, 20).map(squeezed))].filter(Boolean);
  }

  is(text: string): boolean {
    return this.#names.includes(squeezed(text));
  }

  /** Also true of "Example Blog" and "Example UK", on the site "Example". */
  resembles(text: string): boolean {
    const short = squeezed(text);
    return this.#names.some(
      (name) =>
        name === short ||
        (name.length > 2 && short.startsWith(name) && short.length < name.length + 9) ||
        (short.length > 3 && name.startsWith(short)),
    );
  }
}
