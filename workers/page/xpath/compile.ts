// Turns an expression into closures. With no variables every type is known here, and so is every error.
import type { DocumentNode } from '../tree/document.js';
import { inDocumentOrder, type TreeNode, unionOf } from '../tree/node.js';
import { functionOf, inputsOf, operandsOf, typeOf } from './analysis.js';
import { keptIfLarge } from './axes.js';
import { compileBlocks, hasDisjointBlocks } from './blocks.js';
import { compare, compareScalars, mirrored } from './compare.js';
import type { Parameter } from './functions.js';
import {
  compileAgainstConstant,
  compileAttribute,
  compileExists,
  compileFirst,
  compilePath,
  compileSpan,
  relativeSteps,
} from './paths.js';
import { indexAfter, Span } from './span.js';
import { compilePredicates, compileSteps } from './steps.js';
import { type Expression, type Operator, parseExpression } from './syntax.js';
import { contextAt, type Evaluate, type Nodes, type Scalar, toNumber, toText, type Value } from './values.js';

const ARITHMETIC: Partial<Record<Operator, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  div: (a, b) => a / b,
  mod: (a, b) => a % b,
};

const compiler = { boolean: asBoolean, number: asNumber };
const CONVERSIONS: Record<Parameter, (expression: Expression) => Evaluate<unknown>> = {
  any: compileValue,
  nodes: asNodes,
  node: asFirstNode,
  string: asString,
  number: asNumber,
  boolean: asBoolean,
};

/** All the nodes that an expression selects from some starting nodes, or else its value at each of them. */
export type XPathQuery = (starts: Nodes, document: DocumentNode) => Nodes | string[];

export function compileXPath(text: string): XPathQuery {
  const expression = parseExpression(text);
  const steps = relativeSteps(expression);
  if (steps) return compileSteps(steps, compiler);
  const evaluate = compileValue(expression);
  const selectsNodes = typeOf(expression) === 'nodes';
  return (starts, document) => {
    const values = starts.map((node) => evaluate(contextAt(node, document)));
    return selectsNodes ? unionOf(values as Nodes[]) : (values as Scalar[]).map(toText);
  };
}

/** Inside a predicate, what is the same for the whole page, or for all of a node's siblings, is worked out once. */
function compileValue(expression: Expression): Evaluate<Value> {
  const evaluate = compileAfresh(expression);
  if (expression.kind === 'literal') return evaluate;
  const inputs = inputsOf(expression);
  if (inputs.length === 0) return (context) => context.document.remember(evaluate, () => evaluate(context));
  if (inputs.some((input) => input !== 'parent')) return evaluate;
  // Any child stands for all, and so does an attribute.
  const underParent = keptIfLarge((parent, document) => evaluate(contextAt(parent.firstChild!, document)));
  return (context) => {
    const { parent } = context.node;
    return parent?.firstChild ? underParent(parent, context.document) : evaluate(context);
  };
}

function compileAfresh(expression: Expression): Evaluate<Value> {
  switch (expression.kind) {
    case 'literal': {
      const { value } = expression;
      return () => value;
    }
    case 'path': {
      const { from } = expression;
      if (typeof from === 'object') return compilePath(expression, asNodes(from), compiler);
      return compilePath(expression, ({ node, document }) => [from === 'root' ? document.root : node], compiler);
    }
    case 'filter': {
      const span = asSpan(trimUnion(expression.nodes, expression.predicates[0]!));
      const narrow = compilePredicates(expression.predicates, false, compiler);
      return (context) => narrow(span(context), context.document).nodes();
    }
    case 'call':
      return compileCall(expression);
    case 'operation':
      return compileOperation(expression.operator, expression.left, expression.right);
  }
}

/** The first or last node of a union is the first or last of one of its sides. */
function trimUnion(nodes: Expression, predicate: Expression): Expression {
  const isEnd =
    predicate.kind === 'literal' ? predicate.value === 1 : predicate.kind === 'call' && predicate.name === 'last';
  if (!isEnd || nodes.kind !== 'operation' || nodes.operator !== '|') return nodes;
  const end = (side: Expression): Expression => ({ kind: 'filter', nodes: side, predicates: [predicate] });
  return { ...nodes, left: end(nodes.left), right: end(nodes.right) };
}

function compileCount(nodes: Expression): Evaluate<number> {
  if (nodes.kind === 'operation' && nodes.operator === '|') {
    // `count(. | set) = count(set)` is how XPath 1.0 tests for membership.
    const [a, b] = [asNodes(nodes.left), asNodes(nodes.right)];
    return (context) => {
      const [few, many] = [a(context), b(context)].sort((x, y) => x.length - y.length) as [Nodes, Nodes];
      return many.length + few.filter(({ order }) => many[indexAfter(many, order) - 1]?.order !== order).length;
    };
  }
  const hasSeveralSteps = nodes.kind === 'path' && nodes.steps.length > 1;
  const blocks = hasSeveralSteps && hasDisjointBlocks(nodes) ? compileBlocks(nodes, compiler) : undefined;
  if (blocks) return (context) => blocks(context).reduce((count, block) => count + block.length, 0);
  const span = asSpan(nodes);
  return (context) => span(context).size;
}

