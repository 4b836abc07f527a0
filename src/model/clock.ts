// A stored time can lie in the future, if the clock was ahead when it was written. It must then hold nothing back.
import { LIMITS } from './limits.js';

/** Clocks of different machines, or one that is being corrected, differ by less than this. */
const SKEW_MS = 60_000;

/** A time in the future says nothing of how long ago it was, so it counts as long ago. */
export const ageOf = (time: number, now: number): number => (time > now ? Infinity : now - time);

export const isFromTheFuture = (time: number, now: number): boolean => time > now + SKEW_MS;

/** What is left of a pause. None is longer than `hostHold`, so one that seems to be was set by a wrong clock, and is over. */
export const pauseLeft = (until: number, now: number): number =>
  isFromTheFuture(until - LIMITS.hostHold.value, now) ? 0 : Math.max(0, until - now);
