// Runs one step on one page and stores nothing: `crawld try`, and the same through the API.
import fs from 'node:fs/promises';
import { encodeResponse } from '../archive/record.js';
import { CrawlConfig } from '../crawl/config.js';
import type { CrawlDefinition } from '../model/definition.js';
import { UsageError } from '../model/errors.js';
import type { JobContext } from '../model/job.js';
import type { JsonObject } from '../model/json.js';
import { LinkReader } from '../model/links.js';
import type { Bundle, SpiderOutline } from '../model/outline.js';
import { TRIAL_FOLDER } from '../model/service-sandbox.js';
import type { WrittenSettings } from '../model/settings.js';
import { hostOf } from '../model/url-parts.js';
import { HostGate } from '../politeness/gate.js';
import { unknownName } from '../spider/mistake.js';
import { describeSpider, runAlone, type RunJob } from '../bundle/describe.js';
import { parseStartUrl } from '../bundle/start-url.js';
import { fetchPage, readSaved } from './fetching.js';
import { resultOf, type TrialResult } from './result.js';

export type { TrialResult };

export interface Trial {
  /** It is installed already. */
  readonly bundle: Bundle;
  readonly params: JobContext['params'];
  /** They beat the spider's own. */
  readonly settings: WrittenSettings;
  /** The default is the spider's first start URL. */
  readonly url?: string;
  /** The page that names `url`. It then counts as the start, so that a page can't lend its links the user's trust. */
  readonly from?: string;
  /** The default is the first step whose `match` fits the URL, else the first of all. */
  readonly step?: string;
  readonly data?: JsonObject;
  /** The large integers in `data` that were written as numbers. */
  readonly integers?: readonly string[];
  /** The page itself, so that nothing is fetched. */
  readonly html?: string | Uint8Array;
  /** The media type of `html`, where it is no HTML. */
  readonly type?: string;
  /** Params to mask besides the spider's `secrets`. */
  readonly secrets?: readonly string[];
  /** Asked by a local user or an admin, so the URL's host may be private. */
  readonly trusted: boolean;
}

function urlFor({ url, html }: Trial, { firstStartUrls: [first] }: SpiderOutline): string {
  if (url !== undefined) return parseStartUrl(url);
  if (first !== undefined || html !== undefined) return first ?? 'http://saved.invalid/';
  throw new UsageError('Give the URL of the page to try.');
}

async function stepFor(
  { step }: Trial,
  url: string,
  { steps }: SpiderOutline,
  context: string,
  run: RunJob,
): Promise<string> {
  const names = steps.map(({ name }) => name);
  if (step !== undefined && !names.includes(step)) throw new UsageError(`The ${unknownName('step', step, names)}`);
  if (step !== undefined) return step;
  const job = { context, urls: [url], routed: true, offset: 0, round: 0 } as const;
  const outcome = await runAlone(run, (attempt) => ({ kind: 'start', attempt, ...job }));
  const [link] = outcome.kind === 'start' ? new LinkReader(outcome.links) : [];
  return link?.options.step ?? names[0]!;
}

function recordFor(url: string, html: string | Uint8Array, type = 'text/html'): Uint8Array {
  const headers = { 'content-type': typeof html === 'string' ? `${type}; charset=utf-8` : type };
  return encodeResponse({ url, status: 200, headers, body: Buffer.from(html), date: Date.now() }, []);
}

/** Gives `use` the config of a crawl that tries nothing twice and leaves nothing behind. */
export async function withTrialConfig<Result>(
  given: Pick<CrawlDefinition, 'bundle' | 'outline' | 'startHosts' | 'params' | 'settings' | 'trusted'>,
  use: (config: CrawlConfig) => Promise<Result>,
): Promise<Result> {
  // A step's `save` and a screenshot do write files.
  const downloads = await fs.mkdtemp(TRIAL_FOLDER);
  try {
    const settings = { ...given.settings, downloads, retries: 0, maxPages: null, maxTime: null };
    const definition: CrawlDefinition = { ...given, name: 'trial', settings, sinks: [], folder: process.cwd() };
    return await use(new CrawlConfig(definition, {}, new Map(given.startHosts.map((host) => [host, true]))));
  } finally {
    await fs.rm(downloads, { recursive: true, force: true });
  }
}

/** Throws a `UsageError` for a bad spider, URL, step or setting. A page that fails gives a result with an `error`. */
export async function tryPage(trial: Trial, run: RunJob, gate = new HostGate()): Promise<TrialResult> {
  const { bundle, params, html, trusted } = trial;
  const described = await describeSpider(bundle, params, run, { lenient: true });
  const outline = { ...described, secrets: [...described.secrets, ...(trial.secrets ?? [])] };
  const { loginUrl, missingParams = [] } = outline;
  const url = urlFor(trial, outline);
  const from = trial.from === undefined ? url : parseStartUrl(trial.from);
  const startHosts = [from, loginUrl ?? from, ...outline.firstStartUrls].map(hostOf);
  const loginLacksParams = loginUrl !== undefined && missingParams.length > 0;
  const tried = loginLacksParams ? { ...outline, loginUrl: undefined } : outline;
  return withTrialConfig(
    { bundle, outline: tried, startHosts, params, settings: trial.settings, trusted },
    async (config) => {
      const options = {
        step: await stepFor(trial, url, outline, config.jobContext, run),
        data: trial.data,
        integers: trial.integers,
      };
      const request = { id: 'trial', url: config.requestUrl(url, options), options, depth: 0 };
      const facts = { step: options.step, scope: config.scope, secrets: config.secrets };
      if (html !== undefined)
        return resultOf(await readSaved(config, request, recordFor(url, html, trial.type), run), facts);

      const result = resultOf(await fetchPage(config, request, run, gate), facts);
      const flags = missingParams.map((name) => `-p ${name}=…`).join(' ');
      const lack = loginLacksParams ? `not logged in: give ${flags}` : `a run needs ${flags}`;
      return flags === '' ? result : { ...result, notes: [lack, ...result.notes] };
    },
  );
}
