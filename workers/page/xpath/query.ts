import type { DocumentNode } from '../tree/document.js';
import { unionOf } from '../tree/node.js';
import { typeOf } from './analysis.js';
import { compiler, compileValue } from './compile.js';
import { relativeSteps } from './paths.js';
import { compileSteps } from './steps.js';
import { parseExpression } from './syntax.js';
import { contextAt, type Nodes, type Scalar, toText } from './values.js';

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
