// Comparing a relative path with something, without walking a long axis from every node of the page.
import type { DocumentNode } from '../tree/document.js';
import { CONTEXT_NODE, inputsOf, isPositional, typeOf } from './analysis.js';
import { compileExists, pathOf, relativeSteps, withPredicate } from './paths.js';
import { indexAfter, type Span } from './span.js';
import { type Compiler, compileStep, compileSteps } from './steps.js';
import type { Expression, Operator } from './syntax.js';
import type { Evaluate, Nodes, Value } from './values.js';
import type { TreeNode } from '../tree/node.js';

const SHORT_SPAN = 16;

/** `a/b = 'x'` is true exactly if `a/b[. = 'x']` selects something. */
export function compileAgainstConstant(
  operator: Operator,
  path: Expression,
  constant: Expression,
  compiler: Compiler,
): Evaluate<boolean> | undefined {
  const steps = relativeSteps(path);
  if (!steps?.length || inputsOf(constant).length > 0) return undefined;
  const test: Expression = { kind: 'operation', operator, left: CONTEXT_NODE, right: constant };
  return compileExists(pathOf(steps.with(-1, withPredicate(steps.at(-1)!, test))), compiler);
}

/** `preceding::a/@href = @href`, the idiom for distinct values: looks the text up in an index of the axis's list. */
export function compileJoin(
  path: Expression,
  other: Expression,
  compiler: Compiler & { value(expression: Expression): Evaluate<Value> },
): Evaluate<boolean> | undefined {
  const [first, ...rest] = relativeSteps(path) ?? [];
  if (!first || !/^(preceding|following)/.test(first.axis) || first.predicates.some(isPositional)) return undefined;
  if (typeOf(other) === 'number') return undefined;
  const reach = compileStep(first, compiler);
  const advance = compileSteps(rest, compiler);
  const evaluateOther = compiler.value(other);
  const indexes = new WeakMap<Nodes, Map<string, TreeNode[]>>();
  const textsOf = (nodes: Nodes, document: DocumentNode): string[] => nodes.map((node) => document.textOf(node));

  function indexOf(list: Nodes, document: DocumentNode): Map<string, TreeNode[]> {
    let index = indexes.get(list);
    if (index) return index;
    indexes.set(list, (index = new Map<string, TreeNode[]>()));
    for (const node of list) {
      for (const text of textsOf(advance([node], document), document)) {
        if (!index.get(text)?.push(node)) index.set(text, [node]);
      }
    }
    return index;
  }

  return (context) => {
    const { node, document } = context;
    const span = reach(node, document);
    const value = evaluateOther(context);
    const wanted = typeof value === 'object' ? textsOf(value, document) : [String(value)];
    if (span.list.length <= SHORT_SPAN) {
      return textsOf(advance(span.nodes(), document), document).some((text) => wanted.includes(text));
    }
    const index = indexOf(span.list, document);
    return wanted.some((text) => span.stretches().some((stretch) => overlaps(stretch, index.get(text) ?? [])));
  };
}

function overlaps({ list, from, to }: Span, holders: Nodes): boolean {
  if (from === to) return false;
  const holder = holders[indexAfter(holders, list[from]!.order - 1)];
  return holder !== undefined && holder.order <= list[to - 1]!.order;
}
