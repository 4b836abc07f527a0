// The standard's rules for tags in the body, as far as they only open and close elements.
import type { Draft } from './document.js';
import { type Language, NO_ATTRIBUTES, TreeNode } from './node.js';
import { HardMarkup, type OpenElements } from './open-elements.js';
import * as Trait from './tags.js';
import { type Tag, tagNamed } from './tags.js';

const { SPECIAL, SCOPE, FORMATTING, MARKER, TABLE_FRAME, TABLE_PART, HEADING, CLOSES_PARAGRAPH } = Trait;
const { VOID, FORM_CONTROL, OWN_RULE, LEAVES_FOREIGN } = Trait;

/** SVG and MathML elements in which HTML resumes. */
const HTML_ISLANDS = new Set('foreignobject desc title mi mo mn ms mtext annotation-xml'.split(' '));
const ROW_GROUPS = new Set(['tbody', 'thead', 'tfoot']);
const RUBY_PARTS = new Set(['rb', 'rp', 'rt', 'rtc']);

export class BodyRules {
  private form: TreeNode | null = null;
  private inSelect = false;

  constructor(
    private readonly open: OpenElements,
    private readonly draft: Draft,
  ) {}

  start(tag: Tag, attributes: readonly string[], selfClosing: boolean): void {
    const { open } = this;
    const { name, traits } = tag;
    if (open.current.language !== 'html') return this.startForeign(tag, attributes, selfClosing);
    if (this.inSelect) this.prepareOption(name);
    else if (traits & TABLE_PART) this.prepareTablePart(name);
    else if (open.traits & TABLE_FRAME) {
      const stays = (name === 'script' || name === 'style' || name === 'template') && open.current.name !== 'colgroup';
      if (!stays) throw new HardMarkup('stray content in a table');
    } else if (name === 'svg' || name === 'math') return this.insertForeign(name, attributes, name, selfClosing);
    else {
      if (traits & OWN_RULE && !this.prepareOwn(tag)) return;
      if (traits & CLOSES_PARAGRAPH) open.closeParagraph();
      if (traits & HEADING && open.traits & HEADING) open.pop();
    }
    const element = this.insert(tag, attributes);
    if (name === 'form') this.form = element;
    else if (traits & FORM_CONTROL) {
      if (this.form) this.draft.formOwners.set(element, this.form);
      this.inSelect = name === 'select';
    }
  }

  end(tag: Tag): void {
    const { open } = this;
    const { name, traits } = tag;
    if (open.current.name === name && name !== 'form' && !this.inSelect) return open.pop();
    if (open.current.language !== 'html') return this.endForeign(name);
    if (this.inSelect) return this.endInSelect(name);
    if (traits & TABLE_PART || name === 'table') return this.endTablePart(name);
    if (name === 'template') return open.close(open.find(name, 0));
    if (open.traits & TABLE_FRAME || open.current.name === 'template') throw new HardMarkup('stray end tag');

    if (name === 'p') {
      if (open.closeParagraph()) return;
      this.insert(tag, NO_ATTRIBUTES);
      open.pop();
    } else if (name === 'br') this.insert(tag, NO_ATTRIBUTES);
    else if (name === 'form') this.endForm();
    else if (name === 'li') {
      const depth = open.find(name, SCOPE);
      if (depth > open.find('ul', SCOPE) && depth > open.find('ol', SCOPE)) open.close(depth);
    } else if (traits & HEADING) open.close(open.find(HEADING, SCOPE));
    else if (traits & FORMATTING) this.endFormatting(name);
    else open.close(open.find(name, traits & (CLOSES_PARAGRAPH | MARKER) || name === 'button' ? SCOPE : SPECIAL));
  }

  insert({ name, traits }: Tag, attributes: readonly string[]): TreeNode {
    const element = new TreeNode('element', name, '', attributes, 'html');
    this.draft.countElement();
    this.open.current.insert(element);
    if (!(traits & VOID)) this.open.push(element, traits);
    return element;
  }

