import { formatDuration } from '../model/units.js';

/** Rejects when `work` takes too long. The caller must then end whatever is doing it. */
export function withinSinkTimeout<Result>(work: Promise<Result>, limitMs: number): Promise<Result> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new Error(`no answer in ${formatDuration(limitMs)} (sinkTimeout)`));
    const timer = setTimeout(giveUp, limitMs).unref();
    work
      .then(resolve, reject)
      .finally(() => clearTimeout(timer))
      .catch(reject);
  });
}
