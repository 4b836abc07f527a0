// The thread in which one sink module runs.
import { parentPort } from 'node:worker_threads';
import { messageOf } from '../src/model/errors.js';
import type { SinkCall, SinkReply } from '../src/model/sink-call.js';

type Methods = Partial<Record<SinkCall['method'], (argument: unknown) => unknown>>;

let sink: Methods = {};

async function load(code: string): Promise<void> {
  const url = `data:text/javascript;base64,${Buffer.from(code).toString('base64')}`;
  const exported = (await import(url)) as Methods & { default?: Methods };
  sink = exported.default ?? exported;
  if (typeof sink.write !== 'function') throw new Error('its default export needs a function write(records)');
}

/** `fetch` and others keep the real reason in the cause. */
function explain(error: unknown): string {
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : '';
  return (messageOf(error) + cause).replace(/data:text\/javascript;base64,[\w+/=]+/g, 'the module');
}

async function answer(call: SinkCall): Promise<SinkReply> {
  try {
    if (call.method === 'load') await load(call.code);
    else await sink[call.method]?.(call.argument === undefined ? undefined : JSON.parse(call.argument));
    return {};
  } catch (error) {
    return { error: explain(error) };
  }
}

parentPort!.on('message', (call: SinkCall) => void answer(call).then((reply) => parentPort!.postMessage(reply)));
