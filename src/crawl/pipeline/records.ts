// Page records: how each request ended, and what a later round, `why` and replay need of it. Only this file writes them.
import type { Store } from '../../model/backend.js';
import { digest } from '../../model/identity.js';
import type { CrawlObserver, Log } from '../../model/observer.js';
import type { ArchivedResponse, FailureRecord, PageContent, PageRecord, PageSummary } from '../../model/records.js';
import type { CrawlRequest, LinkOptions } from '../../model/request.js';
import type { Skip } from '../../politeness/scope.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import {
  type FailedResult,
  finalUrlOf,
  type HookResult,
  isAsLastRound,
  summaryOf,
  type ReadResult,
  type UnchangedResult,
  wasAsked,
} from '../result.js';
import type { Round } from '../state.js';
import type { Entry, Stage } from './entry.js';
import { listingPositionOf } from './listings.js';
import type { Tally } from './tally.js';

interface Dependencies {
  readonly store: Pick<Store, 'getMany'>;
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly round: () => Round;
  readonly now: () => number;
  readonly tally: Tally;
  readonly observer: Pick<CrawlObserver, 'request'>;
  readonly log: Log;
}

type Conclusion = Pick<PageRecord, 'verdict' | 'reason'> & Partial<PageRecord>;

export const responseSlot = (url: string, { method = 'GET', body = '' }: LinkOptions): string =>
  digest(`${method}\n${url}\n${body}`);

/** The request that made a record, to be queued again. Its tree, if it had one, has ended. */
export function requestOf(id: string, record: PageRecord): CrawlRequest {
  const { url, options, depth, parent, parentUrl, referrer, anchor, position, listing } = record;
  return {
    id,
    url,
    options,
    depth,
    parent,
    parentUrl,
    referrer,
    anchor,
    position,
    listing: listing?.id === id ? undefined : listing,
  };
}

function contentToStore(result: ReadResult | UnchangedResult, { missing, history }: Entry): PageContent {
  const { content, request, prior } = result;
  // Only the server's answer earns a new version.
  const version = wasAsked(result) ? request.options.version : prior?.content?.version;
  const isPlain =
    (missing ?? content.missing ?? version ?? content.version ?? history ?? content.history) === undefined;
  return isPlain ? content : { ...content, missing, version, history };
}

/** Its items are kept while it is out of sight, so a stand-in for it must still be known for one later. */
const hidesPage = ({ verdict }: Skip): boolean => verdict === 'depth' || verdict === 'trap';

const formerOf = (prior: PageRecord | null | undefined): PageSummary | undefined =>
  prior?.content ? summaryOf(prior.content) : prior?.former;

function reasonOf(result: ReadResult | UnchangedResult): string {
  if (result.kind === 'read') return `status ${result.content.status}`;
  return result.note ?? (result.confirmed ? 'unchanged' : (result.spared?.reason ?? 'still fresh, so not asked for'));
}

export class PageRecords {
  readonly #deps: Dependencies;
  /** The skips that `keepFormer` has yet to look at. */
  readonly #hidden: string[] = [];

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  get(id: string): Promise<PageRecord | undefined> {
    return this.#deps.draft.getJson<PageRecord>(this.#deps.keys.pages.key(id));
  }

  getMany(ids: readonly string[]): Promise<(PageRecord | undefined)[]> {
    const { draft, keys } = this.#deps;
    return draft.getManyJson<PageRecord>(ids.map((id) => keys.pages.key(id)));
  }

  /** The request has ended in this round, and is in its counts. */
  hasEnded(record: PageRecord | undefined): boolean {
    return record?.round === this.#deps.round().number && !record.reopened;
  }

  amend(id: string, record: PageRecord, changes: Partial<PageRecord>): void {
    this.#deps.draft.putJson<PageRecord>(this.#deps.keys.pages.key(id), { ...record, ...changes });
  }

  /** The request is to be queued again, and fetched however fresh it is. */
  reopen(id: string, record: PageRecord): void {
    if (this.hasEnded(record)) this.#deps.tally.uncount(record);
    this.amend(id, record, { reopened: true });
  }

