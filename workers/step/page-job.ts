// One page, from its job to its outcome: get the response, see what it means, run the step.
import { decodeResponse, encodeResponse } from '../../src/archive/record.js';
import { digest } from '../../src/model/identity.js';
import type { PageJob } from '../../src/model/job.js';
import type { OutcomeBody, Outcome, ResponseFacts } from '../../src/model/outcome.js';
import { isPage } from '../../src/model/page-links.js';
import { policyOfHeader } from '../../src/model/referrer.js';
import { isLoginStep } from '../../src/model/request.js';
import { withoutSessionId } from '../../src/model/session-id.js';
import { routeOf } from '../../src/model/url-parts.js';
import type { Handler } from '../../src/spider/spider.js';
import { saveBytes } from '../fetch/download.js';
import { requestFor } from '../fetch/request.js';
import { redirectOf, statusOutcome } from '../fetch/status.js';
import { FetchError } from '../fetch/error.js';
import { Content } from '../page/content.js';
import { decodeResponses, encodeResponses } from '../page/responses.js';
import { evidenceOf } from '../page/evidence.js';
import { scriptsOf } from '../page/scripts.js';
import { trySend } from '../thread.js';
import { blockedByBody, blockedByHead, blockedByMissingData, blockedByStep } from './blocked/blocked.js';
import { lookOf } from './blocked/look.js';
import { capturePage } from './capture.js';
import { Effects } from './effects.js';
import { Handling } from './handling.js';
import { LivePage, type PageResponse } from './page.js';
import { perform } from './perform.js';
import type { Runtime } from './runtime.js';
import { sitemapDatesOf } from './sitemap-dates.js';
import { Transport, type Received } from './transport.js';

/** A response, and all that is needed to deal with it. */
interface Reading {
  readonly job: PageJob;
  readonly handling: Handling;
  readonly effects: Effects;
  readonly response: Received & PageResponse;
  readonly content: Content;
  readonly fromArchive: boolean;
}

const NO_BODY = Buffer.alloc(0);

function recordOf({ job, effects, response, fromArchive }: Reading): Uint8Array | undefined {
  if (isLoginStep(job.options.step) || job.options.role === 'download' || response.saved) return undefined;
  if (fromArchive) return job.archived;
  const { url, status, headers, body } = response;
  const { secrets, context } = effects.runtime;
  const request = {
    ...requestFor(job, context.settings),
    id: job.id,
    privateHeaders: Object.keys(context.settings.headers),
  };
  const fetched = response.responses && encodeResponses(response.responses, secrets);
  return encodeResponse({ url, status, headers, body, fetched, date: Date.now() }, secrets, request);
}

/** On a page of its own, so that nothing `expired` or `blocked` does can count as the step's. */
async function isTrueOf({ job, effects, response, content }: Reading, question: Handler): Promise<boolean> {
  const aside = new Effects(effects.runtime);
  aside.logs = effects.logs ??= [];
  aside.end();
  return Boolean(await effects.runtime.watch(job.attempt, () => question(new LivePage(job, response, content, aside))));
}

function factsOf({ response: { status, headers, body, saved }, content }: Reading): ResponseFacts {
  // A step that takes other statuses may say something else of the same bytes.
  const bodyHash = saved?.bodyHash ?? (status === 200 ? digest(body) : `${status} ${digest(body)}`);
  const { etag, 'last-modified': lastModified } = headers;
  return {
    status,
    type: saved?.type ?? content.type,
    bytes: saved?.bytes ?? body.length,
    bodyHash,
    etag,
    lastModified,
  };
}

/** A step that reads `page.responses` may say something else of the same markup. */
const withResponses = (bodyHash: string, { responses }: PageResponse): string =>
  responses ? `${bodyHash} ${digest(JSON.stringify(responses))}` : bodyHash;

async function runStep(reading: Reading, facts: ResponseFacts): Promise<OutcomeBody> {
  const { job, handling, effects, response, content, fromArchive } = reading;
  const { status, body, saved, bodySkipped, url } = response;
  const saves = !bodySkipped && handling.saves(status, content.type);
  const reads = !bodySkipped && !saves && handling.reads(content.type, response.headers);
  const asker = job.options.data?.page;
  const { settings } = effects.runtime.context;
  const file = saves
    ? await saveBytes(
        withoutSessionId(url, job.options.session),
        body,
        content.type,
        typeof asker === 'string' ? asker : null,
        handling.save,
        settings,
      )
    : saved?.item;
  if (file) effects.items.push(file);
  if (response.items) effects.items.push(...response.items);
  if (response.missingData)
    effects.note(
      'a rendered page may be incomplete, as one of its requests for data failed',
      `the page did not get ${response.missingData}`,
    );

  const page = new LivePage(job, response, content, effects);
  try {
    const { requests } = LivePage.partsOf(page);
    const converting = reads && LivePage.convertDocument(page);
    if (converting) await converting;
    let output = await perform(job.attempt, effects, requests, () => reads && handling.run?.(page));
    const blocked = blockedByMissingData(reading, output);
    if (blocked) return blocked;
    if (reads && effects.runtime.context.hasAutoRefresh)
      output = { sitemapDates: await sitemapDatesOf(response, content.type, requests), ...output };
    if (effects.runtime.context.capture && isPage(job.options)) {
      const captured = capturePage(bodySkipped || saved ? undefined : content, effects, requests, output.links);
      output = { captured, ...output, notes: effects.notes };
    }
    const textHash = reads && job.hashText ? content.textHash() : undefined;
    const scriptOnly = (reads && !handling.render && content.scriptOnly) || undefined;
    const look = reads ? lookOf(job, content, body, output) : undefined;
    const evidence = reads && settings.variants === 'skip' ? evidenceOf(content, response, job, settings) : undefined;
    const record = job.archive && !fromArchive ? recordOf(reading) : undefined;
    const read = effects.usedResponses ? { ...facts, bodyHash: withResponses(facts.bodyHash, response) } : facts;
    if (evidence) output = evidence === 'out of scope' ? { unmeasured: true, ...output } : { evidence, ...output };
    return { kind: 'page', response: { look, textHash, scriptOnly, ...read }, output, record };
  } catch (error) {
    return { ...effects.runtime.failure('step', error), record: recordOf(reading) };
  }
}

