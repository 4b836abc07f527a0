import type { Selector } from 'css-what';
import type { DocumentNode } from '../tree/document.js';
import { lazyLibrary } from '../tree/library.js';
import type { TreeNode } from '../tree/node.js';
import { adapterFor } from './adapter.js';
import { askedOnce, leadsTo } from './has.js';
import { laterSiblingMatcher, type Matches, nthMatcher } from './siblings.js';

const cssSelect = lazyLibrary<typeof import('css-select')>('css-select');
export const cssWhat = lazyLibrary<typeof import('css-what')>('css-what');

const NTH = /^nth-(last-)?(child|of-type)$/;
const FIRST_OR_LAST = /^(first|last)-of-type$/;

const collapsed = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Compiles selectors with css-select for one page: names get its spelling, and sibling tests their quick forms. */
export function matcherFor(selectors: Selector[][], document: DocumentNode, scope = document.root): Matches {
  const { SelectorType, isTraversal, parse } = cssWhat();
  const scopeElement = scope.kind === 'root' ? scope.children().find(({ kind }) => kind === 'element') : scope;
  const pseudos: Record<string, Matches> = { scope: (element) => element === scopeElement };
  const adapter = document.remember(adapterFor, adapterFor);
  const options = { adapter, pseudos, xmlMode: document.isXml, quirksMode: document.quirks };

  function compile(alternatives: Selector[][]): Matches {
    return cssSelect().compile<TreeNode, TreeNode>(alternatives.map(rewrite), { ...options });
  }

  function pseudoFor(matches: Matches): Selector {
    const name = `crawld-${Object.keys(pseudos).length}`;
    pseudos[name] = matches;
    return { type: SelectorType.Pseudo, name, data: null };
  }

  function rewrite(tokens: Selector[]): Selector[] {
    const at = tokens.findLastIndex(({ type }) => type === SelectorType.Sibling);
    if (at < 0) return tokens.map(rewriteToken);
    return [pseudoFor(laterSiblingMatcher(compile([tokens.slice(0, at)]))), ...tokens.slice(at + 1).map(rewriteToken)];
  }

  /** Compiles the argument of `:has()`, from left to right. */
  function compileRelative(tokens: Selector[]): Matches {
    const combinator = isTraversal(tokens[0]!) ? tokens[0].type : undefined;
    const rest = combinator ? tokens.slice(1) : tokens;
    if (rest.length === 0) throw new Error('it ends in a combinator');
    const end = rest.findIndex(isTraversal);
    const compound = end < 0 ? rest : [...rest.slice(0, end), pseudoFor(compileRelative(rest.slice(end)))];
    return askedOnce(leadsTo(combinator ?? SelectorType.Descendant, compile([compound]), document));
  }

  function rewriteToken(token: Selector): Selector {
    if (token.type === SelectorType.Tag || token.type === SelectorType.Attribute) {
      const prefix = token.namespace && token.namespace !== '*' ? `${token.namespace}:` : '';
      return { ...token, namespace: null, name: document.spelling(prefix + token.name) };
    }
    if (token.type !== SelectorType.Pseudo) return token;
    const { name, data } = token;
    if (Array.isArray(data)) {
      if (name !== 'has') return { ...token, data: data.map(rewrite) };
      const alternatives = data.map(compileRelative);
      return pseudoFor((element) => alternatives.some((matches) => matches(element)));
    }
    if (name === 'text-is' && data !== null) {
      const text = collapsed(data.replace(/^(["'])(.*)\1$/s, '$2'));
      return pseudoFor((element) => collapsed(document.textOf(element)) === text);
    }
    if (FIRST_OR_LAST.test(name)) return pseudoFor(nthMatcher(name, '1'));
    if (!NTH.test(name) || data === null) return token;
    const [, formula = data, among] = /^(.*?)\sof\s(.*)$/is.exec(data) ?? [];
    return pseudoFor(nthMatcher(name, formula, among === undefined ? undefined : compile(parse(among))));
  }

  return compile(selectors);
}