  /** The held round starts over, so to it this is a record of the round before. A page that had changed is asked for again. */
  rewind(id: string, record: PageRecord): void {
    const { number } = this.#deps.round();
    if (record.round !== number) return;
    const hadChanged = record.verdict === 'fetched' && (!record.unchanged || record.content?.missing);
    this.amend(id, record, {
      round: number - 1,
      reread: undefined,
      ...(hadChanged && { reopened: true, unsettled: true }),
    });
  }

  /** Forgets that the request failed, and that its `failed` threw. */
  async forgetFailure(id: string): Promise<void> {
    const { draft, keys, round, tally } = this.#deps;
    const hookKey = keys.failures.key(`${id}.failed`);
    const ofHook = await draft.getJson<FailureRecord>(hookKey);
    if (ofHook?.round === round().number) tally.uncountFailure(ofHook.error);
    if (ofHook) draft.delete(hookKey);
    draft.delete(keys.failures.key(id));
  }

  /** Deletes all that is stored of a page that the site no longer has. */
  async forget(id: string, record: PageRecord | undefined): Promise<void> {
    const { draft, keys } = this.#deps;
    for (const table of [
      keys.marks,
      keys.pages,
      keys.links,
      keys.listings,
      keys.failures,
      keys.sitemapDates,
      keys.repeats,
    ])
      draft.delete(table.key(id));
    if (!record) return;
    if (record.content?.archived) draft.delete(keys.responses.key(responseSlot(record.url, record.options)));
    const urls = [record.url, record.attempts?.at(-1)?.url ?? record.url];
    const aliases = urls.map((url) => keys.aliases.key(digest(url)));
    const owners = await draft.getMany(aliases);
    for (const [i, alias] of aliases.entries()) if (owners[i]?.toString() === id) draft.delete(alias);
  }

