// Runs a step's `done` or `failed`.
import type { DoneJob, FailedJob } from '../../src/model/job.js';
import type { Outcome } from '../../src/model/outcome.js';
import type { Failure, Tree } from '../../src/spider/page.js';
import { calling } from './error-text.js';
import { Effects } from './effects.js';
import { perform } from './perform.js';
import { Requests } from './requests.js';
import type { Runtime } from './runtime.js';

export async function runHookJob(job: DoneJob | FailedJob, runtime: Runtime): Promise<Outcome> {
  const { attempt, id, url, step, data = {} } = job;
  const effects = new Effects(runtime);
  const integers = new Set(job.kind === 'failed' ? job.integers : []);
  const base = { baseUrl: url, charset: 'utf-8' };
  const requests = new Requests(effects, { id, url, options: { step }, base, integers });
  const shared = {
    url,
    data,
    params: runtime.params,
    log: effects.logger(),
    emit: (item: unknown, options?: unknown) => calling('emit', () => effects.emit(item, options)),
    report: (value: unknown) => calling('report', () => effects.report(value)),
  };

  function callHook(): unknown {
    const { done, failed } = runtime.step(step);
    if (job.kind === 'done') {
      return done?.({ ...shared, reports: job.reports, succeeded: job.succeeded, failed: job.failed } satisfies Tree);
    }
    const follow: Failure['follow'] = (target, options) => calling('follow', () => requests.follow(target, options));
    return failed?.({ ...shared, error: job.error, follow });
  }

  try {
    const output = await perform(attempt, effects, requests, callHook);
    return { kind: 'hook', output, attempt, logs: effects.logs };
  } catch (error) {
    return { ...runtime.failure('step', error), attempt, logs: effects.logs };
  }
}