/** No step sees the `Refresh` header of a response that is passed over for its type, so it counts as a redirect. */
function unreadRefresh({ job, handling, response, content }: Reading): string | undefined {
  if (response.headers.refresh === undefined || job.options.method !== undefined) return undefined;
  if (handling.reads(content.type, response.headers) || handling.saves(response.status, content.type)) return undefined;
  const target = content.links().at(-1)?.href.split('#', 1)[0];
  return target !== response.url && target?.startsWith('http') ? target : undefined;
}

async function conclude(reading: Reading): Promise<OutcomeBody> {
  const { job, handling, response, fromArchive } = reading;
  const { status } = response;
  const challenge = blockedByHead(reading);
  if (challenge) return challenge;
  if (!fromArchive && handling.mayShowExpiry(status) && (await isTrueOf(reading, handling.expired!)))
    return { kind: 'expired', status };
  const taken = handling.takes(status, response.headers);
  const location = taken ? unreadRefresh(reading) : redirectOf(response, response.url);
  if (location !== undefined) {
    const record = job.archive && !fromArchive ? recordOf(reading) : undefined;
    const referrerPolicy = policyOfHeader(response.headers['referrer-policy']);
    const mayRender = handling.render || job.describeScripts;
    const route = mayRender ? routeOf(URL.parse(response.headers.location ?? '', location)?.href ?? '') : '';
    return { kind: 'redirect', status, location: location + route, referrerPolicy, record };
  }
  if (!taken) return statusOutcome({ ...response, setCookies: [] });
  const blocked =
    blockedByBody(reading) ??
    (handling.blocked && (await blockedByStep(reading, (question) => isTrueOf(reading, question))));
  if (blocked) return blocked;
  const facts = factsOf(reading);
  // With `archived`, the spider has changed, so the same bytes may give other results.
  const known = job.archived ? undefined : job.known?.bodyHash;
  const unchanged =
    known !== undefined && (known === facts.bodyHash || known === withResponses(facts.bodyHash, response));
  return unchanged
    ? { kind: 'unchanged', etag: facts.etag, lastModified: facts.lastModified }
    : runStep(reading, facts);
}

function fromRecord(record: Uint8Array): PageResponse {
  const { fetched, ...response } = decodeResponse(record);
  return { ...response, responses: fetched === undefined ? undefined : decodeResponses(fetched) };
}

async function fetchAndRead(job: PageJob, transport: Transport, effects: Effects): Promise<OutcomeBody> {
  const handling = new Handling(job, effects.runtime);
  const fetches = !job.archived || job.known !== undefined;
  if (fetches && !trySend(job.attempt)) return { kind: 'lost', unsent: true };
  const received = fetches ? await transport.receive(handling) : undefined;
  try {
    return await readPage(job, handling, effects, received);
  } finally {
    // What was made before the wait for the response is in the old generation by now. Though dead, it would keep the
    // body and all that is read from it until a full collection, and so bring on one every few dozen pages.
    if (received) Object.assign(received, { body: NO_BODY });
    effects.sessionIds = undefined;
  }
}

async function readPage(
  job: PageJob,
  handling: Handling,
  effects: Effects,
  received: Received | undefined,
): Promise<OutcomeBody> {
  const { archived, known } = job;
  const confirmed = known !== undefined && received?.status === 304;
  if (confirmed && !archived)
    return { kind: 'unchanged', etag: received.headers.etag, lastModified: received.headers['last-modified'] };

  const fromArchive = received === undefined || confirmed;
  const response: Reading['response'] = fromArchive ? fromRecord(archived!) : { url: job.url, ...received };
  const { linklessSteps } = effects.runtime;
  const { step } = job.options;
  const content = new Content(response.body, response.headers, response.url, job.hashText, !linklessSteps.has(step));
  const outcome = await conclude({ job, handling, effects, response, content, fromArchive });
  if (content.hasListedLinks) linklessSteps.delete(step);
  else if (outcome.kind === 'page') linklessSteps.add(step);
  if (!job.describeScripts || (outcome.kind !== 'page' && outcome.kind !== 'error')) return outcome;
  const scripts = scriptsOf(content);
  if (scripts === undefined) return outcome;
  const fetchedData = (response.responses?.answers.length ?? 0) > 0 || response.missingData !== undefined;
  return { ...outcome, scripts: { digest: scripts, wantsData: effects.usedResponses, fetchedData } };
}

export async function runPageJob(
  job: PageJob,
  runtime: Runtime,
  transport = new Transport(job, runtime),
): Promise<Outcome> {
  const effects = new Effects(runtime);
  let outcome: OutcomeBody;
  try {
    outcome = await fetchAndRead(job, transport, effects);
  } catch (error) {
    outcome =
      error instanceof FetchError
        ? {
            kind: 'error',
            error: error.kind,
            message: runtime.printable(error.message),
            ...(transport.sends <= 1 && error.flags),
          }
        : runtime.failure('step', error);
  }
  // The spread comes last, as V8 is very slow to add properties after one that comes first.
  return {
    attempt: job.attempt,
    timing: transport.timing(),
    variant: transport.variant,
    cookies: transport.cookies,
    logs: effects.logs,
    ...outcome,
  };
}
