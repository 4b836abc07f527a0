// `render: 'auto'`. A page is fetched plain. If it has scripts, the first page of its kind is also rendered, and what the
// step makes of the two decides for that kind. A host is sent nothing else during such a comparison.
import { digest } from '../model/identity.js';
import { LIMITS } from '../model/limits.js';
import { LinkReader } from '../model/links.js';
import type { Log } from '../model/observer.js';
import type { Outcome } from '../model/outcome.js';
import { type CrawlRequest, currentUrl } from '../model/request.js';
import { hostOf, originOf, routeOf } from '../model/url-parts.js';
import type { Draft } from '../store/draft.js';
import type { CrawlKeys } from '../store/keys.js';
import type { CrawlConfig } from './config.js';
import type { Candidate, Check, Decision, QueueFilter } from './dispatch/check.js';
import type { OpenPage, Slot } from './in-flight.js';
import { type Answer, type Disposition, done, type Rule } from './outcomes/rule.js';

/** Comparisons that gave nothing more may be one for this many pages. Half of them are kept for new kinds. */
const PAGES_A_COMPARISON = 10;
/** Before there are enough pages for that, a crawl may make this many, or that many for pages that seem to lack something. */
const FIRST_COMPARISONS = { whole: 3, empty: 10 };
/** A page that fetches data may have had none this time, so its kind gets further chances. */
const CHANCES_WITH_DATA = 3;
const NOT_COMPARED =
  'render: auto did not try a page with scripts in the browser, as too many others gave no more there';

/** Of a kind: `true` if rendering gives more, else how many comparisons it is still owed. */
type Finding = true | number;

interface Stored {
  readonly kinds: [kind: string, finding: Finding][];
  readonly pages: number;
  readonly fruitless: number;
}

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly log: Log;
}

type Unrendered = NonNullable<CrawlRequest['unrendered']>;

type StepOutcome = Extract<Outcome, { kind: 'page' | 'error' }>;

const stepRan = (outcome: Outcome): outcome is StepOutcome =>
  outcome.kind === 'page' || (outcome.kind === 'error' && outcome.error === 'step');

const isBlank = (value: unknown): boolean =>
  value === null || value === '' || (Array.isArray(value) && value.length === 0);

export class AutoRender {
  readonly #deps: Dependencies;
  /** The id of the request that is in the browser for a comparison, by its queue. */
  readonly #comparing = new Map<string, string>();
  #kinds?: Map<string, Finding>;
  #pages = 0;
  #fruitless = 0;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** The comparison's response frees a slot of that queue, which wakes it. */
  readonly lets: QueueFilter = ({ queue }) => this.#comparing.size === 0 || !this.#comparing.has(queue);

  /** Wraps the check that sends a request. */
  check(send: Check): Check {
    return (candidate) =>
      this.#deps.config().renderMode(candidate.request.options) === 'auto'
        ? this.#decide(candidate, send)
        : send(candidate);
  }

