import { createRequire } from 'node:module';
import type * as V8 from 'node:v8';
import { getEnvironmentData } from 'node:worker_threads';

const NODE_20_BUDGET = 1_800_000;
// A V8 flag holds for the whole process, so it is never set in a program that uses crawld as a library.
let pending = process.versions.node.startsWith('20.') && getEnvironmentData('crawld:ownsProcess') === true;

/**
 * undici's parser is WebAssembly, which Node 20 optimises after a few requests. That takes 0.2 s, exit waits for it, and
 * it gains nothing on rewritten heads of three lines. The budget is read when `instantiate` makes the parser, and only then.
 */
export function keepingParserPlain(instantiate: () => void): void {
  if (!pending) return instantiate();
  pending = false;
  const { setFlagsFromString } = createRequire(import.meta.url)('node:v8') as typeof V8;
  setFlagsFromString(`--wasm-tiering-budget=${2 ** 31 - 1}`);
  try {
    instantiate();
  } finally {
    setFlagsFromString(`--wasm-tiering-budget=${NODE_20_BUDGET}`);
  }
}
