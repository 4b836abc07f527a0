import { useEffect, useState } from 'preact/hooks';
import { Mutex } from '../../model/mutex.js';
import { messageOf } from './api.js';

export interface Loading<Value> {
  /** The last one that arrived. It stays while the next is on its way. */
  readonly value?: Value;
  readonly error?: string;
  readonly busy: boolean;
  readonly reload: () => void;
}

/** Loads again when `inputs` change. One load runs at a time, and only the latest inputs wait behind it. */
export function useLoading<Value>(load: () => Promise<Value>, inputs: readonly unknown[]): Loading<Value> {
  const [state, setState] = useState<{ value?: Value; error?: string; busy: boolean }>({ busy: true });
  const [reloads, setReloads] = useState(0);
  const [mutex] = useState(() => new Mutex());
  useEffect(() => {
    let wanted = true;
    setState(({ value }) => ({ value, busy: true }));
    void mutex.run(async () => {
      try {
        if (!wanted) return;
        const value = await load();
        setState({ value, busy: !wanted });
      } catch (error) {
        if (wanted) setState({ error: messageOf(error), busy: false });
      }
    });
    return () => (wanted = false);
  }, [...inputs, reloads]);
  return { ...state, reload: () => setReloads((count) => count + 1) };
}

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value, pauseMs = 250): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), pauseMs);
    return () => clearTimeout(timer);
  }, [value, pauseMs]);
  return settled;
}

/** A number that grows at an interval, as an input for loads that repeat. */
export function useTick(everyMs: number, on = true): number {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = on ? setInterval(() => document.hidden || setTick((count) => count + 1), everyMs) : undefined;
    return () => clearInterval(timer);
  }, [everyMs, on]);
  return tick;
}