function compileCall(call: Extract<Expression, { kind: 'call' }>): Evaluate<Value> {
  const { parameters, run } = functionOf(call);
  const written = operandsOf(call);
  if (call.name === 'count') return compileCount(written[0]!);
  const operands = written.map((operand, i) => CONVERSIONS[parameters[i] ?? parameters.at(-1)!](operand));
  const [a, b] = operands;
  if (a && operands.length === 1) return (context) => run(context, a(context));
  if (a && b && operands.length === 2) return (context) => run(context, a(context), b(context));
  return (context) => run(context, ...operands.map((operand) => operand(context)));
}

function compileOperation(operator: Operator, left: Expression, right: Expression): Evaluate<Value> {
  const calculate = ARITHMETIC[operator];
  if (calculate) {
    const [a, b] = [asNumber(left), asNumber(right)];
    return (context) => calculate(a(context), b(context));
  }
  if (operator === 'and' || operator === 'or') {
    const [a, b] = [asBoolean(left), asBoolean(right)];
    return operator === 'and' ? (context) => a(context) && b(context) : (context) => a(context) || b(context);
  }
  if (operator === '|') {
    const [a, b] = [asNodes(left), asNodes(right)];
    return (context) => inDocumentOrder(a(context).concat(b(context)));
  }
  return compileComparison(operator, left, right);
}

function compileComparison(operator: Operator, left: Expression, right: Expression): Evaluate<boolean> {
  const hasBoolean = typeOf(left) === 'boolean' || typeOf(right) === 'boolean';
  const shortcut = hasBoolean
    ? undefined
    : (comparisonShortcut(operator, left, right) ?? comparisonShortcut(mirrored(operator), right, left));
  if (shortcut) return shortcut;
  const side = (operand: Expression): Evaluate<Value> =>
    hasBoolean && typeOf(operand) === 'nodes' ? asBoolean(operand) : compileValue(operand);
  const [a, b] = [side(left), side(right)];
  return (context) => compare(operator, a(context), b(context), context.document);
}

function comparisonShortcut(operator: Operator, path: Expression, other: Expression): Evaluate<boolean> | undefined {
  const attribute = compileAttribute(path);
  if (attribute && other.kind === 'literal') {
    return (context) => {
      const value = attribute(context);
      return value !== undefined && compareScalars(operator, value, other.value);
    };
  }
  const againstConstant = compileAgainstConstant(operator, path, other, compiler);
  const blocks = againstConstant ? undefined : compileBlocks(path, compiler);
  if (!blocks) return againstConstant;
  const evaluateOther = compileValue(other);
  return (context) => {
    const value = evaluateOther(context);
    return blocks(context).some((block) => compare(operator, block, value, context.document));
  };
}

function nodesOnly(expression: Expression): Expression {
  const type = typeOf(expression);
  if (type !== 'nodes') throw new Error(`it has a ${type} where nodes are needed`);
  return expression;
}

function asNodes(expression: Expression): Evaluate<Nodes> {
  return compileValue(nodesOnly(expression)) as Evaluate<Nodes>;
}

function asSpan(expression: Expression): Evaluate<Span> {
  const span = compileSpan(expression, compiler);
  if (span) return span;
  const nodes = asNodes(expression);
  return (context) => new Span(nodes(context));
}

function asFirstNode(expression: Expression): Evaluate<TreeNode | undefined> {
  const first = compileFirst(expression, compiler);
  if (first) return first;
  const nodes = asNodes(trimUnion(expression, { kind: 'literal', value: 1 }));
  return (context) => nodes(context)[0];
}

function asString(expression: Expression): Evaluate<string> {
  const type = typeOf(expression);
  if (type === 'string') return compileValue(expression) as Evaluate<string>;
  if (type !== 'nodes') return convert(expression, toText);
  const attribute = compileAttribute(expression);
  if (attribute) return (context) => attribute(context) ?? '';
  const first = asFirstNode(expression);
  return (context) => {
    const node = first(context);
    return node ? context.document.textOf(node) : '';
  };
}

function asNumber(expression: Expression): Evaluate<number> {
  const type = typeOf(expression);
  if (type === 'number') return compileValue(expression) as Evaluate<number>;
  if (type !== 'nodes') return convert(expression, toNumber);
  const text = asString(expression);
  return (context) => toNumber(text(context));
}

function asBoolean(expression: Expression): Evaluate<boolean> {
  const type = typeOf(expression);
  if (type === 'boolean') return compileValue(expression) as Evaluate<boolean>;
  if (type !== 'nodes') return convert(expression, Boolean);
  if (expression.kind === 'operation')
    return asBoolean({
      ...expression,
      operator: 'or',
      left: nodesOnly(expression.left),
      right: nodesOnly(expression.right),
    });
  const exists = compileExists(expression, compiler);
  if (exists) return exists;
  const nodes = asNodes(expression);
  return (context) => nodes(context).length > 0;
}

function convert<Result>(expression: Expression, conversion: (value: Scalar) => Result): Evaluate<Result> {
  const evaluate = compileValue(expression) as Evaluate<Scalar>;
  return (context) => conversion(evaluate(context));
}
