// Location steps and their predicates.
import type { DocumentNode } from '../tree/document.js';
import { inDocumentOrder } from '../tree/node.js';
import { inputsOf, isPositional, typeOf } from './analysis.js';
import { type Accepts, axisReach, isReverse, nodeTest, type Reach } from './axes.js';
import { mirrored } from './compare.js';
import { EMPTY_SPAN, Span, SpanUnion } from './span.js';
import type { Expression, Operator, Step } from './syntax.js';
import { contextAt, type Evaluate, type Nodes } from './values.js';

/** Predicates hold expressions, which hold steps again. */
export interface Compiler {
  boolean(expression: Expression): Evaluate<boolean>;
  number(expression: Expression): Evaluate<number>;
}

type Narrow = (span: Span, document: DocumentNode) => Span;
type Advance = (nodes: Nodes, document: DocumentNode) => Nodes;

const POSITION: Expression = { kind: 'call', name: 'position', operands: [] };

function isPlain(step: Step | undefined, axis: Step['axis']): boolean {
  return step?.axis === axis && step.test === 'node' && step.predicates.length === 0;
}

/** The same path in fewer steps: `.` goes, and `//a` becomes `descendant::a` unless it counts positions. */
export function simplify(steps: readonly Step[]): Step[] {
  const simple: Step[] = [];
  for (const step of steps) {
    if (isPlain(step, 'self')) continue;
    const joins = isPlain(simple.at(-1), 'descendant-or-self') && step.axis === 'child';
    if (joins && !step.predicates.some(isPositional)) simple[simple.length - 1] = { ...step, axis: 'descendant' };
    else simple.push(step);
  }
  return simple;
}

/** What a step selects from one node. */
export function compileStep(step: Step, compiler: Compiler): Reach {
  const positional = step.predicates.findIndex(isPositional);
  const split = positional < 0 ? step.predicates.length : positional;
  const accepts = step.predicates.slice(0, split).reduce((earlier, predicate): Accepts => {
    const holds = compiler.boolean(predicate);
    return (node, document) => earlier(node, document) && holds(contextAt(node, document));
  }, nodeTest(step));
  const reach = axisReach(step, accepts);
  if (positional < 0) return reach;
  const narrow = compilePredicates(step.predicates.slice(split), isReverse(step.axis), compiler);
  return (node, document) => narrow(reach(node, document), document);
}

/** What a run of simplified steps selects from a node-set. */
export function compileSteps(steps: readonly Step[], compiler: Compiler): Advance {
  const advances = steps.flatMap(splitOffFilters).map((step, i, all) => {
    const next = all[i + 1];
    if (isPlain(step, 'descendant-or-self') && next?.axis === 'child') return parentsOfDescendants(next, compiler);
    return advanceBy(compileStep(step, compiler));
  });
  return (nodes, document) => {
    for (const advance of advances) if (nodes.length > 0) nodes = advance(nodes, document);
    return nodes;
  };
}

/** In `following::a[position() > 1][@href]`, the last predicate is asked once of each node, after the spans are joined. */
function splitOffFilters(step: Step): Step[] {
  const { predicates } = step;
  const split = predicates.findLastIndex(isPositional) + 1;
  if (split === 0 || split === predicates.length) return [step];
  return [
    { ...step, predicates: predicates.slice(0, split) },
    { axis: 'self', test: 'node', name: '', predicates: predicates.slice(split) },
  ];
}

function advanceBy(reach: Reach): Advance {
  return (nodes, document) => {
    if (nodes.length === 1) return reach(nodes[0]!, document).nodes();
    const union = new SpanUnion();
    for (const node of nodes) union.add(reach(node, document));
    return union.nodes();
  };
}

/** In `//td[2]`, only the parents of a `td` are worth asking. */
function parentsOfDescendants(child: Step, compiler: Compiler): Advance {
  const descend = advanceBy(compileStep({ ...child, axis: 'descendant', predicates: [] }, compiler));
  return (nodes, document) => inDocumentOrder([...new Set(descend(nodes, document).map((node) => node.parent!))]);
}

export function compilePredicates(predicates: readonly Expression[], reverse: boolean, compiler: Compiler): Narrow {
  const narrows = predicates.map((predicate) => {
    const isIndex = typeOf(predicate) === 'number';
    const test: Expression = isIndex
      ? { kind: 'operation', operator: '=', left: POSITION, right: predicate }
      : predicate;
    return narrowBy(test, reverse, compiler);
  });
  return (span, document) => {
    for (const narrow of narrows) if (span.size > 0) span = narrow(span, document);
    return span;
  };
}

/** Cuts the span down to the positions that the test allows, and tries each node only if the test asks for more. */
function narrowBy(test: Expression, reverse: boolean, compiler: Compiler): Narrow {
  const terms = conjuncts(test);
  const bounds = terms.flatMap((term) => positionBound(term, compiler) ?? []);
  const holds = bounds.length < terms.length ? compiler.boolean(test) : undefined;
  return (span, document) => {
    const { size } = span;
    const context = { document, node: document.root, position: 1, size };
    let first = 1;
    let last = size;
    for (const { operator, limit } of bounds) {
      const value = limit(context);
      if (operator[0] !== '<') first = Math.max(first, operator === '>' ? Math.floor(value) + 1 : Math.ceil(value));
      if (operator[0] !== '>') last = Math.min(last, operator === '<' ? Math.ceil(value) - 1 : Math.floor(value));
    }
    if (!(first <= last)) return EMPTY_SPAN;
    const allowed = reverse ? span.slice(size - last, size - first + 1) : span.slice(first - 1, last);
    if (!holds) return allowed;
    const kept = allowed.nodes().filter((node, i) => {
      context.node = node;
      context.position = reverse ? last - i : first + i;
      return holds(context);
    });
    return new Span(kept);
  };
}

function conjuncts(test: Expression): Expression[] {
  const isAnd = test.kind === 'operation' && test.operator === 'and';
  return isAnd ? [...conjuncts(test.left), ...conjuncts(test.right)] : [test];
}

/** Recognises `position() < 3`, `last() = position()` and their like. */
function positionBound(
  term: Expression,
  compiler: Compiler,
): { operator: Operator; limit: Evaluate<number> } | undefined {
  if (term.kind !== 'operation' || !['=', '<', '<=', '>', '>='].includes(term.operator)) return undefined;
  const isPosition = (side: Expression): boolean => side.kind === 'call' && side.name === 'position';
  if (!isPosition(term.left) && !isPosition(term.right)) return undefined;
  const [operator, limit] = isPosition(term.left) ? [term.operator, term.right] : [mirrored(term.operator), term.left];
  const isFixed = typeOf(limit) === 'number' && inputsOf(limit).every((input) => input === 'size');
  return isFixed ? { operator, limit: compiler.number(limit) } : undefined;
}
