// Admission: which links are new to the round, and whether each is queued or skipped. The first page to find a link owns it.
import { NEW, UNSURE } from '../frontier/seen.js';
import { digest } from '../model/identity.js';
import { type Link, LinkReader, type PackedLinks } from '../model/links.js';
import type { PageRecord } from '../model/records.js';
import type { CrawlRequest, LinkOptions } from '../model/request.js';
import { hostOf } from '../model/url-parts.js';
import type { Skip, StartHost } from '../politeness/scope.js';
import { trapRuleOn } from '../politeness/traps.js';
import { decodeMark, encodeMark } from '../store/marks.js';
import { listingPlaceOf } from './listings.js';
import { recordSkip, reopenRecord } from './pages.js';
import { contentOf, type Passage } from './result.js';
import { SameContent } from './same-content.js';
import { placeInTree, treeBelow } from './trees.js';
import type { Workspace } from './workspace.js';

/** A link that the round hasn't met, or has met only at a greater depth. */
interface Candidate {
  readonly link: Link;
  readonly position: number;
  readonly met: boolean;
}

const depthBelow = (depth: number, { role }: LinkOptions): number =>
  role === 'next' || role === 'sitemap' ? depth : depth + 1;

export class Admission {
  readonly #workspace: Workspace;
  #sameContent = new SameContent();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  beginRound(): void {
    this.#sameContent = new SameContent();
  }

  async admitStart(links: PackedLinks): Promise<void> {
    const reader = new LinkReader(links);
    for (const { url } of reader) this.#addStartHost(hostOf(url), true);
    for (const { link, met } of await this.#candidates(reader, 0)) {
      const request = { id: link.id, url: link.url, options: link.options, depth: 0 };
      if (!met || (await this.#metDeeper(request))) this.queue(request);
    }
  }

  async admitLinks(passage: Passage): Promise<void> {
    const { result, links, depth } = passage;
    const { request } = result;
    const { plan } = this.#workspace;
    const content = contentOf(result);
    if (content && request.parent === undefined && hostOf(content.url) !== hostOf(request.url)) {
      this.#addStartHost(hostOf(content.url), false);
    }
    if (content) this.#sameContent.note(request.likeness, content);
    if (!links) return;

    const tree = treeBelow(result, plan);
    const leaveLinks = result.kind === 'unchanged' && plan.step(request.options.step)?.revisitLinks === false;
    if (leaveLinks && !tree) passage.cut ??= 'it is unchanged, and its step has revisitLinks: false';
    const candidates = await this.#candidates(new LinkReader(links), depth + 1);
    if (candidates.length === 0) return;

    const watched = content && request.options.role !== 'sitemap' && trapRuleOn('content', plan.settings.traps);
    const leadsOn = candidates.some(
      ({ link: { options } }) => options.step !== request.options.step || options.role === 'download',
    );
    const { likeness, trap } = watched ? this.#sameContent.judge(request.likeness, content, leadsOn) : {};
    for (const { link, position, met } of candidates) {
      const { id, url, options, anchor } = link;
      const page = options.role === 'next' ? passage.nextPages?.get(id) : undefined;
      if (options.role === 'next' ? page === undefined : leaveLinks && !tree) continue;
      // Only a replay offers links that an earlier spider made.
      if (!plan.canRead(options)) continue;
      const child: CrawlRequest = {
        id,
        url,
        options,
        depth: depthBelow(depth, options),
        parent: request.id,
        parentUrl: options.dedupe === false ? request.url : undefined,
        anchor: anchor || undefined,
        position,
        listing: page === undefined ? undefined : { id: listingPlaceOf(result)!.id, page },
        tree: tree && placeInTree(tree, position, page),
        likeness,
        keep: page === undefined && (leaveLinks || (request.keep && result.kind === 'unchanged')) ? true : undefined,
      };
      if (met && !(await this.#metDeeper(child))) continue;
      if (this.admit(child, trap)) passage.admitted++;
    }
  }

  /** Admits a request that no page has linked, unless the round has met it. */
  async offer(request: CrawlRequest): Promise<void> {
    if ((await this.depthOf(request.id)) === undefined) this.admit(request);
  }

  /** The least depth at which the round has met the request. */
  async depthOf(id: string): Promise<number | undefined> {
    const depth = this.#workspace.seen.probeId(id);
    if (depth !== UNSURE) return depth === NEW ? undefined : depth;
    return (await this.#readDepths([id]))[0];
  }

  /** Queues the request or records why not, and tells which. */
  admit(request: CrawlRequest, trap?: Skip): boolean {
    const skip = this.judge(request) ?? trap;
    if (skip) {
      this.#mark(request);
      recordSkip(this.#workspace, request, skip);
    } else this.queue(request);
    return !skip;
  }

  judge({ url, options, depth }: CrawlRequest): Skip | undefined {
    const { scope, definition } = this.#workspace.plan;
    if (url === definition.outline.loginUrl) return { verdict: 'scope', reason: "it is the spider's login page" };
    return scope.judge(url, options, depth);
  }

  queue(request: CrawlRequest): void {
    this.#mark(request, this.#workspace.frontier.push(request));
  }

  #mark({ id, url, options, depth }: CrawlRequest, place?: { priority: number; number: number }): void {
    const { draft, keys, seen, progress } = this.#workspace;
    seen.add(id, depth);
    draft.put(keys.marks.key(id), encodeMark({ round: progress.round, depth, place }));
    const { method, body, dedupeKey, dedupe } = options;
    if ((method ?? body ?? dedupeKey ?? dedupe) !== undefined) draft.put(keys.aliases.key(digest(url)), id);
  }

  /** The hot loop: most links are known, and cost one probe of memory. */
  async #candidates(reader: LinkReader, depth: number): Promise<Candidate[]> {
    const { seen, plan } = this.#workspace;
    // A shorter way to a page matters only if depth is limited, or if the page turns out to be a start URL.
    const deeperThan = depth === 0 || plan.settings.maxDepth !== null ? depth : Infinity;
    // Otherwise it only corrects the depth that a waiting page will be told.
    const lowerTo = deeperThan === Infinity ? depth : Infinity;
    const candidates: Candidate[] = [];
    const consider = (position: number, metAt: number): void => {
      if (metAt === NEW || metAt > deeperThan)
        candidates.push({ link: reader.at(position), position, met: metAt !== NEW });
    };
    const unsure: number[] = [];
    for (let position = 0; position < reader.count; position++) {
      const metAt = seen.probe(reader.bytes, reader.idOffset(position), lowerTo);
      if (metAt === UNSURE) unsure.push(position);
      else consider(position, metAt);
    }
    if (unsure.length === 0) return candidates;
    const depths = await this.#readDepths(unsure.map((position) => reader.id(position)));
    unsure.forEach((position, i) => consider(position, depths[i] ?? NEW));
    return candidates.sort((a, b) => a.position - b.position);
  }

  async #readDepths(ids: readonly string[]): Promise<(number | undefined)[]> {
    const { draft, keys, seen, progress } = this.#workspace;
    return (await draft.getMany(ids.map((id) => keys.marks.key(id)))).map((stored, i) => {
      const mark = stored === undefined ? undefined : decodeMark(stored);
      if (mark?.round !== progress.round) return undefined;
      seen.add(ids[i]!, mark.depth);
      return mark.depth;
    });
  }

  /**
   * The round met this request before, by a longer way. Tells whether it was skipped then, and so is to be judged anew.
   * Otherwise it, and all that it led to, move up, so that `maxDepth` doesn't depend on which page answered first.
   */
  async #metDeeper({ id, depth }: CrawlRequest): Promise<boolean> {
    const { draft, keys, seen, progress, plan } = this.#workspace;
    const [storedMark, links] = await draft.getMany([keys.marks.key(id), keys.links.key(id)]);
    const record = await draft.getJson<PageRecord>(keys.pages.key(id));
    const mark = decodeMark(storedMark!);
    if (mark.depth <= depth) return false;
    const ended = record?.round === progress.round && !record.reopened ? record : undefined;
    if (ended && !mark.place) {
      reopenRecord(this.#workspace, id, ended);
      return true;
    }

    seen.add(id, depth);
    draft.put(keys.marks.key(id), encodeMark({ ...mark, depth }));
    if (!ended) return false;
    draft.putJson<PageRecord>(keys.pages.key(id), { ...ended, depth });
    if (ended.verdict !== 'fetched' || links === undefined || plan.settings.maxDepth === null) return false;
    for (const { link, position, met } of await this.#candidates(new LinkReader(links as Buffer), depth + 1)) {
      const { url, options, anchor } = link;
      const child = { id: link.id, url, options, depth: depthBelow(depth, options), parent: id, anchor, position };
      const parentUrl = options.dedupe === false ? ended.url : undefined;
      if (met && (await this.#metDeeper(child))) this.admit({ ...child, parentUrl });
    }
    return false;
  }

  #addStartHost(host: string, named: boolean): void {
    const { startHosts, draft, keys, progress } = this.#workspace;
    if (startHosts.get(host) === true || startHosts.get(host) === named) return;
    startHosts.set(host, named);
    draft.putJson<StartHost>(keys.startHosts.key(host), { round: progress.round, named });
    if (progress.findings.skipped.scope) progress.scope.changed = true;
  }
}
