// Completes keys and values from the spider's JSON schema, by where in the YAML the cursor is.
import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import spiderSchema from '../../../../spider.schema.json';

interface Schema {
  readonly $ref?: string;
  readonly type?: unknown;
  readonly description?: string;
  readonly enum?: readonly unknown[];
  readonly examples?: readonly unknown[];
  readonly anyOf?: readonly Schema[];
  readonly allOf?: readonly Schema[];
  readonly definitions?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
}

const ROOT = spiderSchema as Schema;

/** A list stands for its members too, since a path has no place for them. */
function formsOf(schema: Schema | boolean | undefined): Schema[] {
  if (typeof schema !== 'object') return [];
  const named = schema.$ref === undefined ? undefined : ROOT.definitions?.[schema.$ref.split('/').at(-1)!];
  return [schema, ...[named, ...(schema.anyOf ?? []), ...(schema.allOf ?? []), schema.items].flatMap(formsOf)];
}

/** The keys above the end of `before`: by indentation, then by the braces that are open on the last line. */
function pathAt(before: string): string[] {
  const lines = before.split('\n');
  const last = lines.pop()!.replace(/'[^']*'|"[^"]*"/g, '');
  const indentOf = (line: string): number => /^[ -]*/.exec(line)![0].length;
  const path: string[] = [];
  let indent = indentOf(last);
  for (const line of lines.reverse()) {
    const key = /^[ -]*([^\s#:][^:]*):/.exec(line)?.[1];
    if (key === undefined || indentOf(line) >= indent) continue;
    path.unshift(key);
    indent = indentOf(line);
  }
  const open: (string | undefined)[] = [];
  for (const [token, key] of last.matchAll(/(?:([\w-]+):\s*\[?\s*)?\{|\}/g)) {
    if (token === '}') open.pop();
    else open.push(key);
  }
  return [...path, ...open.filter((key) => key !== undefined)];
}

const schemasAt = (path: readonly string[]): Schema[] =>
  path.reduce(
    (schemas, key) => schemas.flatMap((one) => formsOf(one.properties?.[key] ?? one.additionalProperties)),
    [ROOT],
  );

function stepsIn(text: string): string[] {
  const [, block = '', indent] = /^steps:.*\n((?:\s*(?:#.*)?\n)*( +)[^]*?)(?=^\S|$(?![^]))/m.exec(text) ?? [];
  return [...block.matchAll(new RegExp(`^${indent}([\\w-]+):`, 'gm'))].map(([, name]) => name!);
}

export function completeYaml(context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/[\w.-]*/)!;
  if (word.text === '' && !context.explicit) return null;
  const before = context.state.sliceDoc(0, word.from);
  const [path, valueOf] = [pathAt(before), /([\w-]+): +$/.exec(before)?.[1]];
  let options: Completion[];
  if (valueOf !== undefined) {
    const values =
      valueOf === 'step'
        ? stepsIn(context.state.sliceDoc())
        : schemasAt([...path, valueOf]).flatMap(
            (one) => one.enum ?? one.examples ?? (one.type === 'boolean' ? [true, false] : []),
          );
    options = values.map((value) => ({ label: String(value), type: 'enum' }));
  } else if (/(^|\n)[ -]*$|[{,] *$/.test(before)) {
    const keys = new Map(schemasAt(path).flatMap((one) => Object.entries(one.properties ?? {})));
    options = [...keys].map(([label, { description }]) => ({
      label,
      apply: `${label}: `,
      info: description,
      type: 'property',
    }));
  } else return null;
  return { from: word.from, options, validFor: /^[\w.-]*$/ };
}
