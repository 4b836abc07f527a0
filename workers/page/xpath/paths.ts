// Paths, and the questions about one that can be answered without listing its nodes.
import type { TreeNode } from '../tree/node.js';
import { CONTEXT_NODE, inputsOf, isPositional } from './analysis.js';
import { declaresNamespace } from '../tree/names.js';
import { intern } from '../tree/tags.js';
import type { Span } from './span.js';
import { type Compiler, compileStep, compileSteps, simplify } from './steps.js';
import type { Expression, Operator, Path, Step } from './syntax.js';
import type { Evaluate, Nodes } from './values.js';

export function compilePath(path: Path, start: Evaluate<Nodes>, compiler: Compiler): Evaluate<Nodes> {
  const advance = compileSteps(simplify(path.steps), compiler);
  return (context) => advance(start(context), context.document);
}

/** The steps of a path that starts at the context node. */
export function relativeSteps(expression: Expression): Step[] | undefined {
  return expression.kind === 'path' && expression.from === 'context' ? simplify(expression.steps) : undefined;
}

function pathOf(steps: readonly Step[]): Path {
  return { ...CONTEXT_NODE, steps };
}

function withPredicate(step: Step, predicate: Expression): Step {
  return { ...step, predicates: [...step.predicates, predicate] };
}

/** For a relative path of one step. */
export function compileSpan(expression: Expression, compiler: Compiler): Evaluate<Span> | undefined {
  const steps = relativeSteps(expression);
  if (steps?.length !== 1) return undefined;
  const reach = compileStep(steps[0]!, compiler);
  return ({ node, document }) => reach(node, document);
}

/** For `@name`, by far the commonest operand: its value, with no node made. */
export function compileAttribute(expression: Expression): Evaluate<string | undefined> | undefined {
  const [step, ...others] = relativeSteps(expression) ?? [];
  if (step?.axis !== 'attribute' || step.test !== 'name' || step.predicates.length + others.length > 0)
    return undefined;
  const { name } = step;
  const lower = intern(name.toLowerCase());
  if (declaresNamespace(lower)) return undefined;
  return ({ node, document }) => node.attribute(document.isXml ? document.spelling(name) : lower);
}

/** `a/b` selects something exactly if `a[b]` does, and a step keeps its verdicts on `b` for the whole page. */
export function compileExists(expression: Expression, compiler: Compiler): Evaluate<boolean> | undefined {
  const attribute = compileAttribute(expression);
  if (attribute) return (context) => attribute(context) !== undefined;
  const [first, ...rest] = relativeSteps(expression) ?? [];
  if (!first) return undefined;
  const reach = compileStep(rest.length > 0 ? withPredicate(first, pathOf(rest)) : first, compiler);
  return ({ node, document }) => reach(node, document).size > 0;
}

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

/** The first node of a relative path, where the first node of its first step must lead to it. */
export function compileFirst(expression: Expression, compiler: Compiler): Evaluate<TreeNode | undefined> | undefined {
  const steps = relativeSteps(expression);
  if (!steps) return undefined;
  const [first, ...rest] = steps;
  if (!first) return ({ node }) => node;
  const reach = compileStep(rest.length > 0 ? withPredicate(first, pathOf(rest)) : first, compiler);
  if (rest.length === 0) return ({ node, document }) => reach(node, document).at(0);
  if (first.predicates.some(isPositional) || !rest.every(staysInside)) return undefined;

  const advance = compileSteps(rest, compiler);
  return ({ node, document }) => {
    const span = reach(node, document);
    let best: TreeNode | undefined;
    // A later start can only do better if it lies before the best so far, inside an earlier start.
    for (let i = 0, start = span.at(0); start && (!best || start.order < best.order); start = span.at(++i)) {
      const found = advance([start], document)[0]!;
      if (!best || found.order < best.order) best = found;
    }
    return best;
  };
}

function staysInside({ axis }: Step): boolean {
  return axis === 'child' || axis === 'attribute' || axis === 'self' || axis.startsWith('descendant');
}
