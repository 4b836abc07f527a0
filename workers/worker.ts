// The entry of a worker thread: jobs come in over a port, and each outcome goes back as soon as it is known.
import { type MessagePort, threadId } from 'node:worker_threads';
import { messageOf } from '../src/model/errors.js';
import type { Outcome } from '../src/model/outcome.js';
import { Board, type Notice, type SeatedJob, type Shift, type ToThread } from '../src/model/worker-protocol.js';
import { holdsMoreThan } from './memory.js';
import { runJob } from './step/run-job.js';
import { reportTo, seats, strays } from './thread.js';

/** Below this, copying is cheaper than transferring. */
const TRANSFER_BYTES = 32 * 1024;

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

async function serve(port: MessagePort, [seat, job]: SeatedJob): Promise<void> {
  const { attempt } = job;
  seats.set(attempt, seat);
  try {
    const outcome = await runJob(job);
    port.postMessage(outcome, transferables(outcome));
  } catch (error) {
    port.postMessage({ attempt, kind: 'error', error: 'step', message: messageOf(error) } satisfies Outcome);
  }
  seats.delete(attempt);
}

/** The pool ends a shift by ending its thread, so this never resolves. It rejects if the thread can't be trusted. */
export default function workShift({ port, board: memory, threadMemory }: Shift): Promise<never> {
  const board = new Board(memory);
  const tell = (notice: Notice): void => port.postMessage(notice);

  reportTo(board);
  port.on('message', (message: ToThread) => {
    board.beat();
    if (message === 'leave') process.stderr.write('', () => tell({ kind: 'left' }));
    else if (message !== 'check') for (const seated of message) void serve(port, seated);
    else if (holdsMoreThan(threadMemory)) tell({ kind: 'full' });
  });
  tell(holdsMoreThan(threadMemory) ? { kind: 'full' } : { kind: 'ready', threadId });

  return new Promise((_, reject) => {
    process.on('uncaughtException', (error) => {
      if ([...seats.values()].some((seat) => board.openCall(seat) !== undefined)) reject(new Error(messageOf(error)));
      else strays.report(error);
    });
  });
}
