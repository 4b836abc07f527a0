// Parses with the `xpath` package, and restates its syntax tree as plain typed data.
import { lazyLibrary } from '../tree/library.js';

// In the order of the package's axis numbers.
const AXES = ['ancestor', 'ancestor-or-self', 'attribute', 'child', 'descendant', 'descendant-or-self', 'following', 'following-sibling', 'namespace', 'parent', 'preceding', 'preceding-sibling', 'self'] as const; // prettier-ignore
const TESTS = ['any', 'prefix', 'name', 'comment', 'text', 'instruction', 'node'] as const;
const OPERATORS = {
  OrOperation: 'or',
  AndOperation: 'and',
  BarOperation: '|',
  EqualsOperation: '=',
  NotEqualOperation: '!=',
  LessThanOperation: '<',
  LessThanOrEqualOperation: '<=',
  GreaterThanOperation: '>',
  GreaterThanOrEqualOperation: '>=',
  PlusOperation: '+',
  MinusOperation: '-',
  MultiplyOperation: '*',
  DivOperation: 'div',
  ModOperation: 'mod',
} as const;

export type Axis = (typeof AXES)[number];
export type Operator = (typeof OPERATORS)[keyof typeof OPERATORS];

export interface Step {
  readonly axis: Axis;
  readonly test: (typeof TESTS)[number];
  /** The name, prefix or instruction target that the test asks for. */
  readonly name: string;
  readonly predicates: readonly Expression[];
}

export interface Path {
  readonly kind: 'path';
  readonly from: 'root' | 'context' | Expression;
  readonly steps: readonly Step[];
}

export type Expression =
  | Path
  | { readonly kind: 'filter'; readonly nodes: Expression; readonly predicates: readonly Expression[] }
  | { readonly kind: 'literal'; readonly value: string | number }
  | { readonly kind: 'call'; readonly name: string; readonly operands: readonly Expression[] }
  | { readonly kind: 'operation'; readonly operator: Operator; readonly left: Expression; readonly right: Expression };

/** The fields of the package's nodes, for which it ships no types. */
interface Parsed {
  str?: string;
  num?: number;
  variable?: string;
  functionName?: string;
  arguments?: Parsed[];
  lhs?: Parsed;
  rhs?: Parsed;
  filter?: Parsed;
  filterPredicates?: Parsed[];
  locationPath?: { absolute: boolean; steps: ParsedStep[] };
}

interface ParsedStep {
  axis: number;
  nodeTest: { type: number; name?: string; prefix?: string };
  predicates: Parsed[];
}

type Library = Record<keyof typeof OPERATORS, new () => unknown> & {
  parse(text: string): { expression: { expression: Parsed } };
};

const library = lazyLibrary<Library>('xpath');

export function parseExpression(text: string): Expression {
  let parsed: Parsed;
  try {
    parsed = library().parse(respell(text)).expression.expression;
  } catch (cause) {
    throw new Error(diagnose(text), { cause });
  }
  return restate(parsed);
}

/** The package's tokenizer refuses some valid forms: space before `(` or `::`, and `div` or `*` after a comma. */
function respell(text: string): string {
  return outsideLiterals(text, (part) =>
    part
      .replace(/\s*::\s*/g, '::')
      .replace(/(?<![\w-])(?!(?:and|or|div|mod)\s)([a-z][\w-]*)\s+\(\s*/g, '$1(')
      .replace(/,\s*(?=\*|(?:and|or|div|mod)(?![\w.-]))/g, ',child::'),
  );
}

function outsideLiterals(text: string, change: (part: string) => string): string {
  return text.replace(/("[^"]*"|'[^']*')|[^"']+/g, (part, literal) => (literal ? part : change(part)));
}

/** The package says only "parse error", so look for the usual slips. */
function diagnose(text: string): string {
  const bare = text.replace(/"[^"]*"|'[^']*'/g, 'x').trim();
  const count = (character: string): number => bare.split(character).length;
  if (!bare) return 'it is empty';
  if (/["']/.test(bare)) return 'a quote is not closed';
  if (/[‘’“”]/.test(bare)) return 'it has curly quotes; use straight ones';
  if (count('[') !== count(']')) return 'its square brackets do not pair up';
  if (count('(') !== count(')')) return 'its parentheses do not pair up';
  if (bare.includes('==')) return 'write = in place of ==';
  if (/&&|\|\|/.test(bare)) return 'write "and" and "or" in place of && and ||';
  if (bare.endsWith('/')) return 'a step is missing after the last /';
  if (/#|^\.[a-z]/i.test(bare)) return 'it looks like CSS; use css for that';
  if (/\/(?!text|node|comment)[\w-]+\(/.test(bare)) return 'a function is no step; write f(path) in place of path/f()';
  return 'it is not valid XPath 1.0';
}

function restate(parsed: Parsed): Expression {
  const { lhs, rhs, filter, filterPredicates, locationPath, functionName, variable } = parsed;
  const value = parsed.str ?? parsed.num;
  if (value !== undefined) return { kind: 'literal', value };
  if (variable !== undefined) throw new Error(`$${variable} has no value; write the value into the expression`);
  if (functionName !== undefined) return { kind: 'call', name: functionName, operands: parsed.arguments!.map(restate) };
  if (rhs && !lhs)
    return { kind: 'operation', operator: '*', left: { kind: 'literal', value: -1 }, right: restate(rhs) };
  if (rhs && lhs) {
    const classes = Object.keys(OPERATORS) as (keyof typeof OPERATORS)[];
    const operator = OPERATORS[classes.find((name) => parsed instanceof library()[name])!];
    return { kind: 'operation', operator, left: restate(lhs), right: restate(rhs) };
  }
  let from = filter && restate(filter);
  if (from && filterPredicates?.length)
    from = { kind: 'filter', nodes: from, predicates: filterPredicates.map(restate) };
  if (!locationPath) return from!;
  const steps = locationPath.steps.map(restateStep);
  return { kind: 'path', from: from ?? (locationPath.absolute ? 'root' : 'context'), steps };
}

function restateStep({ axis, nodeTest, predicates }: ParsedStep): Step {
  if (!AXES[axis]) throw new Error(`it names an unknown axis; the axes are ${AXES.join(', ')}`);
  const name = nodeTest.name ?? nodeTest.prefix ?? '';
  return { axis: AXES[axis], test: TESTS[nodeTest.type]!, name, predicates: predicates.map(restate) };
}
