import type { Tokenizer, TokenizerCallbacks } from 'htmlparser2';
import type { Draft } from './document.js';
import { entities, htmlparser2 } from './library.js';
import { NO_ATTRIBUTES, type TreeNode } from './node.js';
import { HardMarkup } from './open-elements.js';
import { foldName, RAW_TEXT, SKIPS_NEWLINE, type Tag, tagNamed } from './tags.js';
import { TreeBuilder } from './tree-builder.js';

const GREATER_THAN = 0x3e;
/** Repeated attributes are found by a linear search, which is only quick for a few. */
const MOST_ATTRIBUTES = 128;
const NOSCRIPT_END = /<\/noscript[ \t\n\f/>]/gi;

/** Reads ordinary HTML into the draft, or a fragment into `container`. Throws `HardMarkup` for the rest. */
export function parseQuickly(source: string, draft: Draft, container?: TreeNode): void {
  if (source.includes('\0')) throw new HardMarkup('NUL');
  new QuickParser(source, draft, container).run();
}

/** Turns htmlparser2's offsets into tokens, and notices where that tokenizer departs from the standard. */
class QuickParser implements TokenizerCallbacks {
  private readonly builder: TreeBuilder;
  private readonly tokenizer: Tokenizer;
  private tag: Tag = tagNamed('');
  private attributes: string[] | null = null;
  private attributeName = '';
  private attributeValue = '';
  /** Where a line break would be the first thing in a `pre`. */
  private newlineAt = -1;
  /** Where the tokenizer starts again after a pause. */
  private resumeAt = -1;

  constructor(
    private source: string,
    private readonly draft: Draft,
    private readonly container?: TreeNode,
  ) {
    this.builder = new TreeBuilder(draft, container);
    // Without entities it skips over text; they are decoded only where an ampersand occurs.
    this.tokenizer = new (htmlparser2().Tokenizer)({ decodeEntities: false }, this);
  }

  run(): void {
    this.tokenizer.write(this.source);
    while (this.resumeAt >= 0) {
      this.source = this.source.slice(this.resumeAt);
      this.resumeAt = this.newlineAt = -1;
      this.tokenizer.reset();
      this.tokenizer.write(this.source);
    }
    this.tokenizer.end();
    this.builder.finish();
  }

  isInForeignContext(): boolean {
    return this.builder.open.current.language !== 'html';
  }

  ontext(start: number, end: number): void {
    if (start < 0 || (end === this.source.length && this.source.includes('<', start - 2))) {
      throw new HardMarkup('the page ends in a tag');
    }
    let text = this.source.slice(start, end);
    if (this.builder.open.traits & RAW_TEXT) {
      if (text.includes('<!--') && /<script/i.test(text)) throw new HardMarkup('script in a script');
    } else if (text.includes('&')) text = entities().decodeHTML(text);
    if (start === this.newlineAt && text.startsWith('\n')) text = text.slice(1);
    if (text) this.builder.text(text);
  }

  onopentagname(start: number, end: number): void {
    this.tag = tagNamed(this.source.slice(start, end));
    this.attributes = null;
  }

  onattribname(start: number, end: number): void {
    this.attributeName = foldName(this.source.slice(start, end));
    this.attributeValue = '';
  }

  onattribdata(start: number, end: number): void {
    const value = this.source.slice(start, end);
    this.attributeValue = value.includes('&') ? entities().decodeHTMLAttribute(value) : value;
  }

  onattribend(): void {
    const { attributes, attributeName, attributeValue } = this;
    if (!attributes) {
      this.attributes = [attributeName, attributeValue];
      return;
    }
    if (attributes.length > 2 * MOST_ATTRIBUTES) throw new HardMarkup('many attributes');
    for (let i = 0; i < attributes.length; i += 2) if (attributes[i] === attributeName) return;
    attributes.push(attributeName, attributeValue);
  }

  onopentagend(end: number): void {
    this.startElement(end + 1, false);
  }

  onselfclosingtag(end: number): void {
    // The tokenizer also takes `/ >` for the end of an empty element.
    this.startElement(end + 1, this.source[end - 1] === '/');
  }

  onclosetag(start: number, end: number): void {
    const { source } = this;
    if (source.charCodeAt(end) !== GREATER_THAN && !/^[ \t\n]+>/.test(source.slice(end, end + 200))) {
      throw new HardMarkup('attributes in an end tag');
    }
    if (this.builder.open.traits & RAW_TEXT && !source.startsWith('</', start - 2))
      throw new HardMarkup('false end tag');
    this.builder.end(tagNamed(source.slice(start, end)));
  }

  oncomment(start: number, end: number, trailing: number): void {
    if (end >= this.source.length) throw new HardMarkup('the page ends in a comment');
    this.builder.comment(this.source.slice(start, end - trailing));
  }

  oncdata(start: number, end: number, trailing: number): void {
    if (!this.isInForeignContext() || this.builder.open.current.name !== 'style') throw new HardMarkup('CDATA');
    if (end - trailing > start) this.builder.text(this.source.slice(start, end - trailing));
  }

  ondeclaration(start: number, end: number): void {
    this.builder.doctype(this.source.slice(start, end));
  }

  onattribentity(): void {}
  ontextentity(): void {}
  onprocessinginstruction(): void {}
  onend(): void {}

  private startElement(contentStart: number, selfClosing: boolean): void {
    const { tag } = this;
    this.builder.start(tag, this.attributes ?? NO_ATTRIBUTES, selfClosing);
    if (tag.traits & (SKIPS_NEWLINE | RAW_TEXT) && !this.isInForeignContext()) {
      if (tag.traits & SKIPS_NEWLINE) this.newlineAt = contentStart;
      else if (tag.name === 'noscript') this.readNoscript(contentStart);
    }
  }

  /** To a browser that runs scripts this is raw text, which the tokenizer doesn't know. */
  private readNoscript(start: number): void {
    NOSCRIPT_END.lastIndex = start;
    const end = NOSCRIPT_END.exec(this.source)?.index;
    if (end === undefined || this.container) throw new HardMarkup('unclosed noscript');
    if (end > start) this.builder.text(this.source.slice(start, end));
    this.draft.noscripts.push(this.builder.open.current);
    this.resumeAt = end;
    this.tokenizer.pause();
  }
}
