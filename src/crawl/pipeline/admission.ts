// Admission: which links are new to the round, and whether each is queued or skipped. The first page to find a link owns it.
import type { Frontier, QueueLocation } from '../../frontier/frontier.js';
import { NEW, SeenSet, UNSURE } from '../../frontier/seen.js';
import type { Store } from '../../model/backend.js';
import { digest } from '../../model/identity.js';
import { type Link, LinkReader, type PackedLinks } from '../../model/links.js';
import type { Progress } from '../../model/progress.js';
import { referrersBelow } from '../../model/referrer.js';
import type { CrawlRequest, LinkOptions } from '../../model/request.js';
import { hostOf } from '../../model/url-parts.js';
import type { Skip, StartHost } from '../../politeness/scope.js';
import { trapRuleOn } from '../../politeness/traps.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { decodeMark, encodeMark } from '../../store/marks.js';
import type { CrawlConfig } from '../config.js';
import { contentOf, isAsLastRound } from '../result.js';
import type { Round } from '../state.js';
import type { Entry, Stage } from './entry.js';
import { listingPositionOf } from './listings.js';
import type { PageRecords } from './records.js';
import { SameContent } from './same-content.js';
import type { Tally } from './tally.js';
import { positionInTree, treeBelow } from './trees.js';

interface Dependencies {
  readonly store: Store;
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Round;
  readonly frontier: Pick<Frontier, 'push'>;
  readonly records: PageRecords;
  readonly tally: Pick<Tally, 'findings'>;
  /** Loading the fingerprint set in the background has failed. */
  readonly onFatal: (error: unknown) => void;
}

/** A link that the round hasn't met, or has met only at a greater depth. */
interface NewLink {
  readonly link: Link;
  readonly position: number;
  readonly met: boolean;
}

const depthBelow = (depth: number, { role }: LinkOptions): number =>
  role === 'next' || role === 'sitemap' ? depth : depth + 1;

export class Admission {
  readonly #deps: Dependencies;
  readonly #startHosts: Map<string, boolean>;
  #scope: Progress['scope'];
  #seen = new SeenSet();
  /** Set once the fingerprint set is, or is becoming, this round's. */
  #loadingSeen: Promise<void> | undefined;
  #sameContent = new SameContent();

  constructor(scope: Progress['scope'], startHosts: Map<string, boolean>, deps: Dependencies) {
    this.#scope = scope;
    this.#startHosts = startHosts;
    this.#deps = deps;
  }

  get scope(): Progress['scope'] {
    return this.#scope;
  }

  beginRound(): void {
    this.endRound();
    this.#loadingSeen = Promise.resolve();
    this.#sameContent = new SameContent();
    this.#startHosts.clear();
    this.#scope = { digest: this.#deps.config().scopeDigest, changed: false };
  }

  endRound(): void {
    this.#seen.abandon();
    this.#seen = new SeenSet();
    this.#loadingSeen = undefined;
  }

  /** Call this before an open round admits anything. */
  loadSeen(): void {
    const { store, keys, round, onFatal } = this.#deps;
    if (round().phase !== 'ended') this.#loadingSeen ??= this.#seen.load(store, keys, round().number).catch(onFatal);
  }

  async close(): Promise<void> {
    this.#seen.abandon();
    await this.#loadingSeen;
  }