  /** Comes before the other rules, and wraps the one that accepts a page. */
  rule(accept: Rule): Rule {
    return (answer) => (answer.job.auto ? this.#judge(answer, accept) : accept(answer));
  }

  readonly listener = ({ queue }: Slot, _: unknown, request: CrawlRequest | undefined): void => {
    if (request && this.#comparing.get(queue.name) === request.id) this.#comparing.delete(queue.name);
  };

  /** What to remember of a plain fetch, if the page is to be fetched again for the browser. */
  setAside(job: OpenPage, outcome: Outcome): Unrendered | undefined {
    const plain = job.auto === 'plain' ? this.#describe(job, outcome) : undefined;
    if (!plain) return undefined;
    const goesOn = this.#kinds!.get(plain.kind) === true || (!job.request.unrendered && this.#isWorthComparing(plain));
    return goesOn ? plain : undefined;
  }

  async #decide(candidate: Candidate, send: Check): Promise<Decision | undefined> {
    const kinds = (this.#kinds ??= await this.#load());
    const decision = await send(candidate);
    if (decision?.kind !== 'fetch') return decision;
    const { request, prior, queue } = candidate;
    const { unrendered } = request;
    // Validators speak of what the server sent, not of what scripts make of it.
    const rendered = { ...decision, known: decision.known && { bodyHash: decision.known.bodyHash } };
    // A POST must not be sent twice, and the server never sees a route.
    const { method } = request.hop?.options ?? request.options;
    const cannotCompare = method !== undefined || routeOf(currentUrl(request)) !== '';
    const kind = unrendered?.kind ?? prior?.content?.kind;
    if (cannotCompare || (kind !== undefined && kinds.get(kind) === true)) return { ...rendered, auto: 'render' };
    if (!unrendered || !this.#isWorthComparing(unrendered)) return { ...decision, auto: 'plain' };
    return { kind: 'fetch', auto: 'compare', onSent: () => void this.#comparing.set(queue.name, request.id) };
  }

  #judge(answer: Answer, accept: Rule): Disposition | undefined {
    const { job, outcome, request, prior } = answer;
    if (!stepRan(outcome)) return accept(answer);
    if (job.auto === 'compare') this.#learn(request.unrendered!, outcome, job.url);
    const unrendered = this.setAside(job, outcome);
    if (unrendered) return { kind: 'lost', request: { ...request, unrendered } };
    this.#pages++;
    const isPlain = job.auto === 'plain';
    const kind = isPlain ? this.#describe(job, outcome)?.kind : (request.unrendered ?? prior?.content)?.kind;
    const isUntried = isPlain && kind !== undefined && !this.#kinds!.has(kind);
    const disposition = accept(answer);
    if (disposition?.kind !== 'done' || disposition.result.kind !== 'read') return disposition;
    const { content, output } = disposition.result;
    return done({
      ...disposition.result,
      content: { ...content, kind },
      output: isUntried ? { ...output, notes: [...(output.notes ?? []), NOT_COMPARED] } : output,
      scriptOnly: undefined,
    });
  }

  /** Pages are of one kind if they have the same step, origin and scripts, and the step misses the same on them. */
  #describe(job: OpenPage, outcome: Outcome): Unrendered | undefined {
    const scripts = stepRan(outcome) ? outcome.scripts : undefined;
    if (!scripts) return undefined;
    const gaps = new Set<string>(scripts.wantsData ? ['responses'] : []);
    if (outcome.kind !== 'page') gaps.add('failed');
    else {
      const { items, rules = {} } = outcome.output;
      if (outcome.response.scriptOnly) gaps.add('text');
      if (items.length === 0) gaps.add('items');
      for (const [rule, matched] of Object.entries(rules)) if (!matched && !rule.endsWith('.next')) gaps.add(rule);
      for (const { json } of items)
        for (const [field, value] of Object.entries(JSON.parse(json) as object)) if (isBlank(value)) gaps.add(field);
    }
    const traits = [this.#deps.config().input, job.request.options.step, originOf(job.url), scripts.digest];
    const kind = digest(JSON.stringify([traits, [...gaps].sort()]));
    return { kind, gave: this.#digestOf(outcome, job.url), seemsEmpty: gaps.size > 0 };
  }

  /** Links that a banner or an advertisement adds lead out of the crawl, and don't count. */
  #digestOf(outcome: Outcome, url: string): string {
    if (outcome.kind !== 'page') return 'failed';
    const { scope, settings } = this.#deps.config();
    const { items, reports, links } = outcome.output;
    const ids = [...new LinkReader(links)].flatMap(({ id, url: to, options }) => {
      const counts = hostOf(to) === hostOf(url) || scope.isStartHost(hostOf(to)) || settings.hosts.length > 0;
      return counts || options.role === 'download' ? id : [];
    });
    return digest(JSON.stringify([items.map(({ json }) => json), reports, ids.sort()]));
  }

  #isWorthComparing({ kind, seemsEmpty }: Unrendered): boolean {
    const finding = this.#kinds!.get(kind);
    const allowed = this.#pages / PAGES_A_COMPARISON;
    if (finding === 0) return this.#fruitless + 1 <= allowed / 2;
    if (finding === undefined && [...this.#kinds!.values()].includes(true)) return true;
    const first = seemsEmpty && finding === undefined ? FIRST_COMPARISONS.empty : FIRST_COMPARISONS.whole;
    return this.#fruitless + 1 <= Math.max(first, allowed);
  }

  #learn({ kind, gave }: Unrendered, outcome: StepOutcome, url: string): void {
    const { draft, keys, log } = this.#deps;
    const kinds = this.#kinds!;
    const before = kinds.get(kind);
    if (before === true) return;
    if (this.#digestOf(outcome, url) !== gave) {
      kinds.set(kind, true);
      if (before === undefined) log.info({ url }, 'the page gives more in the browser, so pages like it are rendered');
      else
        log.warn(
          { url },
          'the page gives more in the browser, so those like it that were read plain may lack rows until the next round',
        );
    } else {
      this.#fruitless++;
      const chances = before ?? CHANCES_WITH_DATA;
      kinds.set(kind, outcome.scripts?.fetchedData ? Math.max(chances - 1, 0) : 0);
    }
    if (kinds.size > LIMITS.pageKinds.value) kinds.delete(kinds.keys().next().value!);
    draft.putJson<Stored>(keys.autoRender, { kinds: [...kinds], pages: this.#pages, fruitless: this.#fruitless });
  }

  async #load(): Promise<Map<string, Finding>> {
    const stored = await this.#deps.draft.getJson<Stored>(this.#deps.keys.autoRender);
    this.#pages = stored?.pages ?? 0;
    this.#fruitless = stored?.fruitless ?? 0;
    return new Map(stored?.kinds);
  }
}
