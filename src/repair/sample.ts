// Fetches known pages as their crawl would, one at a time, and stores nothing.
import fs from 'node:fs/promises';
import type { RunJob } from '../bundle/describe.js';
import { CrawlConfig } from '../crawl/config.js';
import { requestOf } from '../crawl/pipeline/records.js';
import type { Subject } from '../inspect/subject.js';
import { LIMITS } from '../model/limits.js';
import type { PageProblem, SampledPage } from '../model/repair.js';
import { isLoginStep } from '../model/request.js';
import { TRIAL_FOLDER } from '../model/service-sandbox.js';
import type { WrittenSettings } from '../model/settings.js';
import type { HostGate } from '../politeness/gate.js';
import { readStartHosts } from '../politeness/scope.js';
import { beginVisit, type Fetched, fetchPage } from '../trial/fetching.js';
import type { Earlier, KnownPage } from './earlier.js';

export interface Fetching {
  readonly subject: Subject;
  readonly defaults: WrittenSettings;
  readonly run: RunJob;
  readonly gate: HostGate;
  readonly signal: AbortSignal;
}

export interface Sample {
  readonly pages: SampledPage[];
  readonly problems: PageProblem[];
}

/** A site that refuses so many pages in a row is left alone. Pages that have gone don't count. */
const MOST_REFUSALS = 4;

const hasGone = ({ outcome }: Fetched): boolean => outcome?.kind === 'status' && [404, 410].includes(outcome.status);

/** Gives `use` the crawl's config, but with a folder of its own for what a step saves. */
export async function withConfig<Result>(
  { subject: { store, definition }, defaults }: Fetching,
  round: number,
  use: (config: CrawlConfig) => Promise<Result>,
): Promise<Result> {
  const startHosts = await readStartHosts(store, definition.name, round);
  for (const host of definition.startHosts) startHosts.set(host, true);
  const downloads = await fs.mkdtemp(TRIAL_FOLDER);
  const settings = { ...definition.settings, downloads, retries: 0, maxPages: null };
  try {
    return await use(new CrawlConfig({ ...definition, settings }, defaults, startHosts));
  } finally {
    await fs.rm(downloads, { recursive: true, force: true });
  }
}

export async function fetchSample(
  known: Earlier['pages'],
  config: CrawlConfig,
  { subject, run, gate, signal }: Fetching,
): Promise<Sample> {
  const visit = await beginVisit(config, subject.store);
  const keepingPages: RunJob = (job) =>
    run(job.kind === 'page' && !isLoginStep(job.options.step) ? { ...job, archive: true } : job);
  let loggedInAnew = false;
  async function fetchKnown(page: KnownPage): Promise<Fetched> {
    const fetched = await fetchPage(config, requestOf(page.id, page.record), keepingPages, gate, visit);
    if (fetched.outcome?.kind !== 'expired' || loggedInAnew) return fetched;
    loggedInAnew = true;
    visit.draft.delete(visit.keys.login);
    return fetchKnown(page);
  }

  const sample: Sample = { pages: [], problems: [] };
  for (const candidates of known.values()) {
    let [read, refusals] = [0, 0];
    for (const page of candidates) {
      if (read === LIMITS.repairPages.value || refusals === MOST_REFUSALS) break;
      signal.throwIfAborted();
      const { url: requestUrl, options, depth, listing } = page.record;
      const fetched = await fetchKnown(page);
      const { hops, outcome, error } = fetched;
      // A step that fails, as for a required field, still gives its page.
      const archived = outcome?.kind === 'page' || outcome?.kind === 'error' ? outcome.record : undefined;
      if (archived) {
        sample.pages.push({
          id: page.id,
          url: hops.at(-1)!,
          requestUrl,
          options,
          depth,
          archived,
          items: page.items,
          listing,
        });
        [read, refusals] = [read + 1, 0];
        continue;
      }
      sample.problems.push({ url: requestUrl, error: error ?? 'it is no page' });
      if (error?.startsWith('the login failed')) return sample;
      if (!hasGone(fetched)) refusals++;
    }
  }
  return sample;
}
