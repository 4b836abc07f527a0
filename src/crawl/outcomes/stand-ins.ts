// Blocked pages that no single response gives away: a page that has lost the site's frame, and one text that stands in
// for pages which used to differ. It needs no word of the page's language.
//
// The first page with such a text looks like any changed one. So a page in doubt is deferred: its outcome waits here
// until others bear the doubt out or fail to. Its request stays open meanwhile, so after a kill it is just made again.
import { BoundedMap } from '../../model/bounded-map.js';
import { isUnsafeMethod } from '../../model/job.js';
import { LinkReader } from '../../model/links.js';
import { hasCollapsed, type Outcome, type PageLook } from '../../model/outcome.js';
import type { PageSummary } from '../../model/records.js';
import { type CrawlRequest, isLoginStep } from '../../model/request.js';
import { originOf, pathOf } from '../../model/url-parts.js';
import type { CrawlConfig } from '../config.js';
import type { OpenPage } from '../in-flight.js';
import { summaryOf } from '../result.js';
import { SiteFrames } from './site-frames.js';

/** How many pages that differed must share a text: where it has replaced their titles, where they are new, and else. */
const SHARED_BY = { retitled: 2, unknown: 3, other: 5 };
const MOST_DEFERRED = 200;
const LARGEST_DEFERRED = 2 ** 20;
/** For how many further pages one waits: one that gives cause for doubt, and one that is only new to a later round. */
const PATIENCE = { doubted: 500, unknown: 50 };
/** Print views often lack the frame, and `variants: skip` can't learn from a sample while it waits here. */
const PATIENCE_WITH_A_VIEW = 8;
const MOST_TEXTS = 10_000;
const MOST_SITES = 10_000;
const FEWEST_FRAME_LINKS = 3;

type Read = Extract<Outcome, { kind: 'page' }>;

export interface Deferred {
  readonly job: OpenPage;
  readonly outcome: Outcome;
}

interface Doubt extends Deferred {
  readonly outcome: Read;
  readonly text: string;
  readonly until: number;
}

interface Text {
  /** What the pages that show it gave before, or their paths if they are new. */
  readonly pages: Set<string>;
  standsIn: boolean;
}

const isHtml = (type: string): boolean => type === 'text/html' || type === 'application/xhtml+xml';

export const movedForGood = (request: CrawlRequest): boolean =>
  request.hop !== undefined && /^redirected \(30[18]\)/.test(request.attempts?.at(-1)?.result ?? '');

function block({ attempt, timing, cookies, logs }: Outcome, reason: string): Outcome {
  return { attempt, timing, cookies, logs, kind: 'blocked', reason };
}

const standIn = (outcome: Outcome): Outcome =>
  block(outcome, 'it shows the same text as other pages, which should differ from it');

const gaveLess = ({ output }: Read, earlier: PageSummary): boolean =>
  hasCollapsed(output.items.length, earlier.itemCount) ||
  hasCollapsed(new LinkReader(output.links).count, earlier.linkCount);

/** A script that dies on the server leaves the start of the page, in a response that is whole. */
const isCutOff = (look: PageLook, bytes: number, { look: before, ...earlier }: PageSummary): boolean =>
  look.unclosed === true &&
  before !== undefined &&
  !before.unclosed &&
  bytes < earlier.bytes &&
  look.links < before.links &&
  look.title === before.title;

export class StandIns {
  readonly #config: () => CrawlConfig;
  readonly #frames = new SiteFrames();
  readonly #texts = new BoundedMap<string, Text>(MOST_TEXTS);
  /** The sites that have given a real page in this round. */
  readonly #answering = new BoundedMap<string, true>(MOST_SITES);
  /** The one whose wait ends first comes first. */
  #doubts: Doubt[] = [];
  #settled: Deferred[] = [];
  #pages = 0;

  constructor(config: () => CrawlConfig) {
    this.#config = config;
  }

  /** How many outcomes wait here. */
  get size(): number {
    return this.#doubts.length + this.#settled.length;
  }

  /** Some outcome need not wait any longer. */
  get hasSettled(): boolean {
    return this.#settled.length > 0;
  }

