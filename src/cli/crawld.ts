#!/usr/bin/env node
import { setEnvironmentData } from 'node:worker_threads';
import { CommanderError } from 'commander';
import { codeOf, messageOf, OperationError, UsageError } from '../model/errors.js';
import { mask } from '../model/secrets.js';
import { escapeLines } from '../telemetry/escaping.js';
import { crawldProgram } from './crawld-program.js';
import { limitHeapGrowth } from './heap-growth.js';

const ADVICE: Readonly<Record<string, string>> = {
  ENOSPC: '. Free some space and start again: nothing is lost.',
  EMFILE: '. Raise `ulimit -n` and start again: nothing is lost.',
};

/** Tells the user, and gives the exit code. Only a bug shows its stack. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const fromSystem = error instanceof Error && 'syscall' in error;
  const expected = error instanceof UsageError || error instanceof OperationError || fromSystem;
  const text = expected || !(error instanceof Error) ? messageOf(error) : `Unexpected error: ${error.stack}`;
  const advice = ADVICE[codeOf(error) ?? ''] ?? '';
  process.stderr.write(`crawld: ${escapeLines(mask(text))}${advice}\n`);
  return error instanceof UsageError ? 2 : 1;
}

const flushed = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((done) => stream.write('', done));

// Whoever writes learns of a closed pipe from the write itself, and logs that nobody reads are no reason to stop.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

// Threads may tune V8 only in crawld's own process.
setEnvironmentData('crawld:ownsProcess', true);
limitHeapGrowth();

try {
  await crawldProgram().parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
// All is closed by now. Exiting outright spares the wait for whatever a spider or a library has left running.
process.exit();
