// Page records: how each request ended, and what a later round, `why` and replay need of it.
import { digest } from '../model/identity.js';
import type { ArchivedResponse, FailureRecord, PageRecord } from '../model/records.js';
import type { CrawlRequest, LinkOptions } from '../model/request.js';
import type { Skip } from '../politeness/scope.js';
import { listingPlaceOf } from './listings.js';
import { finalUrlOf, type HookResult, type Passage, type ReadResult, type UnchangedResult } from './result.js';
import { countFailure, countOutput, countSkip, countStep, uncount, uncountFailure } from './tally.js';
import type { Workspace } from './workspace.js';

type Ending = Pick<PageRecord, 'verdict' | 'reason'> & Partial<PageRecord>;

export const responseSlot = (url: string, { method = 'GET', body = '' }: LinkOptions): string =>
  digest(`${method}\n${url}\n${body}`);

/** The request that made a record, to be queued again. Its tree, if it had one, has ended. */
export function requestOf(
  id: string,
  { url, options, depth, parent, parentUrl, anchor, position, listing }: PageRecord,
): CrawlRequest {
  const place = { depth, parent, parentUrl, anchor, position };
  return { id, url, options, ...place, listing: listing?.id === id ? undefined : listing };
}

/** Takes a request that has ended in this round out of the counts, as it is to be queued again. */
export function reopenRecord({ draft, keys, progress }: Workspace, id: string, record: PageRecord): void {
  uncount(progress, record);
  draft.putJson<PageRecord>(keys.pages.key(id), { ...record, reopened: true });
}

/** Forgets that the request failed, and that its `failed` threw. */
export async function forgetFailure({ draft, keys, progress }: Workspace, id: string): Promise<void> {
  const hookKey = keys.failures.key(`${id}.failed`);
  const ofHook = await draft.getJson<FailureRecord>(hookKey);
  if (ofHook?.round === progress.round) uncountFailure(progress, ofHook.error);
  if (ofHook) draft.delete(hookKey);
  draft.delete(keys.failures.key(id));
}

function write({ draft, keys, progress }: Workspace, request: CrawlRequest, ending: Ending): void {
  const { id, url, options, depth, parent, parentUrl, anchor, position, listing, attempts } = request;
  const { round } = progress;
  draft.putJson<PageRecord>(keys.pages.key(id), {
    url,
    options,
    depth,
    parent,
    parentUrl,
    anchor,
    position,
    listing,
    attempts,
    round,
    at: Date.now(),
    ...ending,
  });
}

export function recordSkip(workspace: Workspace, request: CrawlRequest, skip: Skip, kept?: Partial<PageRecord>): void {
  write(workspace, request, { ...skip, ...kept });
  countSkip(workspace.progress, request.url, skip);
  workspace.observer.request(request.options.step, 'skipped');
}

function recordFailure(
  workspace: Workspace,
  slot: string,
  request: CrawlRequest,
  error: string,
  attempts: number,
): void {
  const { draft, keys, progress, observer, log } = workspace;
  const { url, options } = request;
  draft.putJson<FailureRecord>(keys.failures.key(slot), {
    url,
    step: options.step,
    error,
    attempts,
    round: progress.round,
  });
  countFailure(progress, url, error);
  observer.request(options.step, 'failed');
  log.warn({ url, step: options.step, error, attempts }, 'request failed');
}

function recordPage(workspace: Workspace, passage: Passage, result: ReadResult | UnchangedResult): void {
  const { draft, keys, progress, observer } = workspace;
  const { request, content } = result;
  const { step } = request.options;
  const unchanged = result.kind === 'unchanged' || undefined;
  const reason =
    result.kind === 'read'
      ? `status ${content.status}`
      : result.confirmed
        ? 'unchanged'
        : 'still fresh, so not asked for';
  const { depth, cut, missing } = passage;
  // Its `done` won't run again, so what that gave in earlier rounds still needs shelter.
  const failedBefore = request.doneRan && result.prior?.hookFailed ? result.prior : undefined;
  write(workspace, request, {
    verdict: 'fetched',
    reason,
    unchanged,
    depth,
    cut: cut ?? failedBefore?.cut,
    hookFailed: failedBefore?.hookFailed,
    listing: listingPlaceOf(result),
    content: (missing ?? content.missing) ? { ...content, missing } : content,
  });
  progress.counts[unchanged ? 'unchanged' : 'fetched']++;
  countStep(progress.findings, step);
  countOutput(progress.findings, result.kind === 'read' ? result.output : content);
  observer.request(step, unchanged ? 'unchanged' : 'fetched');
  if (result.kind !== 'read') return;

  if (result.scriptOnly) progress.findings.scriptOnly++;
  const { links } = result.output;
  if (content.linkCount > 0)
    draft.put(keys.links.key(request.id), Buffer.from(links.buffer, links.byteOffset, links.byteLength));
  else if (result.prior?.content?.linkCount) draft.delete(keys.links.key(request.id));
  if (content.archived) {
    const slot = responseSlot(request.url, request.options);
    draft.putJson<ArchivedResponse>(keys.responses.key(slot), { url: content.url, ref: content.archived });
  }
}

/** A hook has no record of its own. If it failed, what it gave before is kept through its page's. */
async function recordHook(workspace: Workspace, { request, output, error }: HookResult): Promise<void> {
  const { draft, keys, progress } = workspace;
  if (output) countOutput(progress.findings, output);
  if (error === undefined) return;
  const name = request.hook!.name;
  recordFailure(workspace, `${request.id}.${name}`, request, `${name}: ${error}`, 1);
  const record = await draft.getJson<PageRecord>(keys.pages.key(request.id));
  if (record)
    draft.putJson<PageRecord>(keys.pages.key(request.id), { ...record, cut: `its ${name} failed`, hookFailed: true });
}

export async function recordPages(workspace: Workspace, passages: readonly Passage[]): Promise<void> {
  const { draft, keys, progress, observer } = workspace;
  for (const passage of passages) {
    const { result } = passage;
    const { request, prior } = result;
    if (result.kind === 'hook') {
      await recordHook(workspace, result);
      continue;
    }
    if (finalUrlOf(result) !== request.url) draft.put(keys.aliases.key(digest(finalUrlOf(result))), request.id);
    const unvisited = result.kind === 'skipped' && result.unvisited;
    if (unvisited || passage.cut !== undefined) progress.cutShort = true;
    if (prior?.verdict === 'failed' && !unvisited) draft.delete(keys.failures.key(request.id));

    switch (result.kind) {
      case 'read':
      case 'unchanged':
        recordPage(workspace, passage, result);
        break;
      case 'failed':
        write(workspace, request, {
          verdict: 'failed',
          reason: result.error,
          content: prior?.content,
          failedPage: result.failedPage,
        });
        recordFailure(workspace, request.id, request, result.error, result.tries);
        countStep(progress.findings, request.options.step);
        break;
      case 'gone':
        write(workspace, request, { verdict: 'gone', reason: `status ${result.status}` });
        if (prior?.content) draft.delete(keys.links.key(request.id));
        progress.counts.gone++;
        observer.request(request.options.step, 'gone');
        break;
      case 'skipped':
        recordSkip(
          workspace,
          request,
          result.skip,
          unvisited ? { cut: result.skip.reason, content: prior?.content } : undefined,
        );
        break;
    }
  }
}
