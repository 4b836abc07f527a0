// What can be known of an expression without a page.
import { didYouMean } from '../../../src/model/suggest.js';
import { FUNCTIONS, type XPathFunction } from './functions.js';
import type { Expression, Operator, Path } from './syntax.js';
import type { Types } from './values.js';

export const CONTEXT_NODE: Path = { kind: 'path', from: 'context', steps: [] };
const ARITHMETIC: readonly Operator[] = ['+', '-', '*', 'div', 'mod'];
const LATER_FUNCTIONS = 'ends-with matches replace lower-case upper-case tokenize string-join exists min max'.split(
  ' ',
);

type Call = Extract<Expression, { kind: 'call' }>;

export function functionOf({ name }: Call): XPathFunction {
  const found = FUNCTIONS.get(name);
  if (found) return found;
  if (LATER_FUNCTIONS.includes(name)) throw new Error(`${name}() belongs to XPath 2, and this is XPath 1.0`);
  throw new Error(`there is no function ${name}().${didYouMean(name, FUNCTIONS.keys())}`);
}

/** A call's operands, with an implied `.` written out. */
export function operandsOf(call: Call): readonly Expression[] {
  const { parameters, last } = functionOf(call);
  const given = call.operands.length;
  const least = parameters.length - (last === 'optional' || last === 'context' ? 1 : 0);
  const most = last === 'repeats' ? Infinity : parameters.length;
  if (given < least || given > most) {
    const wanted = least === most ? least : `${least} or ${most === Infinity ? 'more' : most}`;
    throw new Error(`${call.name}() takes ${wanted} argument${wanted === 1 ? '' : 's'}, not ${given}`);
  }
  return last === 'context' && given === 0 ? [CONTEXT_NODE] : call.operands;
}

export function typeOf(expression: Expression): keyof Types {
  switch (expression.kind) {
    case 'literal':
      return typeof expression.value === 'string' ? 'string' : 'number';
    case 'call':
      return functionOf(expression).returns;
    case 'operation':
      return expression.operator === '|' ? 'nodes' : ARITHMETIC.includes(expression.operator) ? 'number' : 'boolean';
    default:
      return 'nodes';
  }
}

/** The parts of its context that an expression reads. `parent` is the context node, but only by way of `..`. */
export type Input = 'node' | 'parent' | 'position' | 'size';

export function inputsOf(expression: Expression): Input[] {
  switch (expression.kind) {
    case 'literal':
      return [];
    case 'filter':
      return inputsOf(expression.nodes);
    case 'operation':
      return [...inputsOf(expression.left), ...inputsOf(expression.right)];
    case 'path': {
      const { from, steps } = expression;
      if (from !== 'context') return from === 'root' ? [] : inputsOf(from);
      return [steps[0]?.axis === 'parent' || steps[0]?.axis === 'ancestor' ? 'parent' : 'node'];
    }
    case 'call': {
      const inputs = operandsOf(expression).flatMap(inputsOf);
      if (expression.name === 'lang') inputs.push('node');
      if (expression.name === 'position') inputs.push('position');
      if (expression.name === 'last') inputs.push('size');
      return inputs;
    }
  }
}

/** Whether a predicate's verdict on a node depends on which others are beside it. */
export function isPositional(predicate: Expression): boolean {
  return (
    typeOf(predicate) === 'number' || inputsOf(predicate).some((input) => input === 'position' || input === 'size')
  );
}