  /** Notes whether an update has changed the scope. */
  adopt(): void {
    const { scopeDigest } = this.#deps.config();
    if (this.#scope.digest !== scopeDigest) this.#scope = { digest: scopeDigest, changed: true };
  }

  /** The round's skips are judged again at its end. */
  scopeMayHaveChanged(): void {
    this.#scope = { ...this.#scope, changed: true };
  }

  /** As far as memory knows. */
  leastDepth({ id, depth }: CrawlRequest): number {
    const known = depth > 0 ? this.#seen.probeId(id) : 0;
    return known >= 0 ? Math.min(known, depth) : depth;
  }

  readonly stage: Stage = async (entries) => {
    const limited = this.#deps.config().settings.maxDepth !== null;
    // Shallow pages first: one of them may move a deeper one up, before that one's links are judged.
    for (const entry of limited ? entries.toSorted((a, b) => a.depth - b.depth) : entries) {
      if (limited) entry.depth = Math.min(entry.depth, (await this.depthOf(entry.result.request.id)) ?? Infinity);
      await this.#admitLinks(entry);
    }
    await this.#deps.records.keepFormer();
  };

  async admitStart(links: PackedLinks): Promise<void> {
    const reader = new LinkReader(links);
    for (const { url } of reader) this.#addStartHost(hostOf(url), true);
    for (const { link, met } of await this.#newLinks(reader, 0)) {
      const request = { id: link.id, url: link.url, options: link.options, depth: 0 };
      if (!met || (await this.#metDeeper(request))) this.queue(request);
    }
    await this.#deps.records.keepFormer();
  }

  async #admitLinks(entry: Entry): Promise<void> {
    const { result, links, depth } = entry;
    const { request } = result;
    const config = this.#deps.config();
    const content = contentOf(result);
    if (content && request.parent === undefined && hostOf(content.url) !== hostOf(request.url)) {
      this.#addStartHost(hostOf(content.url), false);
    }
    if (content) this.#sameContent.note(request.likeness, content);
    if (!links) return;

    const tree = treeBelow(result, config);
    const leaveLinks = isAsLastRound(result) && config.step(request.options.step)?.revisitLinks === false;
    if (leaveLinks && !tree) entry.cut ??= 'it is unchanged, and its step has revisitLinks: false';
    const newLinks = await this.#newLinks(new LinkReader(links), depth + 1);
    if (newLinks.length === 0) return;

    const watched = content && request.options.role !== 'sitemap' && trapRuleOn('content', config.settings.traps);
    const leadsOn = newLinks.some(
      ({ link: { options } }) => options.step !== request.options.step || options.role === 'download',
    );
    const { likeness, trap } = watched ? this.#sameContent.judge(request.likeness, content, leadsOn) : {};
    const referrerAt = referrersBelow(request, content);
    for (const { link, position, met } of newLinks) {
      const { id, url, options, anchor } = link;
      const page = options.role === 'next' ? entry.nextPages?.get(id) : undefined;
      if (options.role === 'next' ? page === undefined : leaveLinks && !tree) continue;
      // Only a replay offers links that an earlier spider made.
      if (!config.canRead(options)) continue;
      const child: CrawlRequest = {
        id,
        url,
        options,
        depth: depthBelow(depth, options),
        parent: request.id,
        parentUrl: options.dedupe === false ? request.url : undefined,
        referrer: referrerAt(position),
        anchor: anchor || undefined,
        position,
        listing: page === undefined ? undefined : { id: listingPositionOf(result)!.id, page },
        tree: tree && positionInTree(tree, position, page),
        likeness,
        keep: page === undefined && (leaveLinks || (request.keep && result.kind === 'unchanged')) ? true : undefined,
      };
      if (met && !(await this.#metDeeper(child))) continue;
      if (this.#admit(child, trap)) entry.admitted++;
    }
  }

  /** Admits a request that no page has linked, unless the round has met it. */
  async offer(request: CrawlRequest): Promise<void> {
    if ((await this.depthOf(request.id)) === undefined) this.#admit(request);
    await this.#deps.records.keepFormer();
  }

  /** The least depth at which the round has met the request. */
  async depthOf(id: string): Promise<number | undefined> {
    const depth = this.#seen.probeId(id);
    if (depth !== UNSURE) return depth === NEW ? undefined : depth;
    return (await this.#readDepths([id]))[0];
  }

  /** Queues the request or records why not, and tells which. */
  #admit(request: CrawlRequest, trap?: Skip): boolean {
    const skip = this.judge(request) ?? trap;
    if (skip) {
      this.#mark(request);
      this.#deps.records.skipLink(request, skip);
    } else this.queue(request);
    return !skip;
  }

  judge({ url, options, depth, anchor }: CrawlRequest): Skip | undefined {
    const { scope, definition } = this.#deps.config();
    if (url === definition.outline.loginUrl) return { verdict: 'scope', reason: "it is the spider's login page" };
    return scope.judge(url, options, depth, anchor);
  }

  queue(request: CrawlRequest): void {
    this.#mark(request, this.#deps.frontier.push(request));
  }

  #mark({ id, url, options, depth }: CrawlRequest, place?: QueueLocation): void {
    const { draft, keys, round } = this.#deps;
    this.#seen.add(id, depth);
    draft.put(keys.marks.key(id), encodeMark({ round: round().number, depth, place }));
    const { method, body, dedupeKey, dedupe } = options;
    if ((method ?? body ?? dedupeKey ?? dedupe) !== undefined) draft.put(keys.aliases.key(digest(url)), id);
  }

  /** The hot loop: most links are known, and cost one probe of memory. */
  async #newLinks(reader: LinkReader, depth: number): Promise<NewLink[]> {
    const seen = this.#seen;
    const config = this.#deps.config();
    // A shorter way to a page matters only if depth is limited, or if the page turns out to be a start URL.
    const deeperThan = depth === 0 || config.settings.maxDepth !== null ? depth : Infinity;
    // Otherwise it only corrects the depth that a waiting page will be told.
    const lowerTo = deeperThan === Infinity ? depth : Infinity;
    const newLinks: NewLink[] = [];
    const consider = (position: number, metAt: number): void => {
      if (metAt === NEW || metAt > deeperThan)
        newLinks.push({ link: reader.at(position), position, met: metAt !== NEW });
    };
    const unsure: number[] = [];
    for (let position = 0; position < reader.count; position++) {
      const metAt = seen.probe(reader.bytes, reader.idOffset(position), lowerTo);
      if (metAt === UNSURE) unsure.push(position);
      else consider(position, metAt);
    }
    if (unsure.length === 0) return newLinks;
    const depths = await this.#readDepths(unsure.map((position) => reader.id(position)));
    unsure.forEach((position, i) => consider(position, depths[i] ?? NEW));
    return newLinks.sort((a, b) => a.position - b.position);
  }

  async #readDepths(ids: readonly string[]): Promise<(number | undefined)[]> {
    const { draft, keys, round } = this.#deps;
    return (await draft.getMany(ids.map((id) => keys.marks.key(id)))).map((stored, i) => {
      const mark = stored === undefined ? undefined : decodeMark(stored);
      if (mark?.round !== round().number) return undefined;
      this.#seen.add(ids[i]!, mark.depth);
      return mark.depth;
    });
  }

  /**
   * The round met this request before, by a longer way. Tells whether it was skipped then, and so is to be judged anew.
   * Otherwise it, and all that it led to, move up, so that `maxDepth` doesn't depend on which page answered first.
   */
  async #metDeeper({ id, depth }: CrawlRequest): Promise<boolean> {
    const { draft, keys, records } = this.#deps;
    const config = this.#deps.config();
    const [storedMark, links] = await draft.getMany([keys.marks.key(id), keys.links.key(id)]);
    const record = await records.get(id);
    const mark = decodeMark(storedMark!);
    if (mark.depth <= depth) return false;
    const ended = records.hasEnded(record) ? record : undefined;
    if (ended && !mark.place) {
      records.reopen(id, ended);
      return true;
    }

    this.#seen.add(id, depth);
    draft.put(keys.marks.key(id), encodeMark({ ...mark, depth }));
    if (!ended) return false;
    records.amend(id, ended, { depth });
    if (ended.verdict !== 'fetched' || links === undefined || config.settings.maxDepth === null) return false;
    const referrerAt = referrersBelow(ended, ended.content);
    for (const { link, position, met } of await this.#newLinks(new LinkReader(links as Buffer), depth + 1)) {
      const { url, options, anchor } = link;
      const child = { id: link.id, url, options, depth: depthBelow(depth, options), parent: id, anchor, position };
      const parentUrl = options.dedupe === false ? ended.url : undefined;
      if (met && (await this.#metDeeper(child))) this.#admit({ ...child, parentUrl, referrer: referrerAt(position) });
    }
    return false;
  }

  #addStartHost(host: string, named: boolean): void {
    const { draft, keys, round, tally } = this.#deps;
    if (this.#startHosts.get(host) === true || this.#startHosts.get(host) === named) return;
    this.#startHosts.set(host, named);
    draft.putJson<StartHost>(keys.startHosts.key(host), { round: round().number, named });
    if (tally.findings.skipped.scope) this.scopeMayHaveChanged();
  }
}
