// Runs one step on one page and stores nothing: `crawld try`, and the same through the API.
import fs from 'node:fs/promises';
import { encodeResponse } from '../archive/record.js';
import { CrawlConfig } from '../crawl/config.js';
import type { CrawlDefinition } from '../model/definition.js';
import { UsageError } from '../model/errors.js';
import type { JobContext } from '../model/job.js';
import type { JsonObject } from '../model/json.js';
import type { Bundle, SpiderOutline } from '../model/outline.js';
import { TRIAL_FOLDER } from '../model/service-sandbox.js';
import type { WrittenSettings } from '../model/settings.js';
import { hostOf } from '../model/url-parts.js';
import { HostGate } from '../politeness/gate.js';
import { unknownName } from '../spider/mistake.js';
import { describeSpider, type RunJob } from '../bundle/describe.js';
import { parseStartUrl } from '../bundle/start-url.js';
import { beginVisit, type Fetched, fetchPage, readSaved } from './fetching.js';
import { resultOf, type TrialResult } from './result.js';
import { chooseByPage, chooseByUrl, type StepTry } from './step-choice.js';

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
  /** The default is the one that fits the URL, or else the page. */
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

function savedRecord(url: string, html: string | Uint8Array, type = 'text/html'): Uint8Array {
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

/** Only a step without code has rules to show. Those of code were traced for the choice. */
function withoutTrace(fetched: Fetched): Fetched {
  const { outcome } = fetched;
  if (outcome?.kind !== 'page') return fetched;
  return { ...fetched, outcome: { ...outcome, output: { ...outcome.output, rules: undefined } } };
}

const recordOf = ({ outcome }: Fetched): Uint8Array | undefined =>
  outcome?.kind === 'page' || outcome?.kind === 'error' ? outcome.record : undefined;

/** A body that the step's `types` leave out is not downloaded. */
const hasNoBody = ({ outcome }: Fetched): boolean => outcome?.kind === 'page' && outcome.response.bytes === 0;

async function readWithFittingStep(
  trial: Trial,
  url: string,
  config: CrawlConfig,
  run: RunJob,
  gate: HostGate,
): Promise<{ fetched: Fetched } & Pick<TrialResult, 'step' | 'choice'>> {
  const { html, data, integers } = trial;
  const saved = html === undefined ? undefined : savedRecord(url, html, trial.type);
  const visit = saved ? undefined : await beginVisit(config);
  function read(step: string, record: Uint8Array | undefined, runJob = run): Promise<Fetched> {
    const options = { step, data, integers };
    const request = { id: 'trial', url: config.requestUrl(url, options), options, depth: 0 };
    return record ? readSaved(config, request, record, runJob) : fetchPage(config, request, runJob, gate, visit);
  }

  const names = config.definition.outline.steps.map(({ name }) => name);
  const named = trial.step ?? (names.length === 1 ? names[0] : undefined);
  if (named !== undefined) {
    if (!names.includes(named)) throw new UsageError(`The ${unknownName('step', named, names)}`);
    return { step: named, fetched: await read(named, saved) };
  }
  const byUrl = await chooseByUrl(saved && trial.url === undefined ? undefined : url, config, run);
  if (!Array.isArray(byUrl)) {
    const { step, ...choice } = byUrl;
    return { step, choice, fetched: await read(step, saved) };
  }

  // The page is fetched for the first step that reads its type, and the later ones read that copy.
  const traceSelectors = trial.bundle.format === 'module' || undefined;
  const comparing: RunJob = (job) => run(job.kind === 'page' ? { ...job, archive: true, traceSelectors } : job);
  const [first, ...others] = byUrl as [string, ...string[]];
  const own = await read(first, saved, comparing);
  if (!saved && !recordOf(own)) {
    const choice =
      own.error === null
        ? { reason: 'It saves the page as a file.', candidates: [] }
        : { reason: `The page could not be read, so it is the first of ${byUrl.join(', ')}.`, candidates: byUrl };
    return { step: first, choice, fetched: own };
  }
  let source: Fetched & StepTry = { ...own, step: first };
  const tries = [source];
  for (const step of others) {
    const copy = saved ?? (hasNoBody(source) ? undefined : recordOf(source));
    const fetched = await read(step, copy, comparing);
    const unrendered = !saved && copy && config.renders({ step }) && !config.renders({ step: source.step });
    if (copy) tries.push({ ...fetched, hops: source.hops, step, unrendered });
    else tries.push((source = { ...fetched, step }));
  }
  const { step, ...choice } = chooseByPage(tries);
  const mayRender = [source.step, step].some((name) => config.renderMode({ step: name }) !== false);
  if (step !== first && step !== source.step && !saved && mayRender)
    return { step, choice, fetched: await read(step, undefined) };
  const chosen = tries.find((one) => one.step === step)!;
  return { step, choice, fetched: traceSelectors ? withoutTrace(chosen) : chosen };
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
      const { fetched, step, choice } = await readWithFittingStep(trial, url, config, run, gate);
      const result = resultOf(fetched, { step, choice, scope: config.scope, secrets: config.secrets });
      if (html !== undefined) return result;
      const flags = missingParams.map((name) => `-p ${name}=…`).join(' ');
      const lack = loginLacksParams ? `not logged in: give ${flags}` : `a run needs ${flags}`;
      return flags === '' ? result : { ...result, notes: [lack, ...result.notes] };
    },
  );
}
