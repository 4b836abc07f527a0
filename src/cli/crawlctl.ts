#!/usr/bin/env node
import { CommanderError } from 'commander';
import { codeOf, messageOf, UsageError } from '../model/errors.js';
import { Problem } from '../protocol/problem.js';
import { escapeLines } from '../telemetry/escaping.js';
import { buildProgram } from './ctl/program.js';

function report(error: unknown): number {
  // Commander has already said what is wrong.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  process.stderr.write(`crawlctl: ${escapeLines(messageOf(error))}\n`);
  return error instanceof UsageError || (error instanceof Problem && error.kind === 'usage') ? 2 : 1;
}

// A reader such as `head` has had enough.
process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : report(error)));

try {
  await buildProgram().parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
