// The setting `maxHostPages`. A host that has had as many requests in this round is left, and the round goes on without it.
import { hostOf } from '../../model/url-parts.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import { RoundRecords } from '../hosts/round-records.js';
import type { Tally } from '../pipeline/tally.js';
import type { Round } from '../state.js';
import { countsAsPage } from './budget.js';
import { type Candidate, type Check, type Decision, end } from './check.js';

interface HostPages {
  readonly round: number;
  asked: number;
  /** A page has been left out. */
  exceeded?: true;
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly round: () => Pick<Round, 'number'>;
  readonly tally: Pick<Tally, 'countOverBudget'>;
}

export class HostBudget {
  readonly #deps: Dependencies;
  readonly #hosts: RoundRecords<HostPages>;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#hosts = new RoundRecords(deps.draft, deps.keys.hostPages, (round) => ({ round, asked: 0 }));
  }

  /** Wraps the check that has a request sent, so a page that is still fresh costs nothing. */
  check(send: Check): Check {
    return (candidate) => (this.#applies(candidate) ? this.#decide(candidate, send) : send(candidate));
  }

  /** Whether the request would be left out. */
  async refuses(candidate: Candidate): Promise<boolean> {
    if (!this.#applies(candidate) || candidate.prior?.reopened) return false;
    const { asked } = await this.#pagesOf(hostOf(candidate.request.url));
    return asked >= this.#deps.config().settings.maxHostPages!;
  }

  beginRound(): void {
    this.#hosts.clear();
  }

  /** A second read of a page comes before a removal, which must not rest on less for want of budget. */
  #applies({ request }: Candidate): boolean {
    const { maxHostPages } = this.#deps.config().settings;
    return maxHostPages !== null && countsAsPage(request) && !request.reread;
  }

  async #decide(candidate: Candidate, send: Check): Promise<Decision | undefined> {
    const { config, tally } = this.#deps;
    const { request, prior } = candidate;
    const host = hostOf(request.url);
    const pages = await this.#pagesOf(host);
    if (await this.refuses(candidate)) {
      tally.countOverBudget(host, !pages.exceeded);
      if (!pages.exceeded) this.#write(host, pages, { exceeded: true });
      const reason = `${host} has had its maxHostPages=${config().settings.maxHostPages} pages in this round`;
      return end({ kind: 'skipped', request, prior, skip: { verdict: 'scope', reason }, unvisited: true });
    }
    const decision = await send(candidate);
    if (decision?.kind !== 'fetch') return decision;
    const onSent = (): void => {
      decision.onSent?.();
      this.#write(host, pages, { asked: pages.asked + 1 });
    };
    return { ...decision, onSent };
  }

  #pagesOf(host: string): Promise<HostPages> {
    return this.#hosts.get(host, this.#deps.round().number);
  }

  #write(host: string, pages: HostPages, changes: Partial<HostPages>): void {
    this.#hosts.save(host, Object.assign(pages, changes));
  }
}
