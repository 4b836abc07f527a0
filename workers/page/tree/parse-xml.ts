import type { TokenizerCallbacks } from 'htmlparser2';
import { DocumentNode, Draft } from './document.js';
import { entities, htmlparser2 } from './library.js';
import { TreeNode } from './node.js';

/** Reads XML. Many feeds are not well-formed, so nothing is an error: unclosed tags and HTML's entities are accepted. */
export function parseXml(text: string): DocumentNode {
  const source = text.replace(/\r\n?/g, '\n').replaceAll('\0', '\uFFFD');
  const reader = new XmlReader(source);
  const tokenizer = new (htmlparser2().Tokenizer)({ xmlMode: true, decodeEntities: false }, reader);
  tokenizer.write(source);
  tokenizer.end();
  return new DocumentNode(reader.draft, true);
}

function decode(text: string): string {
  return text.includes('&') ? entities().decodeHTMLStrict(text) : text;
}

class XmlReader implements TokenizerCallbacks {
  readonly draft = new Draft();
  private current = this.draft.root;
  /** How many elements of each name are open, so that a stray end tag costs no search. */
  private readonly openCounts = new Map<string, number>();
  private name = '';
  private readonly attributes = new Map<string, string>();
  private attributeName = '';
  private attributeValue = '';

  constructor(private readonly source: string) {}

  ontext(start: number, end: number): void {
    if (start >= 0) this.addText(decode(this.source.slice(start, end)));
  }

  oncdata(start: number, end: number, trailing: number): void {
    this.addText(this.source.slice(start, end - trailing));
  }

  oncomment(start: number, end: number, trailing: number): void {
    this.current.insert(new TreeNode('comment', '', this.source.slice(start, end - trailing)));
  }

  onprocessinginstruction(start: number, end: number): void {
    const [, target = '', data = ''] = /^(\S*)\s*(.*)$/s.exec(this.source.slice(start, end)) ?? [];
    if (target !== 'xml') this.current.insert(new TreeNode('instruction', target, data));
  }

  onopentagname(start: number, end: number): void {
    this.name = this.source.slice(start, end);
    this.attributes.clear();
  }

  onattribname(start: number, end: number): void {
    this.attributeName = this.source.slice(start, end);
    this.attributeValue = '';
  }

  onattribdata(start: number, end: number): void {
    this.attributeValue = decode(this.source.slice(start, end).replace(/[\t\n]/g, ' '));
  }

  onattribend(): void {
    if (!this.attributes.has(this.attributeName)) this.attributes.set(this.attributeName, this.attributeValue);
  }

  onopentagend(): void {
    this.current = this.addElement();
    this.countOpen(this.name, 1);
  }

  onselfclosingtag(): void {
    this.addElement();
  }

  onclosetag(start: number, end: number): void {
    const name = this.source.slice(start, end);
    if (!this.openCounts.get(name)) return;
    for (let closed = ''; closed !== name; this.current = this.current.parent!) {
      closed = this.current.name;
      this.countOpen(closed, -1);
    }
  }

  ondeclaration(): void {}
  onattribentity(): void {}
  ontextentity(): void {}
  onend(): void {}

  private addElement(): TreeNode {
    const attributes: string[] = [];
    for (const [name, value] of this.attributes) attributes.push(name, value);
    const element = new TreeNode('element', this.name, '', attributes, 'xml');
    this.draft.countElement();
    this.current.insert(element);
    return element;
  }

  private addText(text: string): void {
    if (text && this.current.kind === 'element') this.current.insertText(text);
  }

  private countOpen(name: string, change: number): void {
    this.openCounts.set(name, (this.openCounts.get(name) ?? 0) + change);
  }
}
