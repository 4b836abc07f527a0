// Inside SVG and MathML, `title`, `style` and `script` are ordinary elements. This follows where those parts end.
import { LIMITS } from '../../../src/model/limits.js';
import type { TagCursor } from './tags.js';

const names = (list: string): ReadonlySet<string> => new Set(list.split(' '));

/** A start tag that ends foreign content. */
const BREAKS_OUT = names(
  'b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu meta ' +
    'nobr ol p pre ruby s small span strike strong sub sup table tt u ul var',
);
/** With no tree to ask, an end tag of these or of the above is taken to close an element round an unclosed `<svg>`. */
const CONTAINERS = names('a article aside button figure footer header label main nav section td template th tr');
const VOID = names('area base br col embed frame hr img input link meta param source track wbr');
const HOLDS_HTML = { svg: names('foreignobject desc title'), math: names('mi mo mn ms mtext') };

interface OpenElement {
  readonly name: string;
  readonly space: 'svg' | 'math' | 'html';
  /** Its children are read as HTML. */
  readonly holdsHtml: boolean;
}

export class ForeignContent {
  /** The open elements from the outermost `svg` or `math` on. */
  readonly #open: OpenElement[] = [];

  get active(): boolean {
    return this.#open.length > 0;
  }

  get allowsCdata(): boolean {
    return this.#open.at(-1)?.holdsHtml === false;
  }

  /** Notes the cursor's tag, and says whether it is one of an HTML element. */
  track(tag: TagCursor): boolean {
    const name = tag.anyName();
    if (tag.closing) return this.#close(name);

    const fontBreaks = name === 'font' && ['color', 'face', 'size'].some((key) => tag.attribute(key) !== undefined);
    if (BREAKS_OUT.has(name) || fontBreaks) this.#leave();
    const parent = this.#open.at(-1);
    const root = name === 'svg' || name === 'math' ? name : 'html';
    const inherits = parent?.holdsHtml === false && !(parent.name === 'annotation-xml' && name === 'svg');
    const space = inherits ? parent.space : root;
    if (space === 'html') {
      if (parent && !VOID.has(name)) this.#push({ name, space, holdsHtml: true });
      return true;
    }
    const annotatesHtml =
      name === 'annotation-xml' && /^(?:text\/html|application\/xhtml\+xml)$/i.test(tag.attribute('encoding') ?? '');
    const holdsHtml = HOLDS_HTML[space].has(name) || (space === 'math' && annotatesHtml);
    if (!tag.selfClosing) this.#push({ name, space, holdsHtml });
    return false;
  }

  #push(element: OpenElement): void {
    if (this.#open.length < LIMITS.nesting.value) this.#open.push(element);
  }

  /** Goes back to the nearest element that holds HTML. */
  #leave(): void {
    while (this.#open.at(-1)?.holdsHtml === false) this.#open.pop();
  }

  #close(name: string): boolean {
    const index = this.#open.findLastIndex((element) => element.name === name);
    if (index >= 0) return this.#open.splice(index)[0]!.space === 'html';
    if (BREAKS_OUT.has(name) || CONTAINERS.has(name)) this.#leave();
    return true;
  }
}
