// Formulas as TeX: the source that the page carries, or else what its MathML says.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

export interface Formula {
  readonly tex: string;
  readonly isBlock: boolean;
}

/** These hold a formula twice: as MathML, and drawn. */
const WRAPPER = /(?:^|\s)(?:katex|mwe-math-element|MathJax(?:_\w+)?)(?:\s|$)/;
const SOURCE_CLASS = /(?:^|\s)(?:math|arithmatex)(?:\s|$)/;
const DELIMITED = /^(?:\\\(([^]+)\\\)|\\\[([^]+)\\\]|\$\$([^]+)\$\$|\$([^$]+)\$)$/;
const TEX_SCRIPT = /^math\/tex/;

const isTexScript = (node: TreeNode | null): boolean =>
  node?.name === 'script' && TEX_SCRIPT.test(node.attribute('type') ?? '');

function texOf(node: TreeNode, document: DocumentNode): string {
  if (node.kind === 'text') return node.value.trim().replace(/[{}%#&$_]/g, '\\$&');
  const children = node.children().filter(({ kind, value }) => kind === 'element' || (kind === 'text' && value.trim()));
  const parts = children.map((child) => texOf(child, document));
  const [a = '', b = '', c = ''] = parts;
  const group = (tex: string): string => (tex.length === 1 ? tex : `{${tex}}`);
  switch (node.name) {
    case 'annotation':
    case 'annotation-xml':
    case 'mphantom':
      return '';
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
      return `\\text{${a}}`;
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
    if (!math) return undefined;
    const source = inside.find((node) => node.name === 'annotation' && /tex/i.test(node.attribute('encoding') ?? ''));
    const tex = source ? document.textOf(source) : (math.attribute('alttext') ?? texOf(math, document));
    return { tex, isBlock: math.attribute('display') === 'block' };
  }
  const source = SOURCE_CLASS.test(classes) && element.end === element.order + 1 && element.firstChild!.value.trim();
  const [, inline, block, dollars, dollar] = (source && DELIMITED.exec(source)) || [];
  const tex = inline ?? block ?? dollars ?? dollar;
  return tex === undefined ? undefined : { tex, isBlock: (block ?? dollars) !== undefined };
}
