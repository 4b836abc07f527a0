// Waiting that ends when a node stops or a term is over.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from '../model/mutex.js';

/** A controller whose signal any number may wait on. */
export function sharedAbort(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Resolves after `ms`, or as soon as `signal` is aborted. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => undefined);

/** Calls `react` once `signal` is aborted, at once if it is. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal, react: () => void): () => void {
  if (signal.aborted) react();
  else signal.addEventListener('abort', react, { once: true });
  return () => signal.removeEventListener('abort', react);
}

/** Aborted with either. `AbortSignal.any` would leave a trace on `lasting` for as long as that lives. */
export function either(brief: AbortSignal, lasting: AbortSignal): AbortSignal {
  const controller = sharedAbort();
  const unlisten = onAbort(lasting, () => controller.abort(lasting.reason));
  onAbort(brief, () => {
    unlisten();
    controller.abort(brief.reason);
  });
  return controller.signal;
}

/** Resolves when the first of them is aborted. */
export async function anyAborted(...signals: AbortSignal[]): Promise<void> {
  let unlisteners: (() => void)[] = [];
  await new Promise<void>((resolve) => (unlisteners = signals.map((signal) => onAbort(signal, resolve))));
  for (const unlisten of unlisteners) unlisten();
}

/** As `pending`, but it rejects with the signal's reason if that comes first. */
export function unlessAborted<Result>(pending: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const unlisten = onAbort(signal, () => reject(signal.reason as Error));
    void pending.then(resolve, reject).then(unlisten);
  });
}

/**
 * Hands `flush` all that has gathered while the last call ran, so one round trip serves many.
 * The returned function resolves when its member has been flushed.
 */
export function batched<Member>(flush: (members: Member[]) => Promise<void>): (member: Member) => Promise<void> {
  let next: { members: Member[]; flushed: Promise<void> } | undefined;
  const mutex = new Mutex();
  return (member) => {
    if (!next) {
      const members: Member[] = [];
      const flushed = mutex.run(() => {
        next = undefined;
        return flush(members);
      });
      next = { members, flushed };
    }
    next.members.push(member);
    return next.flushed;
  };
}