  /** For a link, whose earlier record has not been read. Call `keepFormer` in the same turn. */
  skipLink(request: CrawlRequest, skip: Skip): void {
    this.#recordSkip(request, skip);
    if (hidesPage(skip) && this.#deps.round().number > 1) this.#hidden.push(request.id);
  }

  /** Carries over what the skipped pages were. One read serves them all, and most never were anything. */
  async keepFormer(): Promise<void> {
    if (this.#hidden.length === 0) return;
    const { store, keys } = this.#deps;
    const ids = this.#hidden.splice(0);
    for (const [i, stored] of (await store.getMany(ids.map((id) => keys.pages.key(id)))).entries()) {
      const former = stored && formerOf(parseStored<PageRecord>(stored));
      if (former) this.amend(ids[i]!, (await this.get(ids[i]!))!, { former });
    }
  }

  #recordSkip(request: CrawlRequest, skip: Skip, kept?: Partial<PageRecord>): void {
    this.#write(request, { ...skip, ...kept });
    this.#deps.tally.countSkip(request.url, skip);
    this.#deps.observer.request(request.options.step, 'skipped');
  }

  readonly stage: Stage = async (entries) => {
    const { draft, keys, tally, observer } = this.#deps;
    for (const entry of entries) {
      const { result } = entry;
      const { request, prior } = result;
      if (result.kind === 'hook') {
        await this.#recordHook(result, entry);
        continue;
      }
      if (finalUrlOf(result) !== request.url) draft.put(keys.aliases.key(digest(finalUrlOf(result))), request.id);
      const unvisited = result.kind === 'skipped' && result.unvisited;
      if (unvisited || entry.cut !== undefined) tally.countCut();
      if (prior?.verdict === 'failed' && !unvisited) draft.delete(keys.failures.key(request.id));

      switch (result.kind) {
        case 'read':
        case 'unchanged':
          this.#recordPage(entry, result);
          break;
        case 'failed': {
          const { error, failedPage, tries } = result;
          this.#write(request, {
            verdict: 'failed',
            reason: error,
            content: prior?.content,
            failedPage,
            unsettled: prior?.unsettled,
            former: prior?.former,
            blockedRounds: this.#blockedRounds(result),
          });
          this.#recordFailure(request.id, request, error, tries);
          tally.countStep(request.options.step);
          break;
        }
        case 'gone':
          this.#write(request, {
            verdict: 'gone',
            reason: result.reason ?? `status ${result.status}`,
            former: formerOf(prior),
            blockedRounds: result.reason === undefined ? undefined : prior?.blockedRounds,
          });
          if (prior?.content) draft.delete(keys.links.key(request.id));
          tally.count('gone');
          observer.request(request.options.step, 'gone');
          break;
        case 'skipped':
          this.#recordSkip(
            request,
            result.skip,
            unvisited
              ? { cut: result.skip.reason, content: prior?.content, former: prior?.former }
              : { former: hidesPage(result.skip) ? formerOf(prior) : undefined },
          );
          break;
      }
    }
  };

  #write(request: CrawlRequest, conclusion: Conclusion): void {
    const { draft, keys, round, now } = this.#deps;
    const { id, url, options, depth, parent, parentUrl, anchor, position, listing, attempts, reread } = request;
    const plain = conclusion.verdict === 'fetched' && options.method === undefined && options.role !== 'download';
    draft.putJson<PageRecord>(keys.pages.key(id), {
      url,
      options,
      depth,
      parent,
      parentUrl,
      referrer: plain ? undefined : request.referrer,
      anchor,
      position,
      listing,
      attempts,
      reread,
      round: round().number,
      at: now(),
      ...conclusion,
    });
  }

  #blockedRounds({ error, prior }: FailedResult): number | undefined {
    if (!error.startsWith('blocked')) return undefined;
    const { number, healthy } = this.#deps.round();
    const before = prior?.blockedRounds ?? 0;
    return prior?.round === number ? Math.max(before, 1) : healthy ? before + 1 : 1;
  }

  #recordFailure(slot: string, { url, options: { step } }: CrawlRequest, error: string, attempts: number): void {
    const { draft, keys, round, tally, observer, log } = this.#deps;
    draft.putJson<FailureRecord>(keys.failures.key(slot), { url, step, error, attempts, round: round().number });
    tally.countFailure(url, error);
    observer.request(step, 'failed');
    log.warn({ url, step, error, attempts }, 'request failed');
  }

  #recordPage(entry: Entry, result: ReadResult | UnchangedResult): void {
    const { draft, keys, tally, observer } = this.#deps;
    const { request, content } = result;
    const { step } = request.options;
    const unchanged = isAsLastRound(result) || undefined;
    const spared = result.kind === 'unchanged' ? result.spared?.by : undefined;
    const { depth, cut } = entry;
    // Its `done` won't run again, so keep the items from earlier rounds.
    const failedBefore = request.doneRan && result.prior?.hookFailed ? result.prior : undefined;
    this.#write(request, {
      verdict: 'fetched',
      reason: reasonOf(result),
      unchanged,
      spared,
      depth,
      cut: cut ?? failedBefore?.cut,
      hookFailed: failedBefore?.hookFailed,
      listing: listingPositionOf(result),
      content: contentToStore(result, entry),
    });
    if (spared) tally.countSpared(spared);
    tally.count(unchanged ? 'unchanged' : 'fetched');
    tally.countStep(step);
    tally.countOutput(
      result.kind === 'read'
        ? result.output
        : { rules: content.rules, notes: result.note === undefined ? undefined : [result.note] },
    );
    observer.request(step, unchanged ? 'unchanged' : 'fetched');
    if (result.kind !== 'read') return;

    if (result.scriptOnly) tally.countScriptOnly();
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
  async #recordHook({ request, output, error }: HookResult, { partial }: Entry): Promise<void> {
    if (output) this.#deps.tally.countOutput(output);
    if (error === undefined && !partial) return;
    const { name } = request.hook!;
    if (partial)
      this.#deps.tally.countOutput({ notes: ['done: a page below it failed, so its earlier items are kept'] });
    if (error !== undefined) this.#recordFailure(`${request.id}.${name}`, request, `${name}: ${error}`, 1);
    const record = await this.get(request.id);
    if (record)
      this.amend(request.id, record, {
        cut: error === undefined ? 'a page below it failed' : `its ${name} failed`,
        hookFailed: true,
      });
  }
}
