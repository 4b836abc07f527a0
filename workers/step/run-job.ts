// Where every job enters a worker's code.
import { BoundedMap } from '../../src/model/bounded-map.js';
import { messageOf } from '../../src/model/errors.js';
import type { Job, JobContext } from '../../src/model/job.js';
import type { Outcome } from '../../src/model/outcome.js';
import { mask } from '../../src/model/secrets.js';
import { runLookupJob, withNewAddresses } from '../fetch/net/lookup-job.js';
import { runRobotsJob } from '../fetch/robots.js';
import { trySend } from '../thread.js';
import { runDescribeJob } from './describe-job.js';
import { runHookJob } from './hook-job.js';
import { runtimeOf } from './loaded.js';
import { runPageJob } from './page-job.js';
import { runStartJob } from './start-job.js';

/** Every change of a setting makes a new context, so old ones must not pile up. */
const contexts = new BoundedMap<string, JobContext>(256);

function parseContext(text: string): JobContext {
  let context = contexts.get(text);
  if (!context) contexts.set(text, (context = JSON.parse(text) as JobContext));
  return context;
}

async function dispatch(job: Job, context: JobContext): Promise<Outcome> {
  const { attempt } = job;
  if (job.kind === 'lookup') return runLookupJob(job, context.settings);
  if (job.kind === 'robots')
    return trySend(attempt) ? runRobotsJob(job, context) : { attempt, kind: 'lost', unsent: true };
  if (job.kind === 'infer') return { ...(await (await import('../infer/job.js')).runInferJob(job)), attempt };
  const runtime = await runtimeOf(context, attempt);
  switch (job.kind) {
    case 'page':
      return runPageJob(job, runtime);
    case 'start':
      return { ...(await runStartJob(job, runtime)), attempt };
    case 'describe':
      return { ...(await runDescribeJob(job, runtime)), attempt };
    case 'repair':
      return { ...(await (await import('../infer/repair/job.js')).runRepairJob(job, runtime)), attempt };
    case 'done':
    case 'failed':
      return runHookJob(job, runtime);
  }
}

/** Never rejects. A spider that can't be loaded ends every job with a `setup` error. */
export async function runJob(job: Job): Promise<Outcome> {
  let context: JobContext | undefined;
  try {
    const outcome = await dispatch(job, (context = parseContext(job.context)));
    return job.kind === 'page' || job.kind === 'robots' ? withNewAddresses(job, outcome) : outcome;
  } catch (error) {
    return { kind: 'error', error: 'setup', message: mask(messageOf(error), context?.secrets), attempt: job.attempt };
  }
}
