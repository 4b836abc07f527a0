// `refresh: auto`. A stage of the pipeline learns from each result, and the freshness check asks what may be left alone.
import { ageOf } from '../../model/clock.js';
import { LinkReader } from '../../model/links.js';
import type { Log } from '../../model/observer.js';
import type { PageContent } from '../../model/records.js';
import type { CrawlRequest } from '../../model/request.js';
import { hostOf } from '../../model/url-parts.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import { countsAsPage } from '../dispatch/budget.js';
import { RoundRecords } from '../hosts/round-records.js';
import type { Entry, Stage } from '../pipeline/entry.js';
import type { Tally } from '../pipeline/tally.js';
import { contentOf, type ReadResult, type Spared, type UnchangedResult, wasAsked } from '../result.js';
import type { Round } from '../state.js';
import { changeIn } from './change.js';
import * as dates from './dates.js';
import { foresee, lotOf, nextPace } from './pace.js';
import { type HostRefresh, restsBy, ruleFor } from './plan.js';
import { withCheck } from './rate.js';

const SPARED = {
  date: { by: 'date', reason: 'its sitemap date is the same, so not asked for' },
  rate: { by: 'rate', reason: 'it seldom changes, so not asked for' },
} as const;

interface SitemapDate {
  readonly round: number;
  readonly date: string;
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Pick<Round, 'number' | 'startedAt' | 'replay'>;
  readonly now: () => number;
  readonly log: Log;
  readonly tally: Pick<Tally, 'countOutput'>;
}

