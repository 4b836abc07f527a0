// `crawld/testing`: one step on one saved page, by the code that a crawl runs.
import type { LoadedSpider } from '../../workers/step/runtime.js';
import type { CrawlConfig } from '../crawl/config.js';
import { Jobs } from '../crawl/dispatch/jobs.js';
import { describeOutcome } from '../crawl/outcomes/attempts.js';
import { UsageError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import { isSecretName } from '../model/secrets.js';
import { hostOf } from '../model/url-parts.js';
import type { DeclaredSpider } from '../spider/declared/schema.js';
import { unknownName } from '../spider/mistake.js';
import type { Spider } from '../spider/spider.js';
import { withTrialConfig } from '../trial/trial.js';
import { loadSpider, outlineOf, readPage } from './in-thread.js';
import { type CheckedInput, checkInput } from './input.js';
import { resultOf } from './result.js';
import type { StepInput, StepResult } from './types.js';

export type * from './types.js';

const NO_COOKIES = { header: () => undefined, forBrowser: () => [] };

/** Either would make a crawl read another page than the one that was given, so the test has to say which it is. */
function checkStandIns(step: string, input: CheckedInput, { spider }: LoadedSpider, config: CrawlConfig): void {
  if (config.renders({ step }) && !input.rendered)
    throw new UsageError(
      `The step "${step}" renders, and runStep starts no browser. Give the page as the browser has left it, and rendered: true.`,
    );
  if (spider.middleware?.length && input.middleware === undefined)
    throw new UsageError(
      'The spider has middleware, which may change the page or use the network. Give middleware: true to run it, with a next that gives the page, or middleware: false to leave it out.',
    );
}

async function runWith(config: CrawlConfig, loaded: LoadedSpider, step: string, input: CheckedInput) {
  const { data, depth = 0, response, middleware } = input;
  checkStandIns(step, input, loaded, config);
  const options = { step, data };
  const request = { id: 'test', url: config.requestUrl(input.url, options), options, depth };
  const job = new Jobs(
    () => config,
    NO_COOKIES,
    () => 'test',
  ).page(request, request.url);
  const tested = middleware ? loaded : { ...loaded, spider: { ...loaded.spider, middleware: undefined } };
  const { outcome, unread } = await readPage(job, tested, response);
  if (outcome.kind !== 'page')
    throw new Error(`The step "${step}" failed on ${request.url}: ${describeOutcome(outcome)}`);

  // A password is for the login, which does not run.
  const { missingParams = [], secrets } = config.definition.outline;
  const missing = missingParams.filter((name) => !isSecretName(name, secrets));
  const warnings = [...missing.map((name) => `the param ${name} has no value`), ...(unread ? [unread] : [])];
  return resultOf(outcome, request, config, warnings);
}

/**
 * Runs one step on a page that is at hand, and gives what a crawl would get from it. It fetches and stores nothing.
 * It rejects where a crawl would fail the request, with the step's own error if that threw one.
 */
export async function runStep<Item = JsonObject, StepName extends string = string>(
  spider: Spider<StepName> | DeclaredSpider | string | URL,
  step: NoInfer<StepName>,
  input: StepInput,
): Promise<StepResult<Item>> {
  const checked = checkInput(input);
  const { params = {}, settings = {} } = checked;
  const tested = await loadSpider(spider);
  const outline = await outlineOf(tested, params);
  const names = outline.steps.map(({ name }) => name);
  if (!names.includes(step)) throw new UsageError(`The ${unknownName('step', String(step), names)}`);
  const startHosts = [checked.url, ...outline.firstStartUrls].map(hostOf);
  const definition = { bundle: tested.bundle, outline, startHosts, params, settings, trusted: true };
  const result = await withTrialConfig(definition, (config) => runWith(config, tested.loaded, step, checked));
  return result as StepResult<Item>;
}
