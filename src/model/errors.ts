/** Wrong usage, setting or spider: exit code 2. The message says what, where and what to do, and is shown with no stack. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** The request was sound but can't be carried out (state in use, disk full, wrong state for it): exit code 1. */
export class OperationError extends Error {
  override readonly name = 'OperationError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` that Node and most libraries put on their errors. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}
