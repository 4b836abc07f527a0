// Runs a worker's jobs in the test's own thread, with a saved page in place of the network.
import { fileURLToPath } from 'node:url';
import { tooLarge } from '../../workers/fetch/error.js';
import type { HttpRequest } from '../../workers/fetch/request.js';
import { bodyLimit } from '../../workers/fetch/send-options.js';
import { runDescribeJob } from '../../workers/step/describe-job.js';
import { errorText } from '../../workers/step/error-text.js';
import type { Handling } from '../../workers/step/handling.js';
import { loadBundle } from '../../workers/step/loaded.js';
import { runPageJob } from '../../workers/step/page-job.js';
import { type ErrorEnding, type LoadedSpider, Runtime } from '../../workers/step/runtime.js';
import { type Received, Transport } from '../../workers/step/transport.js';
import { bundleFile, bundleText } from '../bundle/bundle.js';
import { describeSpider } from '../bundle/describe.js';
import { UsageError } from '../model/errors.js';
import type { Job, JobContext, PageJob } from '../model/job.js';
import type { ErrorKind, Outcome } from '../model/outcome.js';
import type { Bundle, SpiderOutline } from '../model/outline.js';
import { checkSpider } from '../spider/check.js';
import { describeValue, Mistake } from '../spider/mistake.js';
import { isRecord } from '../spider/shapes.js';

export interface TestedSpider {
  readonly bundle: Bundle;
  readonly loaded: LoadedSpider;
}

/** Code that the test has imported is never bundled. */
const IMPORTED: Bundle = { hash: '', behaviour: '', format: 'module', code: '', file: 'the spider' };

const isCode = (step: unknown): boolean => typeof step === 'function' || (isRecord(step) && 'run' in step);

function loadImported(given: unknown): LoadedSpider {
  const source = { placeOf: () => undefined };
  try {
    return { ...source, spider: checkSpider(given), mayReadText: true };
  } catch (error) {
    throw new UsageError(errorText(error, source));
  }
}

export async function loadSpider(given: unknown): Promise<TestedSpider> {
  let bundle: Bundle;
  if (typeof given === 'string' || given instanceof URL)
    bundle = await bundleFile(String(given).startsWith('file:') ? fileURLToPath(given) : String(given));
  else if (!isRecord(given)) throw new UsageError(`runStep takes a spider or its path, not ${describeValue(given)}.`);
  else if (Object.values(given.steps ?? {}).some(isCode)) return { bundle: IMPORTED, loaded: loadImported(given) };
  else bundle = await bundleText(JSON.stringify(given, null, 2), 'spider.json');
  return { bundle, loaded: await loadBundle(bundle) };
}

/** An outcome has only an error's text, and a test wants the error itself. */
class TestRuntime extends Runtime {
  thrown?: unknown;

  constructor(job: Job, loaded: LoadedSpider) {
    super(JSON.parse(job.context) as JobContext, loaded);
  }

  override failure(kind: ErrorKind, error: unknown): ErrorEnding {
    this.thrown = error;
    return super.failure(kind, error);
  }
}

class SavedTransport extends Transport {
  /** Why the step has not seen the page. */
  unread: string | undefined = 'the middleware never called next, so the page that was given was not read';

  constructor(
    private readonly job: PageJob,
    private readonly runtime: Runtime,
    private readonly response: Received,
  ) {
    super(job, runtime);
  }

  protected override fetch(_request: HttpRequest, handling: Handling): Promise<Received> {
    const { job, response, runtime } = this;
    const choice = handling.choose(response.status, response.headers);
    const type = response.headers['content-type']!.split(';')[0];
    this.unread = choice === 'skip' ? `the step's types leave out ${type}, so the page was not read` : undefined;
    if (choice === 'skip') return Promise.resolve({ ...response, body: Buffer.alloc(0), bodySkipped: true });
    const { mayBeSitemap } = handling;
    const [name, limit] = bodyLimit({ ...job, mayBeSitemap }, runtime.context.settings, response.headers);
    const fits = choice === 'save' || response.body.length <= limit;
    return fits ? Promise.resolve(response) : Promise.reject(tooLarge(name, limit));
  }
}

/** Params may be missing, and an async `start` is not called. */
export function outlineOf({ bundle, loaded }: TestedSpider, params: JobContext['params']): Promise<SpiderOutline> {
  async function run(job: Job): Promise<Outcome> {
    const outcome = await runDescribeJob({ ...job, kind: 'describe' }, new TestRuntime(job, loaded));
    return { ...outcome, attempt: job.attempt };
  }
  return describeSpider(bundle, params, run, { lenient: true });
}

/** Throws what the spider's code has thrown. A `Mistake` has no stack worth seeing, so it stays an outcome, with its place. */
export async function readPage(
  job: PageJob,
  loaded: LoadedSpider,
  response: Received,
): Promise<{ outcome: Outcome; unread?: string }> {
  const runtime = new TestRuntime(job, loaded);
  const transport = new SavedTransport(job, runtime, response);
  const outcome = await runPageJob(job, runtime, transport);
  const thrown = runtime.thrown as Error | undefined;
  if (typeof thrown?.stack !== 'string' || thrown instanceof Mistake) return { outcome, unread: transport.unread };
  if (loaded.traceBack) thrown.stack = loaded.traceBack(thrown.stack);
  throw thrown;
}
