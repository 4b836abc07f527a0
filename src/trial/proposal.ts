// Proposes a spider for a list: fetches the few pages that inference asks for, and tries the result on them.
import { bundleText } from '../bundle/bundle.js';
import { describeSpider, runAlone, type RunJob } from '../bundle/describe.js';
import { type ProposedSpider, proposedText } from '../bundle/proposed.js';
import type { CrawlConfig } from '../crawl/config.js';
import { OperationError } from '../model/errors.js';
import type { FetchedPage, Inference, Purpose } from '../model/inference.js';
import type { JsonObject } from '../model/json.js';
import type { Bundle } from '../model/outline.js';
import type { CrawlRequest, LinkOptions } from '../model/request.js';
import { resolveSettings, type WrittenSettings } from '../model/settings.js';
import { hostOf, withoutFragment } from '../model/url-parts.js';
import { HostGate } from '../politeness/gate.js';
import { beginVisit, fetchPage, readSaved } from './fetching.js';
import { resultOf, type TrialResult } from './result.js';
import { withTrialConfig } from './trial.js';

export interface Asking {
  readonly name: string;
  readonly url: string;
  /** Of the spider's file. */
  readonly ending: string;
  readonly settings: WrittenSettings;
  /** Asked by a local user or an admin, so the URL's host may be private. */
  readonly trusted: boolean;
  /** Makes a bundle known to the workers. */
  install(bundle: Bundle): Promise<void>;
  /** Hears of each page before it is fetched. */
  onFetch(url: string): void;
}

export interface Preview {
  /** What the spider gives for the pages that were fetched. */
  readonly rows: readonly JsonObject[];
  readonly listPages: number;
  readonly records: number;
  readonly notes: readonly string[];
}

export interface Proposal extends Preview, Pick<ProposedSpider, 'steps'> {
  readonly text: string;
  readonly adverts: number;
}

/** It reads nothing, as only the responses are wanted. */
const FETCHER = JSON.stringify({ steps: { page: {} } });

const requestFor = (config: CrawlConfig, url: string, options: LinkOptions): CrawlRequest => ({
  id: 'trial',
  url: config.requestUrl(url, options),
  options,
  depth: 0,
});

async function withConfig<Result>(
  asking: Asking,
  text: string,
  run: RunJob,
  use: (config: CrawlConfig) => Promise<Result>,
): Promise<Result> {
  const { url, settings, trusted } = asking;
  const bundle = await bundleText(text, asking.name + asking.ending);
  await asking.install(bundle);
  const outline = await describeSpider(bundle, {}, run);
  return withTrialConfig({ bundle, outline, startHosts: [hostOf(url)], params: {}, settings, trusted }, use);
}

function noListError(url: string, purpose: Purpose, settings: WrittenSettings): OperationError {
  const instead =
    purpose === 'nothing' ? '' : ` It looks like one ${purpose}, which a step with "extract: ${purpose}" reads.`;
  const scripts = resolveSettings(settings).render === true ? '' : ' If scripts build the list, add -s render=true.';
  return new OperationError(
    `${url} shows no list of records, so no spider is written.${instead} Give the address of a page that lists things, such as a category, an archive or search results.${scripts}`,
  );
}

async function survey(
  { url, settings, ...asking }: Asking,
  config: CrawlConfig,
  run: RunJob,
  gate: HostGate,
): Promise<{ pages: FetchedPage[]; inference: Inference & { kind: 'spider' } }> {
  const visit = await beginVisit(config);
  const keepingPages: RunJob = (job) => run(job.kind === 'page' ? { ...job, archive: true } : job);
  const pages: FetchedPage[] = [];
  for (let wanted: readonly string[] = [url]; ;) {
    for (const one of wanted) {
      asking.onFetch(one);
      const { outcome, error } = await fetchPage(
        config,
        requestFor(config, one, { step: 'page' }),
        keepingPages,
        gate,
        visit,
      );
      const archived = outcome?.kind === 'page' ? outcome.record : undefined;
      pages.push(archived ? { url: one, archived } : { url: one, error: error ?? 'it is no page' });
    }
    const outcome = await runAlone(run, (attempt) => ({ kind: 'infer', attempt, context: config.jobContext, pages }));
    if (outcome.kind !== 'inferred')
      throw new OperationError(
        `No spider could be inferred from ${url}: ${outcome.kind === 'error' ? outcome.message : outcome.kind}`,
      );
    const { inference } = outcome;
    if (inference.kind === 'unreadable') throw new OperationError(`Can't read ${url}: ${inference.error}.`);
    if (inference.kind === 'no-list') throw noListError(url, inference.purpose, settings);
    if (inference.kind === 'spider') return { pages, inference };
    wanted = inference.urls;
  }
}

/** Crawls the pages at hand with the spider itself, so the rows are those that a run gives. */
async function preview(pages: readonly FetchedPage[], config: CrawlConfig, run: RunJob): Promise<Preview> {
  const unread = new Map(
    pages.flatMap((page) => ('archived' in page ? [[withoutFragment(page.url), page.archived] as const] : [])),
  );
  const queue: { url: string; step: string; data?: JsonObject }[] = [{ url: pages[0]!.url, step: 'list' }];
  const results: TrialResult[] = [];
  const notes = new Set<string>();
  for (const { url, step, data } of queue) {
    const archived = unread.get(withoutFragment(url));
    if (!archived) continue;
    unread.delete(withoutFragment(url));
    const fetched = await readSaved(config, requestFor(config, url, { step, data }), archived, run);
    const result = resultOf(fetched, { step, scope: config.scope, secrets: config.secrets });
    if (result.error !== null) throw new OperationError(`The inferred spider fails on ${url}: ${result.error}`);
    results.push(result);
    if (fetched.outcome?.kind === 'page') for (const note of fetched.outcome.output.notes ?? []) notes.add(note);
    for (const request of result.requests) queue.push(request);
  }
  const lists = results.filter(({ step }) => step === 'list');
  const followed = new Set(queue.flatMap(({ step, url }) => (step === 'detail' ? url : [])));
  return {
    rows: results.flatMap(({ items }) => items.map(({ item }) => item)),
    listPages: lists.length,
    records: followed.size + lists.flatMap(({ items }) => items).length,
    notes: [...notes],
  };
}

/** Throws an `OperationError` if the page can't be read or shows no list. */
export async function proposeSpider(asked: Asking, run: RunJob, gate = new HostGate()): Promise<Proposal> {
  const asking = { ...asked, url: asked.url.replace(/[{}]/g, encodeURIComponent) };
  const { name, url, ending, settings } = asking;
  const { pages, inference } = await withConfig(asking, FETCHER, run, (config) => survey(asking, config, run, gate));
  const { steps, adverts } = inference;
  const { render } = resolveSettings(settings);
  // Other settings may hold secrets, and are the user's to give again.
  const text = proposedText(ending, {
    name,
    url,
    steps,
    settings: render ? { render } : undefined,
  });
  const tried = await withConfig(asking, text, run, (config) => preview(pages, config, run));
  return { ...tried, text, steps, adverts, notes: [...inference.notes, ...tried.notes] };
}
