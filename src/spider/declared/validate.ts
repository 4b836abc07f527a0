// Holds a spider without code to its schema, and says the first mistake in a user's words.
import type * as z from 'zod';
import { describeValue, Mistake, unknownName, type Path } from '../mistake.js';
import { spiderSchema, type DeclaredSpider } from './schema.js';

type Issue = z.core.$ZodIssue;

const KINDS: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'keys and values',
  record: 'keys and values',
};

/** What an issue wanted, if the value as a whole is of the wrong kind. */
function wantedKinds(issue: Issue): string[] | undefined {
  if (issue.code === 'invalid_type') return [KINDS[issue.expected] ?? issue.expected];
  if (issue.code === 'invalid_value') return issue.values.map(String);
  if (issue.code !== 'invalid_union' || fittingBranch(issue)) return undefined;
  return [...new Set(issue.errors.flatMap(([first]) => (first && wantedKinds(first)) ?? []))];
}

/** Of a union, the form that the user meant: the one whose faults lie inside the value. */
function fittingBranch({ errors }: z.core.$ZodIssueInvalidUnion): Issue[] | undefined {
  return errors.find((branch) => branch.every((issue) => issue.path.length > 0 || !wantedKinds(issue)));
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

function mistakeOf(issues: readonly Issue[], above: Path, root: unknown): Mistake {
  // A mistyped key also shows as a missing one, and the typo is the cause.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
  const path = [...above, ...(issue.path as Path)];
  const branch = issue.code === 'invalid_union' && fittingBranch(issue);
  if (branch) return mistakeOf(branch, path, root);
  if (issue.code === 'unrecognized_keys') return new Mistake(issue.message, [...path, issue.keys[0]!]);

  const given = valueAt(root, path);
  const wanted = wantedKinds(issue);
  if (given === undefined) return new Mistake('this key is missing', path);
  if (given === null || given === '')
    return new Mistake('this is empty. If its value starts with #, put it in quotes, or YAML reads a comment', path);
  if (issue.code === 'too_big' && typeof given === 'string')
    return new Mistake(`this is longer than ${issue.maximum} characters`, path);
  if (issue.code === 'invalid_value' && typeof given === 'string')
    return new Mistake(unknownName(String(path.at(-1)), given, wanted ?? []), path);
  return new Mistake(wanted ? `expected ${wanted.join(' or ')}, not ${describeValue(given)}` : issue.message, path);
}

/** Throws a `Mistake`. */
export function validateDeclared(value: unknown): DeclaredSpider {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw new Mistake('a spider has the keys start and steps. `crawld new NAME.yaml` writes one to start from');
  const { error } = spiderSchema.safeParse(value, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? unknownName('key', issue.keys[0]!, Object.keys((issue.inst as z.ZodObject).shape))
        : undefined,
  });
  if (error) throw mistakeOf(error.issues, [], value);
  return value as DeclaredSpider;
}
