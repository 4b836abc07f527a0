// Compares a page that has been read with what its site has shown before, and adds it to that.
import { digest, requestId } from '../../model/identity.js';
import type { PageEvidence } from '../../model/outcome.js';
import { originOf, withoutQuery } from '../../model/url-parts.js';
import type { PageRecords } from '../pipeline/records.js';
import type { ReadResult } from '../result.js';
import { type Comparison, type Copy, isView, judgeCopy } from './copies.js';
import { digestOf, type Listing } from './listing.js';
import type { Memory } from './memory.js';
import type { Likeness, Shape, Site } from './site.js';

export interface Judged extends Partial<Copy>, Likeness {
  /** It has a title and some text of its own, whatever it declares. */
  readonly differs?: boolean;
  /** It shows a part of the page that links it. That is a filter's work on a list, and a print view's elsewhere. */
  readonly isExcerpt?: boolean;
  /** Its path is new, so there was nothing to compare it with. */
  readonly isFirst?: boolean;
}

export class Judging {
  readonly #memory: Memory;
  readonly #records: Pick<PageRecords, 'get'>;

  constructor(memory: Memory, records: Pick<PageRecords, 'get'>) {
    this.#memory = memory;
    this.#records = records;
  }

  /** A file, or a page that declares nothing and has nothing to do with a query. */
  unmeasured(site: Site, { content, output }: ReadResult, shape: Shape | undefined): Judged {
    if (output.items.length === 0 && content.linkCount === 0) return { signs: ['nothing'] };
    site.indexable ||= content.type === 'text/html';
    if (!shape) return {};
    return this.#memory.add('body', `${originOf(content.url)} ${content.bodyHash}`) ? {} : { signs: ['text'] };
  }

  async measured(site: Site, result: ReadResult, { entries, anchors, hasFilters }: Listing): Promise<Judged> {
    const memory = this.#memory;
    const { request, content, output } = result;
    const evidence = output.evidence!;
    const [origin, from, path] = [originOf(request.url), request.referrer?.url, withoutQuery(content.url)];
    const isFirst = memory.add('path', path) && path !== content.url;
    const isTwin = isFirst && (await this.#isTwinOf(path, result));
    if (evidence.noindex) memory.add('noindex', content.url);
    site.indexable ||= !evidence.noindex || (from !== undefined && !memory.has('noindex', from));
    if (evidence.deadEnd && site.indexable) memory.add('dead end', content.url);
    const sameTitle = [from, path, evidence.canonical].some((other) =>
      memory.has('title', `${other} ${evidence.title}`),
    );
    memory.add('title', `${content.url} ${evidence.title}`);
    const ids = digestOf(new Float64Array(entries).sort());
    const isEcho = isTwin || memory.has('anchors', `${from} ${anchors}`);
    memory.add('anchors', `${content.url} ${anchors}`);
    const hasNewEntry = entries.some((entry) => !memory.hasEntry('linked', entry));
    const text = this.#compareText(origin, evidence);
    const comparison: Comparison = {
      ...text,
      noindex: evidence.noindex === true && site.indexable,
      canonical: evidence.canonical !== undefined,
      nofollow: memory.has('nofollow', request.url),
      sameText: text.sameText || isTwin,
      sameTitle: sameTitle || isTwin,
      sameEntries: !memory.add('entries', `${origin} ${ids}`),
      isEcho,
      hasFilters,
    };
    const copy = this.#hasNewItems(result, comparison) ? undefined : judgeCopy(comparison);
    const isExcerpt = comparison.sameTitle && !hasNewEntry && !memory.has('copy', from);
    return {
      ...copy,
      isExcerpt,
      isView: isView(comparison),
      isEcho,
      isFirst,
      differs: text.newLength > 0 && !comparison.sameTitle,
    };
  }

  #compareText(
    origin: string,
    { text, runs }: PageEvidence,
  ): Pick<Comparison, 'sameText' | 'length' | 'newLength' | 'newWording' | 'newFigures'> {
    const texts = this.#memory.textsOf(origin);
    let [length, newLength, newWording, newFigures] = [0, 0, 0, 0];
    for (let at = 0; at < runs.length; at += 3) {
      const [hash, wording, size] = [runs[at]!, runs[at + 1]!, runs[at + 2]!];
      length += size;
      if (!texts.add(hash)) continue;
      newLength += size;
      if (wording === hash || texts.add(wording)) newWording += size;
      else newFigures++;
    }
    return { sameText: !this.#memory.add('body', `${origin} ${text}`), length, newLength, newWording, newFigures };
  }

  /** A spider may take its items from scripts or attributes. The site spider's hold only the URL and depth. */
  #hasNewItems({ content: { items, url, usedDepth } }: ReadResult, { noindex }: Comparison): boolean {
    if (usedDepth || noindex) return false;
    const isNew = items.map(({ json }) => this.#memory.add('body', digest(json.replaceAll(url, ''))));
    return isNew.includes(true);
  }

  /** The page without the query had no evidence, so its record stands in for its text. */
  async #isTwinOf(path: string, { request, content, output }: ReadResult): Promise<boolean> {
    const other = (await this.#records.get(requestId(path, request.options)))?.content;
    if (!other) return false;
    const looksAlike = other.look?.title === content.look?.title && other.linkCount === content.linkCount;
    return other.bodyHash === content.bodyHash || (output.evidence!.canonical === path && looksAlike);
  }
}
