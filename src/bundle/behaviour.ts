// The digest that tells whether a code spider may give other results. It is taken from the syntax tree of the user's own
// files, so it is blind to comments and formatting, and no release of the bundler can change it.
import { digest } from '../model/identity.js';
import {
  child,
  children,
  isSyntax,
  keyOf,
  nameOf,
  parseSource,
  spiderLiteralOf,
  topLevelOf,
  walk,
  type Syntax,
} from './syntax.js';

export interface SourceFile {
  readonly name: string;
  readonly text: string;
}

/** Fields that tell how something is written, not what it means. */
const SPELLING = new Set(['start', 'end', 'loc', 'range', 'extra', 'shorthand', 'interpreter', 'sourceType']);

function spell(value: unknown, omitted: ReadonlySet<Syntax>): string {
  if (Array.isArray(value)) {
    const kept = value.filter(
      (member) => !isSyntax(member) || !(omitted.has(member) || member.type === 'EmptyStatement'),
    );
    return `[${kept.map((member) => spell(member, omitted)).join()}]`;
  }
  if (!isSyntax(value))
    return typeof value === 'number' || typeof value === 'bigint' ? String(value) : JSON.stringify(value);
  // `{ a: 1 }` and `{ 'a': 1 }` are the same.
  const key = keyOf(value);
  const fields = Object.entries(key === undefined ? value : { ...value, key, computed: false })
    // Unset fields are left out, so that a parser that learns a new one gives the same text.
    .filter(
      ([name, field]) => !SPELLING.has(name) && (name === 'value' || (Array.isArray(field) ? field.length : field)),
    )
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${fields.map(([name, field]) => `${name}:${spell(field, omitted)}`).join()}}`;
}

/** The variables that the code under `root` reads or writes. */
function namesUsed(root: Syntax, omitted: ReadonlySet<Syntax> = new Set()): Set<string> {
  const names = new Set<string>();
  walk(root, (node, parent) => {
    const isLabel =
      parent && !parent.computed && (parent.key === node || parent.property === node || parent.id === node);
    if (node.type === 'Identifier' && !isLabel) names.add(node.name as string);
    return !omitted.has(node);
  });
  return names;
}

/** Whether any code reads a property called `settings`, as in `spider.settings.delay`. */
function readsSettings(program: Syntax): boolean {
  let reads = false;
  walk(program, (node) => void (reads ||= nameOf(child(node, 'property')) === 'settings'));
  return reads;
}

/** The spider's `settings`, and the constants that serve nothing else. */
function settingsOf(program: Syntax): Set<Syntax> {
  const properties = readsSettings(program) ? [] : children(spiderLiteralOf(program), 'properties');
  const omitted = new Set(properties.filter((property) => keyOf(property) === 'settings'));
  const topLevel = topLevelOf(program);
  for (const part of omitted) {
    const usedElsewhere = namesUsed(program, omitted);
    for (const name of namesUsed(part)) {
      const declared = topLevel.get(name);
      if (declared && !usedElsewhere.has(name)) omitted.add(declared);
    }
  }
  const emptied = children(program, 'body').filter(
    (statement) => statement.kind === 'const' && children(statement, 'declarations').every((one) => omitted.has(one)),
  );
  return new Set([...omitted, ...emptied]);
}

function meaningOf({ name, text }: SourceFile): string {
  // Nobody reformats a package, and parsing a large one would take seconds.
  if (name.includes('node_modules/')) return text;
  if (/\.json$/i.test(name)) return JSON.stringify(JSON.parse(text));
  const program = /\.[cm]?[jt]s$/i.test(name) ? parseSource(text, name) : undefined;
  return program ? spell(program, new Set()) : text;
}

/** `spider` is the entry file's tree, or its text where it has none. */
export function behaviourOf(spider: Syntax | string, imports: readonly SourceFile[]): string {
  const own = typeof spider === 'string' ? spider : spell(spider, settingsOf(spider));
  return digest([own, ...imports.map(meaningOf)].map((meaning) => digest(meaning)).join());
}
