// Where every job enters a worker's code.
import { messageOf } from '../../src/model/errors.js';
import type { Job, JobContext } from '../../src/model/job.js';
import type { Outcome } from '../../src/model/outcome.js';
import { mask } from '../../src/model/secrets.js';
import { runRobotsJob } from '../fetch/robots.js';
import { runDescribeJob } from './describe-job.js';
import { runHookJob } from './hook-job.js';
import { runPageJob } from './page-job.js';
import { parseContext, runtimeOf } from './runtime.js';
import { runStartJob } from './start-job.js';

async function dispatch(job: Job, context: JobContext): Promise<Outcome> {
  if (job.kind === 'robots') return runRobotsJob(job, context);
  const { attempt } = job;
  const runtime = await runtimeOf(context, attempt);
  switch (job.kind) {
    case 'page':
      return runPageJob(job, runtime);
    case 'start':
      return { ...(await runStartJob(job, runtime)), attempt };
    case 'describe':
      return { ...(await runDescribeJob(job, runtime)), attempt };
    case 'done':
    case 'failed':
      return runHookJob(job, runtime);
  }
}

/** Never rejects. A spider that can't be loaded ends every job with a `setup` error. */
export async function runJob(job: Job): Promise<Outcome> {
  let context: JobContext | undefined;
  try {
    return await dispatch(job, (context = parseContext(job.context)));
  } catch (error) {
    return { kind: 'error', error: 'setup', message: mask(messageOf(error), context?.secrets), attempt: job.attempt };
  }
}
