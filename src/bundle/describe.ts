import { randomUUID } from 'node:crypto';
import { OperationError, UsageError } from '../model/errors.js';
import type { Job, JobContext } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';
import type { Bundle, SpiderOutline } from '../model/outline.js';
import { secretsOf } from '../model/secrets.js';
import { resolveSettings } from '../model/settings.js';

export type RunJob = (job: Job) => Promise<Outcome>;

export const TRIES_WHEN_LOST = 3;

/** Runs a job that no coordinator looks after. */
export async function runAlone(run: RunJob, jobFor: (attempt: string) => Job): Promise<Outcome> {
  for (let tries = 0; tries < TRIES_WHEN_LOST; tries++) {
    const outcome = await run(jobFor(randomUUID()));
    if (outcome.kind !== 'lost') return outcome;
  }
  throw new OperationError(`The worker thread went away ${TRIES_WHEN_LOST} times in a row. Try again.`);
}

/**
 * Loads an installed bundle in a worker and checks it. Throws a `UsageError` that names the file and the line.
 * `lenient` is for looking at a spider without crawling: params may be missing, and an async `start` is not called.
 */
export async function describeSpider(
  bundle: Bundle,
  params: JobContext['params'],
  run: RunJob,
  { lenient = false } = {},
): Promise<SpiderOutline> {
  const settings = resolveSettings();
  const secrets = secretsOf(params, [], settings);
  const context = JSON.stringify({ crawl: '', bundle: bundle.hash, settings, params, secrets } satisfies JobContext);
  const outcome = await runAlone(run, (attempt) => ({
    kind: 'describe',
    attempt,
    context,
    ...(lenient && { lenient }),
  }));
  if (outcome.kind === 'described') return outcome.outline;
  if (outcome.kind === 'error' && outcome.error === 'setup') throw new UsageError(outcome.message);
  throw new UsageError(
    `${bundle.file} could not be loaded: ${outcome.kind === 'error' ? outcome.message : outcome.kind}`,
  );
}
