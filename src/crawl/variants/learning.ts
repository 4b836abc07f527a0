// Learns from each page that a step has read: whether it is a copy, which of its links must be followed, and whether
// the copies above it have led to something new.
import { LinkReader } from '../../model/links.js';
import type { CrawlRequest } from '../../model/request.js';
import { originOf, pairsOf, segmentsOf, withoutQuery } from '../../model/url-parts.js';
import type { PageRecords } from '../pipeline/records.js';
import type { ReadResult } from '../result.js';
import { type Judged, Judging } from './judging.js';
import { markLinks } from './links.js';
import { readListing } from './listing.js';
import { entryOf, type Memory } from './memory.js';
import { partsAdded, type Shape, type Site } from './site.js';
import { isOfLists, labelOf, siteWideValueOf, valuesOf } from './verdict.js';

/** Copies in a row that get the credit for new content below them. */
const LONGEST_CHAIN = 4;

/** A tool, such as a history, names the page that it is for. Other URLs with an id may name a page of their own. */
function namesOwnSubject(shape: Shape, url: string, from: string): boolean {
  const subject = segmentsOf(from).at(-1)?.split(':').at(-1);
  const isTool = pairsOf(url).some(([, value]) => value.split(/[:/]|%3A|%2F/i).at(-1) === subject);
  return !isTool && partsAdded(shape, from).some(({ pattern }) => pattern.endsWith('=*'));
}

export class Learning {
  readonly #memory: Memory;
  readonly #records: Pick<PageRecords, 'get'>;
  readonly #round: () => number;
  readonly #judging: Judging;

  constructor(memory: Memory, records: Pick<PageRecords, 'get'>, round: () => number) {
    this.#memory = memory;
    this.#records = records;
    this.#round = round;
    this.#judging = new Judging(memory, records);
  }

  async learn(result: ReadResult): Promise<void> {
    const memory = this.#memory;
    const { request, prior, output, content } = result;
    const { url, options, referrer } = request;
    if (options.role === 'sitemap') {
      for (const link of new LinkReader(output.links)) if (link.url.includes('?')) memory.add('wanted', link.url);
      return;
    }
    const origin = originOf(url);
    const fromCopy = memory.has('copy', referrer?.url);
    if (!output.evidence && !url.includes('?') && !fromCopy && !(await memory.find(origin))) return;
    const site = await memory.edit(origin);
    const shape = options.role || options.method ? undefined : site.shapeOf(url, referrer?.url, fromCopy);
    const listing = output.evidence && readListing(site, content.url, new LinkReader(output.links));
    // A page whose markup alone has changed says nothing new.
    const state = `${url} ${output.evidence?.text ?? content.bodyHash}`;
    if ((shape ?? listing) && !memory.add('judged', state) && prior?.content) return;

    const page = listing
      ? await this.#judging.measured(site, result, listing)
      : this.#judging.unmeasured(site, result, shape);
    const isUnsettled = !prior?.content || memory.has('copy', url);
    // A page that was no copy does not become one by repeating its own text of an earlier round.
    const isCopy = page.signs !== undefined && (page.signs.includes('noindex') || (shape !== undefined && isUnsettled));
    const isNews = !isCopy && isUnsettled;
    if (isCopy) for (const address of [url, content.url]) memory.add('copy', address);
    if (shape && (isNews || !prior?.content)) this.#count(site, shape, result, page, isNews);
    if (listing && markLinks(memory, { site, result, listing, isCopy })) site.newsIn = this.#round();
    const wasHidden = fromCopy && !memory.hasEntry('direct', entryOf(request.id));
    if (isNews && wasHidden && (output.items.length > 0 || content.linkCount > 0)) await this.#credit(request.parent);
  }

  /** A missing page counts only where there are other signs, as a list of real pages may begin with deleted ones. */
  async learnGone({ url, referrer, anchor }: CrawlRequest): Promise<void> {
    const memory = this.#memory;
    const fromCopy = memory.has('copy', referrer?.url);
    const known = await memory.find(originOf(url));
    const shape = known?.shapeOf(url, referrer?.url, fromCopy);
    if (!shape || !(known!.yields.get(shape.pattern)?.signs ?? memory.has('dead end', referrer?.url))) return;
    const site = await memory.edit(originOf(url));
    if (memory.add('judged', `${url} gone`)) {
      site.countCopy(shape, url, ['gone']);
      if (memory.add('label', labelOf(shape, url, anchor))) site.countLabel(shape);
    }
    for (const value of [...valuesOf(site, shape), ...shape.parts.map(siteWideValueOf)]) memory.add('tried', value);
  }

  #count(site: Site, shape: Shape, { request }: ReadResult, page: Judged, isNews: boolean): void {
    const { url, referrer } = request;
    const from = referrer?.url ?? url;
    const standsAlone = page.differs && !this.#memory.has('dead end', from) && namesOwnSubject(shape, url, from);
    if (page.signs) site.countCopy(shape, url, page.signs, { ...page, standsAlone });
    else if (isNews && !page.isFirst) {
      site.countContent(shape, this.#round());
      this.#memory.keep(originOf(url));
    }
    if (page.signs && this.#memory.add('label', labelOf(shape, url, request.anchor))) site.countLabel(shape);
    const added = partsAdded(shape, from);
    // With `noindex`, a page that leaves the linking page's path is a tool, such as its history, and no filter.
    const isFilter = !page.signs?.includes('noindex') || url.startsWith(withoutQuery(from));
    valuesOf(site, shape).forEach((value, i) => {
      const part = shape.parts[i]!;
      const { parameter } = part;
      this.#memory.add('tried', siteWideValueOf(part));
      if (!this.#memory.add('tried', value) || !page.signs || !added.includes(part)) return;
      site.parameter(parameter).tried++;
      if (page.selects && isFilter && (!page.isExcerpt || isOfLists(site, part))) site.parameter(parameter).selected++;
    });
  }

  /** New content was first linked from this copy. */
  async #credit(parent: string | undefined): Promise<void> {
    const memory = this.#memory;
    const read = (id: string | undefined) => (id === undefined ? undefined : this.#records.get(id));
    let record = await read(parent);
    for (let chain = 0; record && chain < LONGEST_CHAIN && memory.has('copy', record.url); chain++) {
      const { url } = record;
      if (!memory.add('led', `${url} ${this.#round()}`)) return;
      record = await read(record.parent);
      const from = record?.content?.url;
      const site = await memory.edit(originOf(url));
      const shape = site.shapeOf(url, from, memory.has('copy', from));
      if (shape) site.countLead(shape, from, this.#round());
      memory.keep(originOf(url));
    }
  }
}
