// Finds the lines of a code spider's parts, and the step names and selectors that can be checked before it runs.
// It reports a string only where it is sure of its use: a false alarm would refuse a sound spider.
import { pathText, type Path } from '../spider/mistake.js';
import type { Literal, Survey } from '../spider/source-notes.js';
import {
  child,
  children,
  keyOf,
  nameOf,
  seeThrough,
  spiderLiteralOf,
  stringOf,
  topLevelOf,
  walk,
  type Syntax,
} from './syntax.js';

const HANDLER = /^steps\.[^.]+(\.run|\.failed)?$|^login\.(run|expired)$/;
const OPTIONS_ARGUMENT: Readonly<Record<string, number>> = { follow: 1, next: 1, submit: 2 };
const LONGEST_PATH = 4;

/** For each name that the handler binds or assigns, what it is set to. `undefined` stands for anything at all. */
function bindingsOf(handler: Syntax): Map<string, (Syntax | undefined)[]> {
  const bindings = new Map<string, (Syntax | undefined)[]>();
  function bind(pattern: Syntax | undefined, value?: Syntax): void {
    if (!pattern || pattern.type === 'MemberExpression') return;
    walk(pattern, (node) => {
      const name = nameOf(node);
      if (name) bindings.set(name, [...(bindings.get(name) ?? []), node === pattern ? value : undefined]);
    });
  }
  walk(handler, (node, parent) => {
    for (const [index, param] of children(node, 'params').entries())
      bind(param, node === handler && index === 0 ? handler : undefined);
    bind(child(node, 'param'));
    const looped = node.type === 'ForOfStatement' || node.type === 'ForInStatement';
    if (node.type === 'VariableDeclaration') {
      // Each member of a selection is a selection.
      const members = parent?.type === 'ForOfStatement' && parent.left === node ? child(parent, 'right') : undefined;
      for (const one of children(node, 'declarations')) bind(child(one, 'id'), child(one, 'init') ?? members);
    } else if (
      node.type === 'AssignmentExpression' ||
      (looped && child(node, 'left')?.type !== 'VariableDeclaration')
    ) {
      bind(child(node, 'left'));
    } else if (node.type !== 'VariableDeclarator' && node !== handler) bind(child(node, 'id'));
  });
  return bindings;
}

function methodCall(node: Syntax | undefined): { object?: Syntax; method: string } | undefined {
  const callee = child(node, 'callee');
  const method = callee?.computed ? undefined : nameOf(child(callee, 'property'));
  return method === undefined ? undefined : { object: child(callee, 'object'), method };
}

function literalsOf(handler: Syntax): Literal[] {
  const bindings = bindingsOf(handler);
  const setTo = (node: Syntax | undefined): (Syntax | undefined)[] => bindings.get(nameOf(node) ?? '') ?? [undefined];
  const isPage = (node: Syntax | undefined): boolean => setTo(node).every((value) => value === handler);
  function isSelectable(node: Syntax | undefined, depth = 0): boolean {
    if (!node || depth > 8) return false;
    const call = methodCall(node);
    if (call) return (call.method === 'css' || call.method === 'xpath') && isSelectable(call.object, depth + 1);
    return node === handler || setTo(node).every((value) => isSelectable(value, depth + 1));
  }

  const literals: Literal[] = [];
  function add(kind: Literal['kind'], node: Syntax | undefined): void {
    const value = stringOf(node);
    if (node && value !== undefined) literals.push({ kind, value, line: node.loc.start.line });
  }
  walk(handler, (node, parent) => {
    // The spider may expect an error there.
    if (parent?.type === 'TryStatement' && parent.block === node && parent.handler) return false;
    const { object, method = '' } = methodCall(node) ?? {};
    const given = children(node, 'arguments');
    if ((method === 'css' || method === 'xpath') && isSelectable(object)) add(method, given[0]);
    if (
      Object.hasOwn(OPTIONS_ARGUMENT, method) &&
      isPage(object) &&
      given.every(({ type }) => type !== 'SpreadElement')
    ) {
      const properties = children(given[OPTIONS_ARGUMENT[method]!], 'properties');
      const last = properties.findLast((property) => (keyOf(property) ?? 'step') === 'step');
      if (last && keyOf(last) === 'step') add('step', child(last, 'value'));
    }
    return true;
  });
  return literals;
}

export function surveySpider(program: Syntax | undefined): Survey {
  const spider = program && spiderLiteralOf(program);
  if (!spider) return { lines: {}, literals: [] };
  const topLevel = topLevelOf(program);
  const lines = new Map<string, number>();
  const literals: Literal[] = [];

  function visit(written: Syntax, path: Path): void {
    lines.set(pathText(path), written.loc.start.line);
    const node = seeThrough(written, topLevel);
    if (!node || path.length === LONGEST_PATH) return;
    if ('params' in node && HANDLER.test(pathText(path))) literals.push(...literalsOf(node));
    for (const property of children(node, 'properties')) {
      const key = keyOf(property);
      if (key !== undefined) visit(property, [...path, key]);
    }
    // Members on the list's own line need no entry, which keeps a long generated list out of the notes.
    for (const [index, member] of children(node, 'elements').entries()) {
      if (member.type === 'SpreadElement') break;
      if (member.loc.start.line !== written.loc.start.line) visit(member, [...path, index]);
    }
  }
  visit(spider, []);
  return { lines: Object.fromEntries(lines), literals };
}
