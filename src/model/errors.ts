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

/** `undefined` where the file or folder does not exist. */
export async function unlessMissing<Result>(access: Promise<Result>): Promise<Result | undefined> {
  try {
    return await access;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export const isDiskFull = (error: unknown): boolean => ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '');

/** The system's reason alone, without the code, the call and the path that Node puts round it. */
export const systemReason = (error: unknown): string =>
  /^E[A-Z]+: ([^,]+)/.exec(messageOf(error))?.[1] ?? messageOf(error);

/** One clear message for a system call that failed while writing `what`. Any other error is returned as it is. */
export function writeFailure(what: string, error: unknown): unknown {
  if (!(error instanceof Error && 'syscall' in error)) return error;
  const problem = isDiskFull(error)
    ? `the disk is full (${systemReason(error)}). Free some space`
    : `${systemReason(error)}. Fix that`;
  return new OperationError(`Can't write ${what}: ${problem}, then run again. Nothing is lost.`, { cause: error });
}
