// Changes to the frontier by hand. Each reads the store outside the actor and acts in short turns, so the crawl goes on.
import { type Listed, waitingRequests } from '../frontier/listing.js';
import { UsageError } from '../model/errors.js';
import { matchesGlob, matchesPath } from '../model/glob.js';
import { requestId } from '../model/identity.js';
import type { FailureRecord, PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import { didYouMean } from '../model/suggest.js';
import { pathOf } from '../model/url-parts.js';
import { requestOf } from '../rounds/pages.js';
import type { PageResult } from '../rounds/result.js';
import { uncount } from '../rounds/tally.js';
import { parseStored, scanPages } from '../store/reading.js';
import type { Actor } from './actor.js';

/** Runs in a turn of the actor, and resolves once that is committed. */
export type InTurn = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

const STRETCH = 1000;

/** A glob that starts with a slash is about the path and query, as in `include`. Any other is about the whole URL. */
const fits = (glob: string, url: string): boolean =>
  glob.startsWith('/') ? matchesPath(glob, pathOf(url)) : matchesGlob(glob, url);

/** Queues the request unless it is waiting or open already, and tells which. */
async function queueAgain({ parts, lifecycle }: Actor, request: CrawlRequest): Promise<boolean> {
  const { draft, keys, progress } = parts.workspace;
  const record = await draft.getJson<PageRecord>(keys.pages.key(request.id));
  const ended = record?.round === progress.round && !record.reopened;
  if (!ended && progress.open && (await parts.admission.depthOf(request.id)) !== undefined) return false;
  lifecycle.reopen();
  if (ended) uncount(progress, record);
  if (record) draft.putJson<PageRecord>(keys.pages.key(request.id), { ...record, reopened: true });
  draft.delete(keys.failures.key(request.id));
  // A page that the crawl found by itself keeps its place in the tree. Any other is exempt from scope, as a start URL is.
  const found = ended && (record.verdict === 'fetched' || record.verdict === 'failed' || record.verdict === 'gone');
  parts.admission.queue(found ? requestOf(request.id, record) : request);
  return true;
}

export async function retryFailed(actor: Actor, inTurn: InTurn, glob: string): Promise<number> {
  const { store, draft, keys, plan, progress } = actor.parts.workspace;
  let retried = 0;
  for await (const entries of scanPages(store, keys.failures.all, STRETCH)) {
    const ids = entries
      .filter(([, stored]) => fits(glob, parseStored<FailureRecord>(stored).url))
      .map(([key]) => keys.failures.rest(key));
    await inTurn(async () => {
      for (const [i, record] of (await draft.getManyJson<PageRecord>(ids.map((id) => keys.pages.key(id)))).entries()) {
        if (record?.verdict !== 'failed' || record.round !== progress.round) continue;
        if (record.options.role !== 'download' && !plan.step(record.options.step)) continue;
        if (await queueAgain(actor, requestOf(ids[i]!, record))) retried++;
      }
    });
  }
  return retried;
}

export async function enqueue(
  actor: Actor,
  inTurn: InTurn,
  urls: readonly string[],
  given: { step?: string; priority?: number },
): Promise<number> {
  const steps = actor.parts.workspace.plan.definition.outline.steps.map(({ name }) => name);
  const { step = steps[0]!, priority } = given;
  if (!steps.includes(step)) throw new UsageError(`The spider has no step "${step}".${didYouMean(step, steps)}`);
  const options = { step, priority };
  const requests = urls.map((written): CrawlRequest => {
    const url = URL.parse(written)?.href.split('#')[0];
    if (!url || !/^https?:/.test(url))
      throw new UsageError(`${JSON.stringify(written)} is no http:// or https:// URL.`);
    return { id: requestId(url, options), url, options, depth: 0 };
  });
  let queued = 0;
  for (let from = 0; from < requests.length; from += STRETCH) {
    await inTurn(async () => {
      for (const request of requests.slice(from, from + STRETCH)) if (await queueAgain(actor, request)) queued++;
    });
  }
  return queued;
}

export async function dequeue(actor: Actor, inTurn: InTurn, glob: string): Promise<number> {
  const { store, draft, keys, frontier, plan } = actor.parts.workspace;
  const skip = { verdict: 'scope', reason: 'it was removed from the queue by hand' } as const;
  let removed = 0;
  const remove = (stretch: readonly Listed[]): Promise<void> =>
    inTurn(async () => {
      const gone = await frontier.remove(stretch);
      const priors = await draft.getManyJson<PageRecord>(gone.map(({ id }) => keys.pages.key(id)));
      await actor.pass(
        gone.map((request, i): PageResult => ({ kind: 'skipped', request, prior: priors[i], skip, unvisited: true })),
      );
      removed += gone.length;
    });

  const stretch: Listed[] = [];
  for await (const listed of waitingRequests(store, plan.definition.name)) {
    if (fits(glob, listed.request.url) && stretch.push(listed) === STRETCH) await remove(stretch.splice(0));
  }
  await remove(stretch);
  return removed;
}
