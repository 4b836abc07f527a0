// Keeps V8's optimising compiler from work that doesn't pay, on Node 20. Later versions have other tiers and flags.
import { createRequire } from 'node:module';
import type * as V8 from 'node:v8';
import { getEnvironmentData } from 'node:worker_threads';

const NODE_20_WASM_BUDGET = 1_800_000;
const NO_FUNCTION = 2 ** 31 - 1;
const EVERY_FUNCTION = -1;

// A V8 flag holds for the whole process, so it is never set in a program that uses crawld as a library.
const mayTune = process.versions.node.startsWith('20.') && getEnvironmentData('crawld:ownsProcess') === true;
let isParserPending = mayTune;

function withFlag(name: string, value: number, usual: number, work: () => void): void {
  const { setFlagsFromString } = createRequire(import.meta.url)('node:v8') as typeof V8;
  setFlagsFromString(`--${name}=${value}`);
  try {
    work();
  } finally {
    setFlagsFromString(`--${name}=${usual}`);
  }
}

/**
 * undici's parser is WebAssembly, which Node 20 optimises after a few requests. That takes 0.2 s, exit waits for it, and
 * it gains nothing on rewritten heads of three lines. The budget is read when `instantiate` makes the parser, and only then.
 */
export function keepingParserPlain(instantiate: () => void): void {
  if (!isParserPending) return instantiate();
  isParserPending = false;
  withFlag('wasm-tiering-budget', 2 ** 31 - 1, NODE_20_WASM_BUDGET, instantiate);
}

/**
 * Optimising SQLite's huge interpreter loop takes 35 MB that the process keeps, and gains little beside the work around it.
 * A function that any thread first calls during `start` is never optimised, so `start` must be short.
 */
export function keepingWasmPlain(start: () => void): void {
  if (!mayTune) return start();
  withFlag('wasm-tier-up-filter', NO_FUNCTION, EVERY_FUNCTION, start);
}
