import { LIMITS } from '../../../src/model/limits.js';
import type { Draft } from './document.js';
import { TreeNode } from './node.js';
import { FORMATTING, MARKER, SCOPE } from './tags.js';

/** The markup needs a part of the standard that only the full parser has. */
export class HardMarkup extends Error {}

/**
 * The stack of open elements.
 * Invariant: no formatting element is ever closed in a way that would make a browser reopen it. So the standard's list
 * of active formatting elements is simply those on the stack, and needs no keeping.
 */
export class OpenElements {
  /** The innermost open element, and its traits. */
  current: TreeNode;
  traits = SCOPE;
  private readonly elements: TreeNode[];
  private readonly allTraits = [SCOPE];
  private paragraphs = 0;

  constructor(
    root: TreeNode,
    private readonly draft: Draft,
  ) {
    this.current = root;
    this.elements = [root];
  }

  get depth(): number {
    return this.elements.length - 1;
  }

  push(element: TreeNode, traits: number): void {
    // Searches walk the stack, so their cost is bounded only as long as its height is.
    if (this.elements.length > LIMITS.nesting.value) throw new HardMarkup('deep nesting');
    if (element.name === 'p') this.paragraphs++;
    else if (element.name === 'template' && element.language === 'html') {
      this.draft.templates.set(element, (element = new TreeNode('root', 'template')));
    }
    this.elements.push((this.current = element));
    this.allTraits.push((this.traits = traits));
  }

  pop(): void {
    if (this.elements.pop()!.name === 'p') this.paragraphs--;
    this.allTraits.pop();
    const top = this.elements.length - 1;
    this.current = this.elements[top]!;
    this.traits = this.allTraits[top]!;
  }

  /** The depth of the innermost element that fits, looking no further out than one with a `barrier` trait; else 0. */
  find(wanted: string | number, barrier: number): number {
    for (let depth = this.depth; depth > 0; depth--) {
      const traits = this.allTraits[depth]!;
      if (typeof wanted === 'string' ? this.elements[depth]!.name === wanted : traits & wanted) return depth;
      if (traits & barrier) break;
    }
    return 0;
  }

  at(depth: number): TreeNode {
    return this.elements[depth]!;
  }

  traitsAt(depth: number): number {
    return this.allTraits[depth]!;
  }

  /** Closes the element at a depth that `find` gave, and all inside it. */
  close(depth: number): void {
    if (depth === 0) return;
    const sealed = this.allTraits[depth]! & MARKER;
    while (this.depth > depth) {
      if (this.traits & MARKER || (this.traits & FORMATTING && !sealed)) throw new HardMarkup('misnested formatting');
      this.pop();
    }
    this.pop();
  }

  /** Closes the paragraph in scope, and says whether there was one. */
  closeParagraph(): boolean {
    if (this.paragraphs === 0) return false;
    const depth = this.find('p', SCOPE);
    if (depth <= this.find('button', SCOPE)) return false;
    this.close(depth);
    return true;
  }
}