export class AutoRefresh {
  readonly #deps: Dependencies;
  readonly #hosts: RoundRecords<HostRefresh>;
  /** Those that the stage has changed. */
  readonly #unsaved = new Map<string, HostRefresh>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#hosts = new RoundRecords(deps.draft, deps.keys.hostRefresh, (round, earlier) => this.#begin(round, earlier));
  }

  /** Why the page needn't be asked for in this round, if so. */
  async spares({ id, url }: CrawlRequest, content: PageContent): Promise<Spared | undefined> {
    const { config, now } = this.#deps;
    const host = await this.#read(hostOf(url));
    const age = ageOf(content.checkedAt, now());
    const rule = restsBy(age, content, host, config().settings.refreshAtMost, lotOf(id, host.round));
    if (!rule || (rule === 'date' && dates.isSample(host.dates, id))) return undefined;
    const date = await this.#dateOf(id, host);
    const agrees = date === content.history!.date || (date !== undefined && dates.moveByThemselves(host.dates));
    return agrees ? SPARED[rule] : undefined;
  }

  /** It comes after admission, and before the page's earlier links are overwritten. */
  readonly stage: Stage = async (entries) => {
    const { config, round } = this.#deps;
    if (!config().hasAutoRefresh) return;
    for (const entry of entries) {
      const { request, prior } = entry.result;
      if (round().replay) entry.history = prior?.content?.history;
      else if (!request.hook) await this.#learn(entry);
    }
    for (const [name, host] of this.#unsaved) this.#hosts.save(name, host);
    this.#unsaved.clear();
  };

  async #learn(entry: Entry): Promise<void> {
    const { config, round } = this.#deps;
    const { result } = entry;
    const { request, prior } = result;
    const isFirstRead = prior?.round !== round().number;
    if (isFirstRead) await this.#keepDates(entry);
    const host = await this.#change(hostOf(request.url));
    const isAuto = config().refreshOf(request.options.step) === 'auto';
    if (isAuto && (result.kind === 'read' || result.kind === 'unchanged')) await this.#noteHistory(entry, result, host);
    if (isAuto && result.kind === 'gone' && prior?.content) await this.#noteGone(request, prior.content, host);
    if (isFirstRead && config().settings.maxHostPages !== null) this.#foresee(entry, host);
  }

  /** What is not asked for by its rate is expected to take as much of the next round's budget as of this one's. */
  #foresee({ result, history }: Entry, { pace, dates }: HostRefresh): void {
    const { config, now } = this.#deps;
    const { request } = result;
    if (!countsAsPage({ ...request, attempts: undefined })) return;
    const isLeftOut = result.kind === 'skipped' && result.unvisited === true;
    const checkedAt = contentOf(result)?.checkedAt ?? 0;
    if (ruleFor(history, checkedAt, dates) === 'rate')
      foresee(ageOf(checkedAt, now()), history!.checks ?? [], pace, config().settings.refreshAtMost);
    else if (isLeftOut || request.attempts) pace.certain++;
  }

  async #keepDates({ result, links }: Entry): Promise<void> {
    const { draft, keys, round } = this.#deps;
    const listed = contentOf(result)?.sitemapDates;
    if (!listed || !links) return;
    const reader = new LinkReader(links);
    for (const [position, date] of listed) {
      const { id, url } = reader.at(position);
      draft.putJson<SitemapDate>(keys.sitemapDates.key(id), { round: round().number, date });
      (await this.#change(hostOf(url))).dates.dated++;
    }
  }

  async #noteHistory(entry: Entry, result: ReadResult | UnchangedResult, host: HostRefresh): Promise<void> {
    const { draft, keys, config } = this.#deps;
    const { request, prior, content } = result;
    const earlier = prior?.content;
    const known = earlier?.history;
    // A second read finds all its links met.
    const leads = entry.admitted > 0 || (request.reread && known?.leads) || undefined;
    const { sitemapStep } = config().definition.outline;
    const isSitemap = content.sitemapDates ?? request.options.step === sitemapStep;
    const isListing = content.listing ?? request.listing;
    // A sitemap is read first, so it may have taken all the links of a start page.
    const isStart = request.parent === undefined && (leads ?? (sitemapStep !== undefined && content.linkCount > 0));
    const always = Boolean(isSitemap || isListing || isStart) || undefined;
    const date = await this.#dateOf(request.id, host);
    const hasMoved = known?.date !== undefined && date !== undefined && date !== known.date;
    if (!wasAsked(result)) {
      if (hasMoved) host.dates.movedInVain++;
      entry.history = { ...known, leads, always };
      return;
    }

    const isComparable = earlier !== undefined && (!request.reread || prior?.spared !== undefined);
    const change = isComparable ? await changeIn(entry, earlier, draft, keys) : undefined;
    entry.history = { checks: known?.checks, date, leads, always };
    if (!earlier || change === undefined || content.checkedAt < earlier.checkedAt) return;
    const checks = withCheck(known?.checks ?? [], content.checkedAt - earlier.checkedAt, change !== 'none');
    entry.history = { ...entry.history, checks };
    if (hasMoved && change === 'none') host.dates.movedInVain++;
    else if (hasMoved) dates.noteAnnouncedChange(host.dates);
    else if (change === 'items' && date !== undefined && date === known?.date && !always)
      if (!dates.mayHideChangeAfter(date, earlier.checkedAt)) this.#doubt(request.url, host);
  }

  /** A sitemap that goes on listing a page which has gone may list more of them. */
  async #noteGone({ id, url }: CrawlRequest, { history }: PageContent, host: HostRefresh): Promise<void> {
    if (history?.date !== undefined && history.date === (await this.#dateOf(id, host))) this.#doubt(url, host);
  }

  #doubt(url: string, host: HostRefresh): void {
    const { now, log, tally } = this.#deps;
    if (!dates.noteMissedChange(host.dates, now())) return;
    const note = `${hostOf(url)}'s sitemap dates are no longer believed, as a page changed or went, and its date stayed the same. The next round asks for the pages that they spared`;
    log.warn({ url }, `${note}.`);
    tally.countOutput({ notes: [note] });
  }

  async #dateOf(id: string, host: HostRefresh): Promise<string | undefined> {
    const { draft, keys } = this.#deps;
    const listed = host.dates.dated > 0 ? await draft.getJson<SitemapDate>(keys.sitemapDates.key(id)) : undefined;
    return listed?.round === host.round ? listed.date : undefined;
  }

  async #change(name: string): Promise<HostRefresh> {
    const host = this.#unsaved.get(name) ?? (await this.#read(name));
    this.#unsaved.set(name, host);
    return host;
  }

  #read(name: string): Promise<HostRefresh> {
    return this.#hosts.get(name, this.#deps.round().number);
  }

  #begin(number: number, earlier: HostRefresh | undefined): HostRefresh {
    const { config, round, now } = this.#deps;
    const pace = nextPace(earlier?.pace, round().startedAt ?? now(), config().settings.maxHostPages ?? Infinity);
    return { round: number, pace, dates: earlier ? dates.evidenceForNextRound(earlier.dates) : dates.noEvidence() };
  }
}
