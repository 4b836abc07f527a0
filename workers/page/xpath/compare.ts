// Comparisons. One with a node-set is true if it is true of any member.
import type { DocumentNode } from '../tree/document.js';
import type { Operator } from './syntax.js';
import { type Nodes, type Scalar, toNumber, type Value } from './values.js';

const MIRRORS: Partial<Record<Operator, Operator>> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' };
/** A node-set larger than this is summarised once, since it may be compared with every node of the page. */
const LARGE_SET = 16;

/** The operator that says the same with its sides swapped. */
export function mirrored(operator: Operator): Operator {
  return MIRRORS[operator] ?? operator;
}

export function compareScalars(operator: Operator, left: Scalar, right: Scalar): boolean {
  if (operator === '=' || operator === '!=') return areEqual(left, right) === (operator === '=');
  const a = toNumber(left);
  const b = toNumber(right);
  return operator === '<' ? a < b : operator === '<=' ? a <= b : operator === '>' ? a > b : a >= b;
}

function areEqual(left: Scalar, right: Scalar): boolean {
  if (typeof left === typeof right) return left === right;
  if (typeof left === 'boolean' || typeof right === 'boolean') return Boolean(left) === Boolean(right);
  return toNumber(left) === toNumber(right);
}

/** A node-set that meets a boolean must have been converted already. */
export function compare(operator: Operator, left: Value, right: Value, document: DocumentNode): boolean {
  if (typeof left === 'object') {
    if (typeof right !== 'object' || right.length < left.length)
      return compare(mirrored(operator), right, left, document);
    return left.some((node) => compare(operator, document.textOf(node), right, document));
  }
  if (typeof right !== 'object') return compareScalars(operator, left, right);
  if (right.length <= LARGE_SET) return right.some((node) => compareScalars(operator, left, document.textOf(node)));

  const { texts, numbers, least, greatest } = summaryOf(right, document);
  if (operator !== '=' && operator !== '!=')
    return compareScalars(operator, left, operator[0] === '<' ? greatest : least);
  const values: ReadonlySet<Scalar> = typeof left === 'number' ? numbers : texts;
  const isMember = values.has(left) && !Number.isNaN(left);
  return operator === '=' ? isMember : values.size > 1 || !isMember;
}

interface Summary {
  readonly texts: ReadonlySet<string>;
  readonly numbers: ReadonlySet<number>;
  readonly least: number;
  readonly greatest: number;
}

const summaries = new WeakMap<Nodes, Summary>();

function summaryOf(nodes: Nodes, document: DocumentNode): Summary {
  let summary = summaries.get(nodes);
  if (summary) return summary;
  const texts = new Set(nodes.map((node) => document.textOf(node)));
  const numbers = new Set([...texts].map(toNumber));
  const sorted = [...numbers].filter((number) => !Number.isNaN(number)).sort((a, b) => a - b);
  summary = { texts, numbers, least: sorted[0] ?? NaN, greatest: sorted.at(-1) ?? NaN };
  summaries.set(nodes, summary);
  return summary;
}
