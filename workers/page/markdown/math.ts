// Formulas as TeX: the source that the page carries, or else what its MathML says.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

export interface Formula {
  readonly tex: string;
  readonly isBlock: boolean;
}

/** These hold a formula twice: as MathML, and drawn. */
const WRAPPER = /(?:^|\s)(?:katex|mwe-math-element|MathJax(?:_\w+)?)(?:\s|$)/;
const SOURCE_CLASS = /(?:^|\s)(?:math|arithmatex|latex|tex)(?:\s|$)/;
/** What MathJax and KaTeX look for in a page's text. */
const IN_TEXT =
  /\\\(((?:(?!\\[()])[^])+)\\\)|\\\[((?:(?!\\[[\]])[^])+)\\\]|\$\$([^$]+)\$\$|\$(?=[^$]*[\\^_])(?!\s)([^$]+)(?<!\s)\$(?!\w)|(\\begin\{(\w+\*?)\}[^]{1,4000}?\\end\{\6\})/g;
const DELIMITED = /^(?:\\\(([^]+)\\\)|\\\[([^]+)\\\]|\$\$([^]+)\$\$|\$([^$]+)\$)$/;
const TEX_SCRIPT = /^math\/tex/;

const isTexScript = (node: TreeNode | null): boolean =>
  node?.name === 'script' && TEX_SCRIPT.test(node.attribute('type') ?? '');

