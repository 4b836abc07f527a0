import { messageOf, OperationError, UsageError } from '../model/errors.js';
import { jsonReply, type Reply } from './call.js';
import type { Shape } from './routes.js';

type ProblemCode = Shape<'Problem'>['error']['code'];

const STATUS_OF: Readonly<Record<ProblemCode, number>> = {
  usage: 400,
  unauthenticated: 401,
  forbidden: 403,
  missing: 404,
  refused: 409,
  limit: 413,
  internal: 500,
  unavailable: 503,
};

/** An error of the API, on either side of it. `unavailable` means that asking again may work. */
export class Problem extends OperationError {
  constructor(
    readonly kind: ProblemCode,
    message: string,
    readonly status = STATUS_OF[kind],
  ) {
    super(message);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof UsageError) return new Problem('usage', error.message);
  return new Problem(error instanceof OperationError ? 'refused' : 'internal', messageOf(error));
}

export const problemReply = ({ kind, message, status }: Problem): Reply =>
  jsonReply({ error: { code: kind, message } } satisfies Shape<'Problem'>, status);
