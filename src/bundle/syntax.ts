// The syntax tree of a user's file, and where in it the spider is written.
import { createRequire } from 'node:module';
import type * as Babel from '@babel/parser';

// Importing it would make Node scan its half a megabyte for export names first.
const { parse } = createRequire(import.meta.url)('@babel/parser') as typeof Babel;

/** Loosely typed, since most walks don't care which kind of node they are in. */
export interface Syntax {
  readonly type: string;
  readonly loc: { readonly start: { readonly line: number } };
  readonly [field: string]: unknown;
}

export const isSyntax = (value: unknown): value is Syntax => typeof (value as Syntax | null)?.type === 'string';
export const child = (node: Syntax | undefined, field: string): Syntax | undefined =>
  isSyntax(node?.[field]) ? node[field] : undefined;
export const children = (node: Syntax | undefined, field: string): Syntax[] =>
  Array.isArray(node?.[field]) ? node[field].filter(isSyntax) : [];
export const nameOf = (node: Syntax | undefined): string | undefined =>
  node?.type === 'Identifier' ? (node.name as string) : undefined;

/** Nothing for syntax that esbuild knows and the parser doesn't. */
export function parseSource(text: string, file: string): Syntax | undefined {
  const plugins: Babel.ParserPlugin[] = /ts$/i.test(file) ? ['typescript', 'decorators'] : ['decorators'];
  try {
    const options = { plugins, attachComment: false, allowReturnOutsideFunction: true };
    return parse(text, { ...options, sourceType: 'unambiguous' }).program as unknown as Syntax;
  } catch {
    return undefined;
  }
}

/** Visits the node and all below it, but not below a node for which `visit` gives `false`. */
export function walk(node: Syntax, visit: (node: Syntax, parent?: Syntax) => boolean | void, parent?: Syntax): void {
  if (visit(node, parent) === false) return;
  for (const value of Object.values(node)) {
    for (const below of Array.isArray(value) ? (value as unknown[]) : [value])
      if (isSyntax(below)) walk(below, visit, node);
  }
}

export function stringOf(node: Syntax | undefined): string | undefined {
  if (node?.type === 'StringLiteral') return node.value as string;
  const [only, more] = node?.type === 'TemplateLiteral' ? children(node, 'quasis') : [];
  return only && !more ? (only.value as { cooked?: string }).cooked : undefined;
}

/** The name of an object's property or method, where it is written out. */
export function keyOf(property: Syntax): string | undefined {
  const key = child(property, 'key');
  return stringOf(key) ?? (property.computed ? undefined : nameOf(key));
}

/** The top-level `const` declarators and functions, by name. */
export function topLevelOf(program: Syntax): Map<string, Syntax> {
  const declared = children(program, 'body')
    .map((statement) => (statement.type === 'ExportNamedDeclaration' && child(statement, 'declaration')) || statement)
    .flatMap((node) =>
      node.kind === 'const' ? children(node, 'declarations') : node.type === 'FunctionDeclaration' ? [node] : [],
    );
  return new Map(declared.map((node) => [nameOf(child(node, 'id')) ?? '', node]));
}

/** What an expression stands for, through type assertions, `defineSpider` and top-level names. */
export function seeThrough(start: Syntax | undefined, topLevel: ReadonlyMap<string, Syntax>): Syntax | undefined {
  const passed = new Set<Syntax>();
  let node = start;
  while (node && !passed.has(node)) {
    passed.add(node);
    if (/^TS(As|Satisfies|NonNull)Expression$/.test(node.type)) node = child(node, 'expression');
    else if (node.type === 'VariableDeclarator') node = child(node, 'init');
    else if (node.type === 'ObjectProperty') node = child(node, 'value');
    else if (node.type === 'Identifier') node = topLevel.get(node.name as string);
    else if (nameOf(child(node, 'callee')) === 'defineSpider') node = children(node, 'arguments')[0];
    else return node;
  }
  return undefined;
}

/** The object literal that the file exports, if it is plain to see. */
export function spiderLiteralOf(program: Syntax): Syntax | undefined {
  const exported = children(program, 'body').map((statement) => {
    if (statement.type === 'ExportDefaultDeclaration') return child(statement, 'declaration');
    const assignment = child(statement, 'expression');
    const target = child(assignment, 'left');
    const isExports = nameOf(child(target, 'object')) === 'module' && nameOf(child(target, 'property')) === 'exports';
    return isExports ? child(assignment, 'right') : undefined;
  });
  const spider = seeThrough(exported.findLast(Boolean), topLevelOf(program));
  return spider?.type === 'ObjectExpression' ? spider : undefined;
}
