// Changes to the frontier by hand. Each reads the store outside the actor and acts in short turns, so the crawl goes on.
import { findWaiting, type Listed, waitingRequests } from '../frontier/listing.js';
import { UsageError } from '../model/errors.js';
import { fitsUrl } from '../model/glob.js';
import { requestId } from '../model/identity.js';
import type { FailureRecord, PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import { didYouMean } from '../model/suggest.js';
import { forgetFailure, reopenRecord, requestOf } from '../rounds/pages.js';
import type { PageResult } from '../rounds/result.js';
import { parseStored, scanPages } from '../store/reading.js';
import type { Actor } from './actor.js';

/** Runs in a turn of the actor, and resolves once that is committed. */
export type InTurn = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

const STRETCH = 1000;

/** Whether the request waits, is open, or has a `done` that waits for the requests below it. */
async function isUnderWay({ parts }: Actor, { id, url }: CrawlRequest, ended: boolean): Promise<boolean> {
  const { store, draft, keys, progress, plan } = parts.workspace;
  if (!progress.open) return false;
  if (ended) return (await draft.getMany([keys.trees.key(id)]))[0] !== undefined;
  if ((await parts.admission.depthOf(id)) === undefined) return false;
  // A round that was given up has met requests that it then dropped, so only the queue itself can tell.
  if (!progress.incomplete || draft.hasWritten(keys.marks.key(id))) return true;
  return (await findWaiting(store, plan.definition.name, id, url)) !== undefined;
}

/** Queues those of the requests that are not under way already, and tells how many. */
async function queueAgain(actor: Actor, requests: readonly CrawlRequest[]): Promise<number> {
  const { workspace, admission } = actor.parts;
  const { draft, keys, progress } = workspace;
  let queued = 0;
  for (const request of requests) {
    const { id } = request;
    const record = await draft.getJson<PageRecord>(keys.pages.key(id));
    const ended = record?.round === progress.round && !record.reopened;
    if (await isUnderWay(actor, request, ended)) continue;
    if (queued++ === 0) actor.lifecycle.reopen();
    if (ended) reopenRecord(workspace, id, record);
    // Whoever asks for a page by hand wants it fetched, however fresh it is.
    else if (record) draft.putJson<PageRecord>(keys.pages.key(id), { ...record, reopened: true });
    if (record?.verdict === 'failed') await forgetFailure(workspace, id);
    // A page that the crawl found by itself keeps its place in the tree. Any other is exempt from scope, as a start URL is.
    const verdict = ended && record.verdict;
    if (verdict === 'fetched') admission.queue({ ...requestOf(id, record!), doneRan: true });
    else admission.queue(verdict === 'failed' || verdict === 'gone' ? requestOf(id, record!) : request);
  }
  return queued;
}

export async function retryFailed(
  actor: Actor,
  inTurn: InTurn,
  glob: string,
  wanted: (error: string) => boolean,
): Promise<number> {
  const isChosen = ({ url, error }: FailureRecord): boolean => fitsUrl(glob, url) && wanted(error);
  const { workspace } = actor.parts;
  const { store, draft, keys, progress } = workspace;
  let retried = 0;
  for await (const entries of scanPages(store, keys.failures.all, STRETCH)) {
    const ids = entries
      .filter(([, stored]) => isChosen(parseStored<FailureRecord>(stored)))
      .map(([key]) => keys.failures.rest(key));
    retried += await inTurn(async () => {
      actor.lifecycle.prepareForRequests();
      const records = await draft.getManyJson<PageRecord>(ids.map((id) => keys.pages.key(id)));
      const requests = records.flatMap((record, i) => {
        const failed = record?.verdict === 'failed' && record.round === progress.round;
        return failed && workspace.plan.canRead(record.options) ? requestOf(ids[i]!, record) : [];
      });
      return queueAgain(actor, requests);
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
    queued += await inTurn(() => {
      actor.lifecycle.prepareForRequests();
      return queueAgain(actor, requests.slice(from, from + STRETCH));
    });
  }
  return queued;
}

export async function dequeue(actor: Actor, inTurn: InTurn, isChosen: (url: string) => boolean): Promise<number> {
  const { store, draft, keys, frontier, plan, progress } = actor.parts.workspace;
  const skip = { verdict: 'scope', reason: 'it was removed from the queue by hand' } as const;
  let removed = 0;
  const remove = (stretch: readonly Listed[]): Promise<void> =>
    inTurn(async () => {
      // The round's queue is being cleared already, and the frontier no longer counts what is left of it.
      if (progress.cancelling) return;
      const gone = await frontier.remove(stretch);
      const priors = await draft.getManyJson<PageRecord>(gone.map(({ id }) => keys.pages.key(id)));
      await actor.pass(
        gone.map((request, i): PageResult => ({ kind: 'skipped', request, prior: priors[i], skip, unvisited: true })),
      );
      removed += gone.length;
    });

  const stretch: Listed[] = [];
  for await (const listed of waitingRequests(store, plan.definition.name)) {
    if (isChosen(listed.request.url) && stretch.push(listed) === STRETCH) await remove(stretch.splice(0));
  }
  await remove(stretch);
  return removed;
}
