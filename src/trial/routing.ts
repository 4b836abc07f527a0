// What a spider itself says about which step gets a URL. Only a worker can tell, as a `match` may be code.
import { runAlone, type RunJob } from '../bundle/describe.js';
import type { StartJob } from '../model/job.js';
import { LinkReader } from '../model/links.js';

interface Routes {
  /** By URL, as a crawl would ask for it. */
  readonly steps: Map<string, string>;
  /** The steps that have a `match`. */
  readonly matching: readonly string[];
}

async function routesOf(job: Pick<StartJob, 'context' | 'urls' | 'routed'>, run: RunJob): Promise<Routes> {
  const outcome = await runAlone(run, (attempt) => ({ kind: 'start', attempt, offset: 0, round: 0, ...job }));
  const steps = new Map<string, string>();
  if (outcome.kind !== 'start') return { steps, matching: [] };
  for (const { url, options } of new LinkReader(outcome.links))
    if (options.step !== '' && !steps.has(url)) steps.set(url, options.step);
  return { steps, matching: outcome.matching ?? [] };
}

/** Gives each URL to the first step whose `match` fits, and leaves out those that none fits. */
export const routeByMatch = (context: string, urls: readonly string[], run: RunJob): Promise<Routes> =>
  routesOf({ context, urls, routed: true }, run);

/** The step of each start URL in the spider's first batch of them. It calls the spider's `start`. */
export const stepsOfStartUrls = async (context: string, run: RunJob): Promise<Map<string, string>> =>
  (await routesOf({ context }, run)).steps;
