// Tokenizes ordinary HTML. It jumps over text and values with `indexOf`, where a general tokenizer visits each character.
import type { Draft } from './document.js';
import { entities } from './library.js';
import { NO_ATTRIBUTES, type TreeNode } from './node.js';
import { HardMarkup } from './open-elements.js';
import { knownTag, NAME_START, nameAfter, RAW_TEXT, SKIPS_NEWLINE, type Tag, tagAt } from './tags.js';
import { TreeBuilder } from './tree-builder.js';

const SLASH = 0x2f;
const EQUALS = 0x3d;
const GREATER_THAN = 0x3e;
const DOUBLE_QUOTE = 0x22;
const SINGLE_QUOTE = 0x27;
/** Repeated attributes are found by a linear search, which is only quick for a few. */
const MOST_ATTRIBUTES = 128;

const COMMENT = /<!--(?:-?>|([^]*?)--!?>)/y;
const TEXT_ENDS = new Map(
  'iframe noembed noframes noscript script style textarea title xmp'
    .split(' ')
    .map((name) => [name, new RegExp(`</${name}[ \\t\\n\\f/>]`, 'gi')]),
);

const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x09 || code === 0x0c;
const isLetter = (code: number): boolean => (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;

/** Reads ordinary HTML into the draft, or a fragment into `container`. Throws `HardMarkup` for the rest. */
export function parseQuickly(source: string, draft: Draft, container?: TreeNode): void {
  if (source.includes('\0')) throw new HardMarkup('NUL');
  new QuickParser(source, draft, container).run();
}

class QuickParser {
  private readonly builder: TreeBuilder;
  private at = 0;
  /** The next ampersand, so that text without one is not searched for entities. */
  private ampersand = -1;
  private selfClosing = false;

  constructor(
    private readonly source: string,
    private readonly draft: Draft,
    private readonly container: TreeNode | undefined,
  ) {
    this.builder = new TreeBuilder(draft, container);
  }

  run(): void {
    const { source, builder } = this;
    while (this.at < source.length) {
      const open = source.charCodeAt(this.at) === 0x3c ? this.at : source.indexOf('<', this.at);
      const textEnd = open < 0 ? source.length : open;
      if (textEnd > this.at) builder.text(this.decode(this.at, textEnd, false));
      if (open < 0) break;
      this.at = open + 1;
      const code = this.peek();
      if (isLetter(code)) this.readStartTag();
      else if (code === SLASH) this.readEndTag();
      else if (code === 0x21 || code === 0x3f) this.readDeclaration(open);
      else builder.text('<');
    }
    builder.finish();
  }

  /** For use inside a tag, where the page must go on. */
  private peek(): number {
    if (this.at >= this.source.length) throw new HardMarkup('the page ends in a tag');
    return this.source.charCodeAt(this.at);
  }

  private find(mark: string, from: number): number {
    const found = this.source.indexOf(mark, from);
    if (found < 0) throw new HardMarkup('the page ends in a tag');
    return found;
  }

  private skipSpace(): number {
    let code = this.peek();
    for (; isSpace(code); code = this.peek()) this.at++;
    return code;
  }

  private decode(start: number, end: number, inAttribute: boolean): string {
    const text = this.source.slice(start, end);
    if (this.ampersand < start) {
      const found = this.source.indexOf('&', start);
      this.ampersand = found < 0 ? this.source.length : found;
    }
    if (this.ampersand >= end) return text;
    return inAttribute ? entities().decodeHTMLAttribute(text) : entities().decodeHTML(text);
  }

  /** A name is at least one character, and runs to white space, `/`, `>` or `stop`. */
  private readName(stop: number): Tag {
    const { source, at: start } = this;
    let end = start + 1;
    let node = nameAfter(NAME_START, source.charCodeAt(start));
    for (; end < source.length; end++) {
      const code = source.charCodeAt(end);
      if (code <= GREATER_THAN && (code === GREATER_THAN || code === stop || code === SLASH || isSpace(code))) break;
      node = nameAfter(node, code);
    }
    this.at = end;
    return knownTag(node) ?? tagAt(source, start, end);
  }

  private readStartTag(): void {
    const { builder } = this;
    const tag = this.readName(SLASH);
    builder.start(tag, this.readAttributes(), this.selfClosing);
    if (builder.open.current.language !== 'html') return;
    if (tag.traits & SKIPS_NEWLINE) this.skipNewline();
    if (tag.traits & RAW_TEXT || tag.name === 'title' || tag.name === 'textarea') this.readTextOf(tag);
  }

  private readEndTag(): void {
    this.at++;
    if (!isLetter(this.peek())) throw new HardMarkup('an end tag with no name');
    const tag = this.readName(SLASH);
    if (this.peek() === GREATER_THAN) this.at++;
    else this.readAttributes();
    this.builder.end(tag);
  }

  /** Reads on to the end of the tag. */
  private readAttributes(): readonly string[] {
    let attributes: string[] | undefined;
    this.selfClosing = false;
    for (let code = this.skipSpace(); code !== GREATER_THAN; code = this.skipSpace()) {
      if (code === SLASH) {
        this.at++;
        this.selfClosing = this.peek() === GREATER_THAN;
        continue;
      }
      const { name } = this.readName(EQUALS);
      const value = this.skipSpace() === EQUALS ? this.readValue() : '';
      if (!attributes) attributes = [name, value];
      else if (attributes.length > 2 * MOST_ATTRIBUTES) throw new HardMarkup('many attributes');
      else if (!hasName(attributes, name)) attributes = withPair(attributes, name, value);
    }
    this.at++;
    return attributes ?? NO_ATTRIBUTES;
  }

  private readValue(): string {
    this.at++;
    let code = this.skipSpace();
    const start = this.at;
    if (code === DOUBLE_QUOTE || code === SINGLE_QUOTE) {
      const end = this.find(code === DOUBLE_QUOTE ? '"' : "'", start + 1);
      this.at = end + 1;
      return this.decode(start + 1, end, true);
    }
    for (; code !== GREATER_THAN && !isSpace(code); code = this.peek()) this.at++;
    return this.decode(start, this.at, true);
  }

  private skipNewline(): void {
    if (this.source.startsWith('\n', this.at)) this.at++;
    else if (/^&(#[x0]*(10|a)|newline)/i.test(this.source.slice(this.at, this.at + 16))) {
      throw new HardMarkup('a line break as an entity');
    }
  }

  /** Reads the content of an element in which tags mean nothing. */
  private readTextOf({ name, traits }: Tag): void {
    const { source, builder, at: start } = this;
    const endTag = TEXT_ENDS.get(name)!;
    endTag.lastIndex = start;
    const end = endTag.exec(source)?.index;
    if (end === undefined) throw new HardMarkup(`unclosed <${name}>`);
    const text = traits & RAW_TEXT ? source.slice(start, end) : this.decode(start, end, false);
    if (name === 'script' && text.includes('<!--') && /<script/i.test(text)) throw new HardMarkup('script in a script');
    if (name === 'noscript') {
      if (this.container) throw new HardMarkup('noscript in a noscript');
      this.draft.noscripts.push(builder.open.current);
    }
    if (text) builder.text(text);
    this.at = end;
  }

  /** Whatever starts with `<!` or `<?`. */
  private readDeclaration(open: number): void {
    const { source, builder } = this;
    const { current } = builder.open;
    if (source.startsWith('<!--', open)) {
      COMMENT.lastIndex = open;
      const comment = COMMENT.exec(source);
      if (!comment) throw new HardMarkup('the page ends in a comment');
      this.at = COMMENT.lastIndex;
      builder.comment(comment[1] ?? '');
    } else if (current.language !== 'html' && source.startsWith('<![CDATA[', open)) {
      if (current.name !== 'style' && current.name !== 'script') throw new HardMarkup('CDATA');
      this.at = this.find(']]>', open) + ']]>'.length;
      const text = source.slice(open + '<![CDATA['.length, this.at - ']]>'.length);
      if (text) builder.text(text);
    } else {
      this.at = this.find('>', open) + 1;
      const content = source.slice(open + 1, this.at - 1);
      if (/^!doctype/i.test(content)) builder.doctype(content.slice(1));
      else builder.comment(content.replace(/^!/, ''));
    }
  }
}

/** `push` leaves room for 16 more, which would be most of the memory of a page full of links. */
function withPair(attributes: string[], name: string, value: string): string[] {
  if (attributes.length === 2) return [attributes[0]!, attributes[1]!, name, value];
  if (attributes.length === 4) return [attributes[0]!, attributes[1]!, attributes[2]!, attributes[3]!, name, value];
  attributes.push(name, value);
  return attributes;
}

function hasName(attributes: readonly string[], name: string): boolean {
  for (let i = 0; i < attributes.length; i += 2) if (attributes[i] === name) return true;
  return false;
}
