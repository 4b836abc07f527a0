import type { z } from 'zod';
import { UsageError } from '../model/errors.js';
import { didYouMean } from '../model/suggest.js';
import { REQUESTS } from '../protocol/requests.js';

function describe(issue: z.core.$ZodIssue, known: readonly string[]): string {
  const field = issue.path.join('.');
  if (issue.code === 'unrecognized_keys' && field === '') {
    return `There is no field "${issue.keys[0]}".${didYouMean(issue.keys[0]!, known)}`;
  }
  return `"${field}": ${issue.code === 'invalid_union' ? 'it has none of the forms in /v1/openapi.json' : issue.message}.`;
}

export function validate(name: keyof typeof REQUESTS, given: object): Record<string, unknown> {
  const shape = REQUESTS[name];
  const { data, error } = shape.safeParse(given);
  if (!error) return data;
  // A mistyped name also makes a field go missing, and explains that.
  const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]!;
  throw new UsageError(describe(issue, Object.keys(shape.shape)));
}