const group = (tex: string): string => (tex.length === 1 ? tex : `{${tex}}`);
const escapeTex = (text: string): string => text.replace(/[{}%#&$_]/g, '\\$&');

/** Of MathML, or of MathJax's SVG, which has the same tree. */
function texOf(node: TreeNode, document: DocumentNode): string {
  if (node.kind === 'text') return escapeTex(node.value.trim());
  const glyph = /^(?:10|[\dA-F])?[\dA-F]{1,4}$/.exec(node.attribute('data-c') ?? '')?.[0];
  if (glyph) return escapeTex(String.fromCodePoint(Number.parseInt(glyph, 16)).normalize('NFKC').replace('√', ''));
  const children = node.children().filter(({ kind, value }) => kind === 'element' || (kind === 'text' && value.trim()));
  const parts = children.map((child) => texOf(child, document));
  const [a = '', b = '', c = ''] = parts;
  switch (node.attribute('data-mml-node') ?? node.name) {
    case 'annotation':
    case 'annotation-xml':
    case 'mphantom':
      return '';
    case 'mi':
      return /^[a-z]{2,}$/i.test(parts.join('')) ? `\\operatorname{${parts.join('')}}` : parts.join('');
    case 'msup':
      return `${group(a)}^${group(b)}`;
    case 'msub':
      return `${group(a)}_${group(b)}`;
    case 'msubsup':
    case 'munderover':
      return `${group(a)}_${group(b)}^${group(c)}`;
    case 'mover':
      return `\\overset{${b}}{${a}}`;
    case 'munder':
      return `\\underset{${b}}{${a}}`;
    case 'mfrac':
      return Number.parseFloat(node.attribute('linethickness') ?? '') === 0
        ? `{${a} \\atop ${b}}`
        : `\\frac{${a}}{${b}}`;
    case 'msqrt':
      return `\\sqrt{${parts.join('')}}`;
    case 'mroot':
      return `\\sqrt[${b}]{${a}}`;
    case 'mtext':
      return `\\text{${node.language === 'svg' ? parts.join('') : escapeTex(document.textOf(node))}}`;
    case 'mspace':
      return '\\ ';
    case 'mfenced':
      return `${node.attribute('open') ?? '('}${parts.join(',')}${node.attribute('close') ?? ')'}`;
    case 'mmultiscripts': {
      const split = children.findIndex(({ name }) => name === 'mprescripts');
      const scripts = (some: string[]): string => some.map((tex, i) => (i % 2 ? `^{${tex}}` : `{}_{${tex}}`)).join('');
      return split < 0
        ? a + scripts(parts.slice(1))
        : scripts(parts.slice(split + 1)) + a + scripts(parts.slice(1, split));
    }
    case 'mtable':
      return `\\begin{matrix}${parts.join(' \\\\ ')}\\end{matrix}`;
    case 'mtr':
      return parts.join(' & ');
    default:
      return parts.join('');
  }
}

/** Of KaTeX's drawing, where the page has no source. It stacks parts from the bottom up, in a `vlist`. */
function texOfDrawing(node: TreeNode, document: DocumentNode): string {
  if (node.kind === 'text') return escapeTex(node.value.replaceAll('\u200b', ''));
  const all = (top: TreeNode): string[] => top.children().map((child) => texOfDrawing(child, document));
  const kind = /\b(?:mfrac|msupsub|op-limits|sqrt|mtable)\b/.exec(node.attribute('class') ?? '')?.[0];
  if (!kind) return all(node).join('');
  const stacks = document.nodes.slice(node.order, node.end + 1).filter((inner) => inner.attribute('class') === 'vlist');
  const stackIn = (top: TreeNode): TreeNode | undefined =>
    stacks.find((stack) => stack.order > top.order && stack.end <= top.end);
  const rowsOf = (top: TreeNode): string[] => [stackIn(top) ?? []].flat().flatMap(all);
  if (kind === 'mtable') {
    const columns = node
      .children()
      .map(rowsOf)
      .filter((column) => column.length > 0);
    const rows = (columns[0] ?? []).map((_, row) => columns.map((column) => column[row]).join(' & '));
    return `\\begin{matrix}${rows.join(' \\\\ ')}\\end{matrix}`;
  }
  if (kind === 'sqrt') {
    const [radicand = '', index] = node
      .children()
      .map((child) => texOfDrawing(child, document))
      .reverse();
    return `\\sqrt${index ? `[${index}]` : ''}{${radicand}}`;
  }
  const parts = rowsOf(node).filter(Boolean);
  if (kind === 'mfrac') return `\\frac{${parts[1] ?? ''}}{${parts[0] ?? ''}}`;
  const reachesDown = node.firstChild?.attribute('class')?.includes('vlist-t2');
  const below = reachesDown && (kind === 'msupsub' || parts.length > 1) ? `_${group(parts.shift() ?? '')}` : '';
  const base = kind === 'op-limits' ? (parts.shift() ?? '') : '';
  return base + below + (parts[0] ? `^${group(parts[0])}` : '');
}

const drawsFormulas = (document: DocumentNode): boolean =>
  document.nodes.some(
    (node) => node.name === 'script' && /mathjax|katex/i.test(node.attribute('src') ?? document.textOf(node)),
  );

/** A text, split at the formulas that a script would draw. Where no such script is seen, they must look like TeX. */
export function formulasInText(text: string, document: DocumentNode): (string | Formula)[] {
  const parts: (string | Formula)[] = [];
  let end = 0;
  for (const { 0: whole, 1: inline, 2: block, 3: dollars, 4: dollar, 5: environment, index } of text.matchAll(
    IN_TEXT,
  )) {
    const tex = inline ?? dollar ?? block ?? dollars ?? environment!;
    if (!/\\[a-z]{2}|.[_^]./i.test(tex) && !document.remember(drawsFormulas, drawsFormulas)) continue;
    parts.push(text.slice(end, index), { tex, isBlock: (inline ?? dollar) === undefined });
    end = index + whole.length;
  }
  return [...parts, text.slice(end)];
}

/** Nothing, unless the element is a formula. A drawing whose source follows it has an empty one. */
export function formulaIn(element: TreeNode, document: DocumentNode): Formula | undefined {
  const { name } = element;
  if (isTexScript(element))
    return { tex: document.textOf(element), isBlock: element.attribute('type')!.includes('display') };
  const classes = element.attribute('class') ?? '';
  if (classes.includes('MathJax') && (isTexScript(element.next) || isTexScript(element.next?.next ?? null)))
    return { tex: '', isBlock: false };

  if (name === 'math' || name === 'mjx-container' || WRAPPER.test(classes)) {
    const inside = document.nodes.slice(element.order, element.end + 1);
    const math = inside.find((node) => node.name === 'math');
    if (!math) {
      const stated = inside.find((node) => node.has('data-latex'))?.attribute('data-latex');
      const svg = inside.find((node) => node.attribute('data-mml-node') === 'math');
      const tex = stated ?? (svg ? texOf(svg, document) : classes.includes('katex') && texOfDrawing(element, document));
      const isBlock = element.attribute('display') === 'true' || element.parent?.attribute('class') === 'katex-display';
      return tex ? { tex, isBlock } : undefined;
    }
    const source = inside.find((node) => node.name === 'annotation' && /tex/i.test(node.attribute('encoding') ?? ''));
    const tex = source ? document.textOf(source) : (math.attribute('alttext') ?? texOf(math, document));
    return { tex, isBlock: math.attribute('display') === 'block' };
  }
  if (name === 'img' && SOURCE_CLASS.test(classes) && element.attribute('alt'))
    return { tex: element.attribute('alt')!.replace(/^\$+|\$+$/g, ''), isBlock: false };
  const source = SOURCE_CLASS.test(classes) && element.end === element.order + 1 && element.firstChild!.value.trim();
  const [, inline, block, dollars, dollar] = (source && DELIMITED.exec(source)) || [];
  const tex = inline ?? block ?? dollars ?? dollar;
  return tex === undefined ? undefined : { tex, isBlock: (block ?? dollars) !== undefined };
}
