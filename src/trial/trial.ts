// Runs one step on one page and stores nothing: `crawld try`, and the same through the API.
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { encodeResponse } from '../archive/record.js';
import { Jar } from '../cookies/jar.js';
import type { Store } from '../model/backend.js';
import { contextOf, type CrawlDefinition } from '../model/definition.js';
import { UsageError } from '../model/errors.js';
import type { JobContext } from '../model/job.js';
import type { JsonObject } from '../model/json.js';
import { LinkReader } from '../model/links.js';
import type { Bundle, SpiderOutline } from '../model/outline.js';
import { LOGIN_STEP } from '../model/request.js';
import type { WrittenSettings } from '../model/settings.js';
import { hostOf } from '../model/url-parts.js';
import { HostGate } from '../politeness/gate.js';
import { Scope } from '../politeness/scope.js';
import { unknownName } from '../spider/mistake.js';
import { keysOfCrawl } from '../store/keys.js';
import { describeSpider, runAlone, type RunJob } from '../bundle/describe.js';
import { parseStartUrl } from '../bundle/start-url.js';
import { failureOf, resultOf, type TrialResult } from './result.js';
import { TrialVisitor, type Visited } from './visitor.js';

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
  /** The page itself, so that nothing is fetched. */
  readonly html?: string | Uint8Array;
  /** The media type of `html`, where it is no HTML. */
  readonly type?: string;
  /** Params to mask besides the spider's `secrets`. */
  readonly secrets?: readonly string[];
  /** Asked by a local user or an admin, so the URL's host may be private. */
  readonly trusted: boolean;
}

const NO_STORE: Store = {
  batch: () => Promise.resolve(),
  getMany: (keys) => Promise.resolve(keys.map(() => undefined)),
  range: () => Promise.resolve([]),
};

function urlFor({ url, html }: Trial, { firstStartUrls: [first] }: SpiderOutline): string {
  if (url !== undefined) return parseStartUrl(url);
  if (first !== undefined || html !== undefined) return first ?? 'http://saved.invalid/';
  throw new UsageError('Give the URL of the page to try.');
}

async function stepFor(
  { step }: Trial,
  url: string,
  { steps }: SpiderOutline,
  context: JobContext,
  run: RunJob,
): Promise<string> {
  const names = steps.map(({ name }) => name);
  if (step !== undefined && !names.includes(step)) throw new UsageError(`The ${unknownName('step', step, names)}`);
  if (step !== undefined) return step;
  const job = { context: JSON.stringify(context), urls: [url], routed: true, offset: 0, round: 0 } as const;
  const outcome = await runAlone(run, (attempt) => ({ kind: 'start', attempt, ...job }));
  const [link] = outcome.kind === 'start' ? new LinkReader(outcome.links) : [];
  return link?.options.step ?? names[0]!;
}

function recordFor(url: string, html: string | Uint8Array, type = 'text/html'): Uint8Array {
  const headers = { 'content-type': typeof html === 'string' ? `${type}; charset=utf-8` : type };
  return encodeResponse({ url, status: 200, headers, body: Buffer.from(html), date: Date.now() }, []);
}

/** Gives the visit that failed, if one did. */
async function logIn(visitor: TrialVisitor, loginUrl: string): Promise<Visited | undefined> {
  const form = await visitor.visit(loginUrl, { step: LOGIN_STEP });
  if (form.outcome.kind !== 'page') return form;
  for (const { url, options } of new LinkReader(form.outcome.output.links)) {
    const reply = await visitor.visit(url, options);
    if (reply.outcome.kind !== 'page') return reply;
  }
  return undefined;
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
  // A step's `save` and a screenshot do write files.
  const downloads = await fs.mkdtemp(path.join(os.tmpdir(), 'crawld-trial-'));
  try {
    const settings = { ...trial.settings, downloads };
    const definition: CrawlDefinition = {
      name: 'trial',
      bundle,
      outline,
      startHosts,
      params,
      settings,
      sinks: [],
      folder: process.cwd(),
      trusted,
    };
    const context = contextOf(definition, {});
    const scope = new Scope(definition, context.settings, new Map(startHosts.map((host) => [host, true])));
    const jar = await Jar.load(NO_STORE, keysOfCrawl(definition.name), context.settings.cookieFile);
    const visitor = new TrialVisitor(context, scope, jar, gate, run);
    const options = { step: await stepFor(trial, url, outline, context, run), data: trial.data };
    const facts = { step: options.step, scope, secrets: context.secrets };
    if (html !== undefined)
      return resultOf(await visitor.replay(url, options, recordFor(url, html, trial.type)), facts);

    const loginLacksParams = loginUrl !== undefined && missingParams.length > 0;
    const failedLogin = loginUrl === undefined || loginLacksParams ? undefined : await logIn(visitor, loginUrl);
    if (failedLogin) return resultOf(failedLogin, facts, `the login failed: ${failureOf(failedLogin.outcome)}`);
    const result = resultOf(await visitor.visit(url, options), facts);
    const flags = missingParams.map((name) => `-p ${name}=…`).join(' ');
    const lack = loginLacksParams ? `not logged in: give ${flags}` : `a run needs ${flags}`;
    return flags === '' ? result : { ...result, notes: [lack, ...result.notes] };
  } finally {
    await fs.rm(downloads, { recursive: true, force: true });
  }
}