  /** Gives the outcome as it is to be taken, or `undefined` if it has to wait. */
  screen(job: OpenPage, outcome: Outcome): Outcome | undefined {
    const { prior } = job.queued;
    if (!job.slot || (outcome.kind !== 'page' && outcome.kind !== 'unchanged')) return outcome;
    this.#pages++;
    while (this.#doubts.length > MOST_DEFERRED || (this.#doubts[0]?.until ?? Infinity) <= this.#pages)
      this.#settled.push(this.#doubts.shift()!);
    const { origin } = job.slot.queue;
    if (outcome.kind === 'unchanged') {
      this.#learn(origin, prior?.content?.look);
      return outcome;
    }
    const { step } = job.request.options;
    if (isLoginStep(step) || outcome.response.status >= 300 || this.#config().step(step)?.blocked === false)
      return outcome;
    // The same bytes can only give something else because the spider has changed.
    if (outcome.response.bodyHash === prior?.content?.bodyHash || movedForGood(job.request)) return outcome;
    const screened = this.#judge(job, outcome, prior?.content ? summaryOf(prior.content) : prior?.former);
    if (screened === outcome) this.#learn(origin, outcome.response.look);
    return screened;
  }

  /** Hands over the outcomes that need not wait any longer: with `all`, every one. */
  take(all: boolean): Deferred[] {
    const taken = all ? [...this.#settled, ...this.#doubts.splice(0)] : this.#settled;
    this.#settled = [];
    return taken;
  }

  /** Their requests have been dropped with the round's queue. */
  reset(): void {
    this.take(true);
    this.#texts.clear();
    this.#answering.clear();
  }

  hasAnswered(origin: string): boolean {
    return this.#answering.has(origin);
  }

  #learn(origin: string, look: PageLook | undefined): void {
    this.#frames.learn(origin, look);
    this.#answering.set(origin, true);
  }

  #judge(job: OpenPage, outcome: Read, earlier: PageSummary | undefined): Outcome | undefined {
    const { type, bytes, look } = outcome.response;
    const origin = originOf(job.url);
    const lessGiven = earlier !== undefined && gaveLess(outcome, earlier);
    if (lessGiven && isHtml(type) !== isHtml(earlier.type))
      return block(outcome, `it is ${type}, where it was ${earlier.type}`);
    if (look && earlier && isCutOff(look, bytes, earlier)) return block(outcome, 'it breaks off before its end');
    if (!look || (earlier && (look.text ?? earlier.look?.text) === earlier.look?.text)) return outcome;
    // A long page that is new has no digest of its text, so its title has to do.
    const text = `${origin} ${look.text ?? look.title}`;
    if (this.#texts.get(text)?.standsIn) return standIn(outcome);
    if (!earlier) {
      if (look.bare && this.#frames.isMissing(origin, look))
        return this.#doubt(job, outcome, text, pathOf(job.url).split('?', 1)[0]!, SHARED_BY.unknown);
      // Listings show new pages first, so the known ones that tell of a sick site come after them.
      return job.queued.prior === undefined ? outcome : this.#defer({ job, outcome, text }, PATIENCE.unknown);
    }

    // Format 1 kept no looks, so there a page that gives anything else may have another title.
    const retitled = earlier.look ? earlier.look.title !== look.title : lessGiven || this.#givesOther(job, outcome);
    if (look.bare && this.#hasLostFrame(origin, look, earlier, retitled))
      return block(outcome, "it has lost the site's usual frame, and shows next to nothing");
    if (!retitled && !lessGiven && bytes >= earlier.bytes / 2) return outcome;
    const screened = this.#doubt(job, outcome, text, earlier.gave, retitled ? SHARED_BY.retitled : SHARED_BY.other);
    if (screened?.kind === 'blocked' && retitled && look.title !== 0) this.#confirm(`${origin} ${look.title}`);
    return screened;
  }

  #givesOther({ queued: { prior } }: OpenPage, { output }: Read): boolean {
    return output.items[0]?.json !== prior?.content?.items[0]?.json;
  }

  /** A list that has run empty loses its entries' links, but keeps its title and the links round them. */
  #hasLostFrame(origin: string, look: PageLook, earlier: PageSummary, retitled: boolean): boolean {
    const links = earlier.look?.links ?? earlier.linkCount;
    if (earlier.look?.bare) return retitled && look.title === 0 && look.links === 0;
    if (earlier.look && this.#frames.isMissing(origin, look) && !this.#frames.isMissing(origin, earlier.look))
      return true;
    return (retitled ? links : links - Math.max(earlier.linkCount, 2 * earlier.itemCount)) >= FEWEST_FRAME_LINKS;
  }

  #doubt(job: OpenPage, outcome: Read, text: string, page: string, sharedBy: number): Outcome | undefined {
    const known = this.#texts.get(text) ?? { pages: new Set(), standsIn: false };
    this.#texts.set(text, known);
    const patience = this.#isNewView(job) ? PATIENCE_WITH_A_VIEW : PATIENCE.doubted;
    if (known.pages.add(page).size < sharedBy) return this.#defer({ job, outcome, text }, patience);
    this.#confirm(text);
    return standIn(outcome);
  }

  #isNewView({ url, request: { referrer }, queued: { prior } }: OpenPage): boolean {
    if (prior || !referrer || this.#config().settings.variants !== 'skip') return false;
    return pathOf(referrer.url) !== '/' && url.startsWith(referrer.url);
  }

  #defer({ job, outcome, text }: Omit<Doubt, 'until'>, patience: number): Outcome | undefined {
    // A stop would have it sent again.
    if (isUnsafeMethod((job.request.hop ?? job.request).options.method) || outcome.response.bytes > LARGEST_DEFERRED)
      return outcome;
    const until = this.#pages + patience;
    this.#doubts.splice(this.#doubts.findLastIndex((doubt) => doubt.until <= until) + 1, 0, {
      job,
      outcome,
      text,
      until,
    });
    return undefined;
  }

  #confirm(text: string): void {
    this.#texts.set(text, { pages: new Set(), standsIn: true });
    for (const { job, outcome } of this.#doubts.filter((doubt) => doubt.text === text))
      this.#settled.push({ job, outcome: standIn(outcome) });
    this.#doubts = this.#doubts.filter((doubt) => doubt.text !== text);
  }
}
