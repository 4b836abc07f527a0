import { BodyRules } from './body-rules.js';
import type { Draft } from './document.js';
import { NO_ATTRIBUTES, TreeNode } from './node.js';
import { HardMarkup, OpenElements } from './open-elements.js';
import { HEAD_CONTENT, SCOPE, TABLE_FRAME, type Tag, tagNamed } from './tags.js';

const enum Phase {
  Start,
  BeforeHtml,
  BeforeHead,
  InHead,
  AfterHead,
  InBody,
  AfterBody,
  AfterHtml,
}

const OPENS = new Map([
  ['html', Phase.BeforeHead],
  ['head', Phase.InHead],
  ['body', Phase.InBody],
]);
const NOT_SPACE = /[^ \t\n\f]/;
const STANDARD_DOCTYPE =
  /^doctype\s+html(\s*|\s+public\s+"-\/\/W3C\/\/DTD (XHTML[\w .+]*|HTML 4\.01( Transitional)?)\/\/EN"\s+"http:\/\/www\.w3\.org\/[^"]*"\s*)$/i;
const QUIRKS_DOCTYPE =
  /^doctype\s+html\s+public\s+"-\/\/W3C\/\/DTD HTML (4\.01? Transitional|3\.2( Final)?)\/\/EN"\s*$/i;

/** Builds a browser's tree from tokens, supplying `html`, `head` and `body`. Throws `HardMarkup` rather than guess. */
export class TreeBuilder {
  readonly open: OpenElements;
  private readonly body: BodyRules;
  private phase: Phase;

  /** With a `container`, the tokens are a fragment of a body and go into it. */
  constructor(
    private readonly draft: Draft,
    private readonly container?: TreeNode,
  ) {
    this.open = new OpenElements(container ?? draft.root, draft);
    this.body = new BodyRules(this.open, draft);
    this.phase = container ? Phase.InBody : Phase.Start;
  }

  doctype(declaration: string): void {
    if (this.phase !== Phase.Start) throw new HardMarkup('late doctype');
    this.draft.quirks = QUIRKS_DOCTYPE.test(declaration);
    const isKnown = this.draft.quirks || STANDARD_DOCTYPE.test(declaration);
    if (!isKnown || /[^\t\n -~]/.test(declaration)) throw new HardMarkup('unusual doctype');
    this.phase = Phase.BeforeHtml;
  }

  start(tag: Tag, attributes: readonly string[], selfClosing: boolean): void {
    if (this.phase > Phase.InBody) this.phase = Phase.InBody;
    else if (this.inOutline()) {
      const opens = OPENS.get(tag.name);
      if (opens !== undefined) {
        if (opens <= this.phase) throw new HardMarkup(`second <${tag.name}>`);
        return this.advance(opens, attributes);
      }
      if (!(tag.traits & HEAD_CONTENT)) this.advance(Phase.InBody);
      else if (this.phase === Phase.AfterHead) throw new HardMarkup('head content after the head');
      else this.advance(Phase.InHead);
    }
    this.body.start(tag, attributes, selfClosing);
  }

  end(tag: Tag): void {
    const { name } = tag;
    const endsPage = name === 'body' || name === 'html';
    if (this.inOutline()) {
      if (!endsPage && name !== 'br') return this.advance(name === 'head' ? Phase.AfterHead : Phase.BeforeHtml);
      this.advance(Phase.InBody);
    }
    if (this.phase > Phase.InBody) this.phase = Phase.InBody;
    if (endsPage) this.endPage(name);
    else if (this.open.depth === 0) throw new HardMarkup('stray end tag');
    else this.body.end(tag);
  }

  text(text: string): void {
    if (this.phase !== Phase.InBody) {
      const content = text.search(NOT_SPACE);
      if (this.inOutline()) {
        const space = content < 0 ? text : text.slice(0, content);
        if (space && this.phase >= Phase.InHead) this.open.current.insertText(space);
        if (content < 0) return;
        this.advance(Phase.InBody);
        text = text.slice(content);
      } else if (content >= 0 && this.phase > Phase.InBody) this.phase = Phase.InBody;
    }
    if (this.open.traits & TABLE_FRAME && NOT_SPACE.test(text)) throw new HardMarkup('stray text in a table');
    this.open.current.insertText(text);
  }

  comment(text: string): void {
    const { open, phase } = this;
    const parent = phase > Phase.InBody ? open.at(phase === Phase.AfterBody ? 1 : 0) : open.current;
    parent.insert(new TreeNode('comment', '', text));
  }

  finish(): void {
    if (this.phase >= Phase.InBody) return;
    while (!this.inOutline()) this.open.pop();
    this.advance(Phase.InBody);
  }

  /** Before the body, and not inside something in the head, such as a title or a template. */
  private inOutline(): boolean {
    return this.phase < Phase.InBody && this.open.depth <= 2;
  }

  private endPage(name: string): void {
    const { open } = this;
    const isPlain = !this.container && this.phase === Phase.InBody && open.current.language === 'html';
    if (!isPlain || open.find(SCOPE, 0) > 1 || open.find('select', 0)) throw new HardMarkup(`early </${name}>`);
    this.phase = name === 'body' ? Phase.AfterBody : Phase.AfterHtml;
  }

  /** Opens and closes what the page left out on the way to a phase. The attributes are for the last element opened. */
  private advance(target: Phase, attributes = NO_ATTRIBUTES): void {
    if (this.phase === Phase.Start) this.draft.quirks = true;
    while (this.phase < target) {
      const phase: Phase = ++this.phase;
      if (phase === Phase.AfterHead) this.open.pop();
      else if (phase !== Phase.BeforeHtml) {
        const name = phase === Phase.BeforeHead ? 'html' : phase === Phase.InHead ? 'head' : 'body';
        this.body.insert(tagNamed(name), phase === target ? attributes : NO_ATTRIBUTES);
      }
    }
  }
}