  /** Closes what a tag with a rule of its own closes. False if the tag is to be ignored. */
  private prepareOwn({ name }: Tag): boolean {
    const { open } = this;
    switch (name) {
      case 'a':
      case 'nobr':
        this.endFormatting(name);
        return true;
      case 'li':
      case 'dd':
      case 'dt':
        this.closeListItem(name === 'li');
        return true;
      case 'table':
        if (!this.draft.quirks) open.closeParagraph();
        return true;
      case 'button':
        open.close(open.find(name, SCOPE));
        return true;
      case 'form':
        if (open.find('template', 0)) throw new HardMarkup('form in a template');
        return this.form === null;
      case 'option':
      case 'optgroup':
        if (open.current.name === 'option') open.pop();
        return true;
      case 'head':
        return false;
      default:
        if (RUBY_PARTS.has(name) && open.current.name === 'ruby') return true;
        throw new HardMarkup(`<${name}> in the body`);
    }
  }

  private closeListItem(isBullet: boolean): void {
    const { open } = this;
    for (let depth = open.depth; depth > 0; depth--) {
      const { name } = open.at(depth);
      if (isBullet ? name === 'li' : name === 'dd' || name === 'dt') return open.close(depth);
      if (open.traitsAt(depth) & SPECIAL && name !== 'div' && name !== 'p' && name !== 'address') return;
    }
  }

  private endFormatting(name: string): void {
    const depth = this.open.find(name, MARKER);
    if (depth > 0 && this.open.find(SPECIAL, 0) > depth) throw new HardMarkup('misnested formatting');
    this.open.close(depth);
  }

  private endForm(): void {
    const { open, form } = this;
    if (open.find('template', 0) || (open.current !== form && open.find('form', 0))) {
      throw new HardMarkup('misnested form');
    }
    if (open.current === form) open.pop();
    this.form = null;
  }

  /** Closes and opens parts of the table until this one can go in. */
  private prepareTablePart(name: string): void {
    const { open } = this;
    this.closeCell();
    const isCell = name === 'td' || name === 'th';
    for (;;) {
      const parent = open.current.name;
      if (parent === 'table') {
        if (name === 'col') this.insert(tagNamed('colgroup'), NO_ATTRIBUTES);
        else if (isCell || name === 'tr') this.insert(tagNamed('tbody'), NO_ATTRIBUTES);
        else return;
      } else if (isCell && ROW_GROUPS.has(parent)) this.insert(tagNamed('tr'), NO_ATTRIBUTES);
      else if (parent === 'tr' ? isCell : name === (parent === 'colgroup' ? 'col' : 'tr')) return;
      else open.pop();
    }
  }

  private endTablePart(name: string): void {
    const { open } = this;
    const table = open.find('table', 0);
    if (open.find('template', 0) > table) throw new HardMarkup('table part in a template');
    const depth = open.find(name, 0);
    if (table > 0 && depth >= table) {
      this.closeCell();
      while (open.depth >= depth) open.pop();
    } else if (open.current.name === 'colgroup' && name !== 'col') open.pop();
  }

  private closeCell(): void {
    const { open } = this;
    if (open.traits & TABLE_FRAME) return;
    const depth = open.find(MARKER, 0);
    if (!(open.traitsAt(depth) & TABLE_PART)) throw new HardMarkup('table part outside a table');
    open.close(depth);
  }

  private prepareOption(name: string): void {
    const { open } = this;
    if (name !== 'option' && name !== 'optgroup') throw new HardMarkup('markup in a select');
    if (open.current.name === 'option') open.pop();
    if (name === 'optgroup' && open.current.name === name) open.pop();
  }

  private endInSelect(name: string): void {
    if (name !== 'option' && name !== 'optgroup' && name !== 'select') throw new HardMarkup('markup in a select');
    this.open.close(this.open.find(name, SPECIAL));
    this.inSelect = name !== 'select';
  }

  private startForeign({ name, traits }: Tag, attributes: readonly string[], selfClosing: boolean): void {
    const { current } = this.open;
    if (traits & LEAVES_FOREIGN || HTML_ISLANDS.has(current.name)) throw new HardMarkup('HTML in SVG or MathML');
    this.insertForeign(name, attributes, current.language, selfClosing);
  }

  private insertForeign(name: string, attributes: readonly string[], language: Language, selfClosing: boolean): void {
    const element = new TreeNode('element', name, '', attributes, language);
    this.draft.countElement();
    this.open.current.insert(element);
    if (!selfClosing) this.open.push(element, 0);
  }

  private endForeign(name: string): void {
    const depth = this.open.find(name, 0);
    if (this.open.at(depth).language === 'html') throw new HardMarkup('unclosed SVG or MathML');
    this.open.close(depth);
  }
}
