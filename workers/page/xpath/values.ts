// The four types of XPath 1.0 and the conversions between them.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';

/** In document order, each node once. It may be shared, so it is never changed. */
export type Nodes = readonly TreeNode[];
export type Scalar = string | number | boolean;
export type Value = Nodes | Scalar;

export interface Types {
  nodes: Nodes;
  string: string;
  number: number;
  boolean: boolean;
}

export interface Context {
  readonly document: DocumentNode;
  node: TreeNode;
  position: number;
  size: number;
}

export type Evaluate<Result> = (context: Context) => Result;

export function contextAt(node: TreeNode, document: DocumentNode): Context {
  return { document, node, position: 1, size: 1 };
}

const NUMBER = /^[ \t\r\n]*-?(\d+(\.\d*)?|\.\d+)[ \t\r\n]*$/;

export function toNumber(value: Scalar): number {
  return typeof value === 'string' && !NUMBER.test(value) ? NaN : Number(value);
}

export function toText(value: Scalar): string {
  const text = String(value);
  if (typeof value !== 'number' || !text.includes('e')) return text;
  // XPath has no exponent notation.
  const [mantissa = '', exponent] = text.split('e');
  const digits = mantissa.replace(/\D/g, '');
  const shift = Number(exponent);
  return (value < 0 ? '-' : '') + (shift < 0 ? `0.${'0'.repeat(-shift - 1)}${digits}` : digits.padEnd(shift + 1, '0'));
}
