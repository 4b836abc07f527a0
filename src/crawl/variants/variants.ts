// The setting `variants: skip`: URLs that only show known content in another way are fetched last, sampled, and skipped.
//
// Rows are stable by two rules. A page that has been read is never skipped, so the samples of one round are read again in
// each later one. A skip stands until its site shows something new, or its link has another text.
import { isPageRequest } from '../../frontier/queues.js';
import type { Store } from '../../model/backend.js';
import { requestId } from '../../model/identity.js';
import type { PageRecord } from '../../model/records.js';
import type { CrawlRequest } from '../../model/request.js';
import { originOf, withoutQuery } from '../../model/url-parts.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import type { CrawlConfig } from '../config.js';
import { type Candidate, type Check, type Decision, skipped } from '../dispatch/check.js';
import type { Task } from '../finalize/task.js';
import type { Wait } from '../hosts/slots.js';
import type { InFlight } from '../in-flight.js';
import type { Admission } from '../pipeline/admission.js';
import type { Stage } from '../pipeline/entry.js';
import { type PageRecords, requestOf } from '../pipeline/records.js';
import type { Tally } from '../pipeline/tally.js';
import type { Round } from '../state.js';
import { Learning } from './learning.js';
import { entryOf, Memory } from './memory.js';
import type { Site } from './site.js';
import { decide, type Verdict } from './verdict.js';

const RULE = 'variants';
const FETCH: Verdict = { kind: 'fetch' };

interface Dependencies {
  readonly store: Store;
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly admission: Pick<Admission, 'queue' | 'depthOf'>;
  readonly records: PageRecords;
  readonly tally: Pick<Tally, 'findings'>;
}

/** A plain link on its first try. A spider that says more of a request, or waits for it in a `done`, wants it. */
const isPlainLink = (request: CrawlRequest): boolean =>
  request.referrer !== undefined &&
  (request.options.role ?? request.options.method ?? request.tree ?? request.attempts ?? request.reread) ===
    undefined &&
  isPageRequest(request);

const putBack = (request: CrawlRequest): Decision => ({
  kind: 'requeue',
  request: { ...request, deferred: true },
  putBack: true,
});

/** A deferred request waits for its host's others, as their links may come before it, and their pages may be its original. */
export function deferredWait(inFlight: Pick<InFlight, 'some'>): Wait {
  return (queue, { deferred }) =>
    deferred && inFlight.some((job) => job.kind === 'page' && job.slot?.queue === queue && !job.request.deferred)
      ? Infinity
      : undefined;
}

export class Variants {
  readonly #deps: Dependencies;
  #memory: Memory | undefined;
  #requeued = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  readonly check: Check = (candidate) => {
    if (!this.#isOn || this.#memory?.isEmpty || !isPlainLink(candidate.request)) return undefined;
    return this.#check(candidate);
  };

  /** It comes after the records are written, as it reads those of the same turn. */
  readonly stage: Stage = async (entries) => {
    if (!this.#isOn) return;
    const { records, round } = this.#deps;
    const memory = await this.#loaded();
    const learning = new Learning(memory, records, () => round().number);
    for (const { result } of entries) {
      if (result.kind === 'read' && (result.output.evidence || !memory.isEmpty)) await learning.learn(result);
      if (result.kind === 'gone' && !memory.isEmpty) await learning.learnGone(result.request);
    }
  };

  get tasks(): Task[] {
    const { keys, tally } = this.#deps;
    const judgeSkipsAgain: Task = {
      range: () => tally.findings.skipped[`trap: ${RULE}`] !== undefined && keys.pages.all,
      handle: async (entries) => {
        for (const [key, stored] of entries)
          if (stored.includes(`"rule":"${RULE}"`)) await this.#judgeAgain(keys.pages.rest(key), parseStored(stored));
      },
      startsOver: () => {
        const requeued = this.#requeued;
        this.#requeued = false;
        return requeued;
      },
    };
    const pruning: Task = {
      range: () => this.#memory?.isEmpty === false && keys.variantSites.all,
      handle: (entries) => this.#memory?.prune(entries.map(([key]) => keys.variantSites.rest(key))),
    };
    return [judgeSkipsAgain, pruning];
  }

  save(crawling: boolean): void {
    this.#memory?.save(!crawling);
  }

  get #isOn(): boolean {
    return this.#deps.config().settings.variants === 'skip';
  }

  async #loaded(): Promise<Memory> {
    const { store, draft, keys } = this.#deps;
    return (this.#memory ??= await Memory.load(store, draft, keys));
  }

  async #check(candidate: Candidate): Promise<Decision | undefined> {
    const { request, prior } = candidate;
    const memory = await this.#loaded();
    const site = await memory.find(originOf(request.url));
    if (!site) return undefined;
    // In the same order as before, so that the pages below it keep their depths.
    if (prior?.content) return !request.deferred && memory.has('deferred', request.url) ? putBack(request) : undefined;
    const verdict = await this.#judge(memory, site, request, prior);
    if (verdict.kind === 'skip')
      return skipped(candidate, { verdict: 'trap', rule: RULE, reason: verdict.reason, pattern: verdict.pattern });
    if (verdict.kind === 'fetch' || request.deferred) return undefined;
    memory.add('deferred', request.url);
    return putBack(request);
  }

  async #judge(memory: Memory, site: Site, request: CrawlRequest, prior?: PageRecord | null): Promise<Verdict> {
    const { round, admission, records } = this.#deps;
    const { id, url, options, referrer, anchor, parent } = request;
    if (prior?.rule === RULE && site.newsIn < round().number && prior.anchor === anchor)
      return { kind: 'skip', reason: prior.reason, pattern: prior.pattern };
    const fromCopy = memory.has('copy', referrer?.url);
    const shape = site.shapeOf(url, referrer?.url, fromCopy);
    const fromDeadEnd = memory.has('dead end', referrer?.url) && !memory.hasEntry('direct', entryOf(id));
    const verdict = shape ? decide(site, memory, { id, url, shape, anchor, fromCopy, fromDeadEnd }) : FETCH;
    const path = withoutQuery(url);
    if (verdict.kind !== 'skip') return verdict;
    // Nothing is known of that page's links, so this one may be its pager.
    if (parent !== undefined && (await records.get(parent))?.content?.unmeasuredIn !== undefined) return FETCH;
    if (path === url || memory.has('path', path)) return verdict;
    // It can't be a variant of a page that the crawl has no other way to.
    return (await admission.depthOf(requestId(path, options))) === undefined ? { kind: 'defer' } : verdict;
  }

  /** Since it was skipped, its pattern may have given something new, or the setting may have changed. */
  async #judgeAgain(id: string, record: PageRecord): Promise<void> {
    const { records, admission, config, round } = this.#deps;
    if (record.rule !== RULE || !records.hasEnded(record) || !config().canRead(record.options)) return;
    const request = requestOf(id, record);
    const memory = await this.#loaded();
    const site = this.#isOn ? await memory.find(originOf(record.url)) : undefined;
    const earlier = round().number > 1 ? record : undefined;
    if (site && (await this.#judge(memory, site, request, earlier)).kind === 'skip') return;
    records.reopen(id, record);
    admission.queue(request);
    this.#requeued = true;
  }
}
