// The process of one sink module. The module runs in a thread, so that this one can end it even while it loops.
import { Worker } from 'node:worker_threads';
import { codeOf, messageOf } from '../src/model/errors.js';
import type { SinkCall, SinkReply } from '../src/model/sink-call.js';

const SAMPLE_MS = 100;
/** A thread in a blocking call ends only when that returns. */
const ENDING_MS = 500;
/** V8 limits the heap to `threadMemory`. This also covers buffers, and leaves room for garbage and for Node itself. */
const mostResidentBytes = 2 * Number(process.argv[2]) + 256 * 2 ** 20;

const kill = (): void => void process.kill(process.pid, 'SIGKILL');
const tell = (reply: SinkReply, then = (): void => undefined): void => void process.send!(reply, then);

const thread = new Worker(new URL('sink.js', import.meta.url), { execArgv: [] })
  .on('message', tell)
  .on('error', (error) =>
    tell(
      codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? { ended: 'memory' } : { ended: 'error', error: messageOf(error) },
    ),
  )
  .on('exit', (code) => tell({ ended: 'error', error: `its thread exited with code ${code}` }));

function end(): void {
  setTimeout(kill, ENDING_MS);
  void thread.terminate().then(() => process.exit());
}

process.on('message', (call: SinkCall) => thread.postMessage(call)).on('disconnect', end);
if (!process.connected) end();
// A terminal and systemd signal every process of crawld, which still has items to hand over.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
for (const output of [process.stdout, process.stderr]) output.on('error', () => undefined);
setInterval(() => process.memoryUsage.rss() > mostResidentBytes && tell({ ended: 'memory' }, kill), SAMPLE_MS);
