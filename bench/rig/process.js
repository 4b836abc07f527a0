// Starts programs, measures them with all that they start, and ends them.
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchError } from './failure.js';
import { cpuMs, descendants, endedChildrenCpuMs, memoryMb } from './proc.js';

const SAMPLE_MS = 100;
const LONGEST_RUN_MS = 60 * 60_000;
const LONGEST_WAIT_MS = 30 * 60_000;
const LOG_TAIL = 2000;

/** Every server is on loopback. Extra certificates would add 50 ms to each start of Node. */
export const PLAIN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name)),
);

const running = new Set();
process.on('exit', () => running.forEach((program) => program.end()));

export const endAll = () => Promise.all([...running].map((program) => program.end()));

/** `endSignal` ends it when the scenario is over: a program with children of its own needs one that it can catch. */
export function start(command, args, { env, cwd, stdout = 'ignore', endSignal = 'SIGKILL' } = {}) {
  const stdio = ['pipe', stdout, 'pipe'];
  const child = spawn(command, args, { cwd, env: { ...PLAIN_ENV, ...env }, stdio });
  const limit = setTimeout(() => child.kill(endSignal), LONGEST_RUN_MS);
  let log = '';
  child.stderr.on('data', (text) => (log = (log + text).slice(-LOG_TAIL)));
  const program = {
    child,
    ended: new Promise((resolve) => {
      child.on('error', (error) => resolve(error.code)).on('close', (code, signal) => resolve(code ?? signal));
    }).then((exit) => {
      clearTimeout(limit);
      running.delete(program);
      return (program.exit = exit);
    }),
    end(signal = endSignal) {
      child.kill(signal);
      return program.ended;
    },
    failure: () => new BenchError(`${[command, ...args].join(' ')} ended with ${program.exit}.\n${log}`),
    async succeeds(exits = [0]) {
      if (!exits.includes(await program.ended)) throw program.failure();
    },
    /** Asks until `probe` gives something, for as long as the program lives. */
    async until(what, probe, everyMs = SAMPLE_MS) {
      for (const deadline = Date.now() + LONGEST_WAIT_MS; Date.now() < deadline; await sleep(everyMs)) {
        const found = await probe();
        if (found) return found;
        if (program.exit !== undefined) throw program.failure();
      }
      throw new BenchError(`Gave up waiting until ${what}.`);
    },
  };
  running.add(program);
  return program;
}

/**
 * Adds `usage(exits)`, which awaits the end and gives `{seconds, cpuMs, peakMb}` of the whole process tree.
 * CPU time is what the kernel books to this process for its ended children, so no other child may end meanwhile.
 */
export function startMeasured(command, args, options) {
  const [began, cpuBefore] = [performance.now(), endedChildrenCpuMs('self')];
  const program = start(command, args, options);
  const { pid } = program.child;
  let peakMb = 0;
  // Children that outlive the program are booked to nobody, so their last sample counts.
  let orphansCpuMs = 0;
  function sample() {
    const ownMb = memoryMb(pid, 'VmHWM');
    if (ownMb === 0) return;
    const others = descendants(pid);
    peakMb = Math.max(
      peakMb,
      ownMb,
      [pid, ...others].reduce((sum, each) => sum + memoryMb(each, 'VmRSS'), 0),
    );
    orphansCpuMs = others.reduce((sum, each) => sum + cpuMs(each), 0);
  }
  const sampler = setInterval(sample, SAMPLE_MS);
  const used = program.ended.then(() => {
    clearInterval(sampler);
    const seconds = (performance.now() - began) / 1000;
    return { seconds, cpuMs: endedChildrenCpuMs('self') - cpuBefore + orphansCpuMs, peakMb };
  });
  return Object.assign(program, { usage: (exits) => program.succeeds(exits).then(() => used) });
}
