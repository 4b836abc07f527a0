export interface MarkdownOptions {
  /** A CSS selector for the parts to leave out. */
  readonly drop?: string;
}

/**
 * What `xpath` or `css` matched, in document order: elements, attributes, text, or the value of an expression such as
 * `count(//a)`. Iterating gives one selection for each match.
 */
export interface Selection extends Iterable<Selection> {
  /** How many matches there are. */
  readonly length: number;
  /** Evaluates XPath 1.0 from each match. `.//a` searches below it; `//a` searches the whole page. */
  xpath(expression: string): Selection;
  /** The elements below each match that fit a CSS selector. */
  css(selector: string): Selection;
  /** The first match's text, trimmed and with white space collapsed. */
  text(): string | undefined;
  /** The text of every match. */
  texts(): string[];
  /** The first match's text as a reader sees it, on one line: blocks and `br` kept apart, no script, style or hidden part. */
  innerText(): string | undefined;
  /** An attribute of the first match, as the page wrote it. */
  attr(name: string): string | undefined;
  /** The first match's markup, its own tags included. */
  html(): string | undefined;
  /** All the matches as Markdown, with absolute links. */
  markdown(options?: MarkdownOptions): string | undefined;
  /**
   * One object for each row of the matched tables, named by the header, with spans filled in. A cell gives its
   * `innerText()`, and one that a short row lacks is `null`.
   */
  table(): Record<string, string | null>[];
}
