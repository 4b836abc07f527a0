// The entry of a worker thread. Each export is a Piscina task.
import type { MessagePort } from 'node:worker_threads';
import { messageOf } from '../src/model/errors.js';
import type { Job } from '../src/model/job.js';
import type { Outcome } from '../src/model/outcome.js';
import { type SlottedJobs, type ThreadMessage, type ThreadSetup, ThreadStatus } from '../src/model/worker-protocol.js';
import { releaseBody, setBodyBudget } from './fetch/body-budget.js';
import { trimIdle } from './fetch/http/idle.js';
import { holdsMoreThan } from './memory.js';
import { maskKnownSecrets } from './step/known-secrets.js';
import { runJob } from './step/run-job.js';
import { ignoredErrors, reportTo, slots } from './thread.js';

/** Below this, copying is cheaper than transferring. */
const TRANSFER_BYTES = 32 * 1024;

let port: MessagePort;

// Stdout may be a sink, so nothing that a spider prints may reach it.
Object.defineProperty(process, 'stdout', { get: () => process.stderr });

function transferables(outcome: Outcome): ArrayBuffer[] {
  const buffers: ArrayBuffer[] = [];
  const links = 'output' in outcome ? outcome.output.links : 'links' in outcome ? outcome.links : undefined;
  for (const bytes of [links, 'record' in outcome ? outcome.record : undefined]) {
    const ownsBuffer = bytes !== undefined && bytes.byteLength === bytes.buffer.byteLength;
    if (ownsBuffer && bytes.byteLength >= TRANSFER_BYTES) buffers.push(bytes.buffer as ArrayBuffer);
  }
  return buffers;
}

function tell(message: ThreadMessage, transfer?: ArrayBuffer[]): void {
  port.postMessage(message, transfer);
}

async function serve(slot: number, job: Job): Promise<void> {
  const { attempt } = job;
  slots.set(attempt, slot);
  try {
    const outcome = await runJob(job);
    tell(outcome, transferables(outcome));
  } catch (error) {
    tell({ attempt, kind: 'error', error: 'step', message: messageOf(error) });
  }
  slots.delete(attempt);
  releaseBody(attempt);
}

function onUncaught(status: ThreadStatus, error: unknown): void {
  const suspects = [...slots].filter(([, slot]) => status.openCall(slot) !== undefined).map(([attempt]) => attempt);
  if (suspects.length === 0) return ignoredErrors.report(error);
  status.close();
  tell({ kind: 'uncaught', message: maskKnownSecrets(messageOf(error)), suspects });
}

/** Resolves to whether the thread fits into `threadMemory`. */
export async function setUp(setup: ThreadSetup): Promise<boolean> {
  const status = new ThreadStatus(setup.status);
  reportTo(status);
  setBodyBudget(setup.threadMemory);
  port = setup.port.on('message', () => {
    status.answerCheck();
    trimIdle();
    void holdsMoreThan(setup.threadMemory).then((full) => full && tell({ kind: 'full' }));
  });
  process.on('uncaughtException', (error) => onUncaught(status, error));
  return !(await holdsMoreThan(setup.threadMemory));
}

/** No outcome waits for the rest of its batch. The task lasts until the last one, so Piscina knows when the thread is idle. */
export async function runBatch({ jobs }: { jobs: SlottedJobs }): Promise<void> {
  await Promise.all(jobs.map(([slot, job]) => serve(slot, job)));
}

export function flushOutput(): Promise<void> {
  return new Promise((resolve) => process.stderr.write('', () => resolve()));
}
