// All that stands between a request and its host: robots.txt, the host's health and the gate.
import type { Waiting } from '../frontier/lane.js';
import { URGENT } from '../frontier/queues.js';
import { digest, requestId } from '../model/identity.js';
import { LIMITS } from '../model/limits.js';
import type { Outcome } from '../model/outcome.js';
import { type CrawlRequest, currentUrl } from '../model/request.js';
import { hostOf, pathOf } from '../model/url-parts.js';
import { type HostGate, type Pace, paceOf } from '../politeness/gate.js';
import { type Closure, HostHealth } from '../politeness/health.js';
import { decideRetry, isOverload, neverConnected } from '../politeness/retry.js';
import { judgeByRobots, RobotsCache } from '../politeness/robots-cache.js';
import type { Skip } from '../politeness/scope.js';
import type { Workspace } from '../rounds/workspace.js';
import { scanJson } from '../store/reading.js';
import type { Arrival, RobotsFlight, Slot } from './flight.js';
import { hostnameOfLine, type Line, type Lines } from './lines.js';

export class Hosts {
  readonly health: HostHealth;
  readonly #workspace: Workspace;
  readonly #gate: HostGate;
  readonly #lines: Lines;
  readonly #robots: RobotsCache;
  readonly #probing = new Set<string>();

  constructor(workspace: Workspace, gate: HostGate, lines: Lines) {
    this.#workspace = workspace;
    this.#gate = gate;
    this.#lines = lines;
    this.#robots = new RobotsCache(workspace.draft, workspace.keys);
    this.health = new HostHealth((origin) => this.#probe(origin));
  }

  /** `Retry-After` outlasts a restart. */
  async restoreHolds(): Promise<void> {
    const { store, keys, draft } = this.#workspace;
    for await (const [key, until] of scanJson<number>(store, keys.holds.all)) {
      if (until > Date.now()) this.#gate.hold(keys.holds.rest(key), until - Date.now());
      else draft.delete(key);
    }
  }

  /** Gives every host a new chance. */
  reset(): void {
    this.health.reset();
    this.#probing.clear();
  }

  /** Call this before asking about these lines. */
  async prepare(lines: readonly Line[]): Promise<void> {
    if (this.#workspace.plan.settings.robots) await this.#robots.load(lines.map(({ origin }) => origin));
  }

  closure({ origin }: Line): Closure | undefined {
    const closure = this.health.closure(origin, this.#gate.clock());
    return closure?.verdict === 'scope' && this.#workspace.plan.scope.mayBePrivate(hostOf(`${origin}/`))
      ? undefined
      : closure;
  }

  needsRobots(line: Line): boolean {
    return (
      this.#workspace.plan.settings.robots && !line.robots?.stale && !this.#robots.isCurrent(line.origin, Date.now())
    );
  }

  judgeByRobots(line: Line, request: CrawlRequest): Skip | undefined {
    const rules = this.#workspace.plan.settings.robots ? this.#robots.rules(line.origin) : undefined;
    return rules && judgeByRobots(rules, pathOf(currentUrl(request)));
  }

  /** Requests for the sitemaps that the line's robots.txt names, the first time that a page of it is asked for. */
  sitemapsFor(line: Line, { id, depth, options }: CrawlRequest): CrawlRequest[] {
    const { settings, definition } = this.#workspace.plan;
    const { sitemapStep: step } = definition.outline;
    if (line.sitemapsOffered || options.role !== undefined) return [];
    line.sitemapsOffered = true;
    if (step === undefined || !settings.sitemaps || !settings.robots || depth === settings.maxDepth) return [];
    const sitemap = { step, role: 'sitemap', priority: -1 } as const;
    return (this.#robots.rules(line.origin)?.sitemaps ?? []).flatMap((written) => {
      const url = URL.parse(written, line.origin)?.href.split('#')[0];
      return url && /^https?:/.test(url)
        ? [{ id: requestId(url, sitemap), url, options: sitemap, depth, parent: id }]
        : [];
    });
  }

  pace(line: Line): Pace {
    const { settings } = this.#workspace.plan;
    return paceOf(settings, settings.robots ? this.#robots.rules(line.origin)?.crawlDelayMs : undefined);
  }

  /** Takes a slot at the gate, or arranges for the line to be looked at again. */
  enter(line: Line, generation: number): Slot | undefined {
    const now = this.#gate.clock();
    const troubledUntil = this.health.notBefore(line.origin);
    // The end of its open request wakes it.
    if (line.robots?.fetching || (troubledUntil !== undefined && line.open > 0)) return undefined;
    const notBefore = Math.max(troubledUntil ?? now, line.robots?.notBefore ?? now);
    const freeAt = notBefore > now ? notBefore : this.#lines.claimOf(line).tryEnter(this.pace(line));
    if (freeAt !== undefined) {
      this.#lines.schedule(line, freeAt);
      return undefined;
    }
    line.open++;
    return { line, takenAt: now, generation };
  }

  /** Gives the slot back, and learns what the outcome says of the host. */
  leave({ line, takenAt }: Slot, { outcome, at }: Arrival, request: CrawlRequest | undefined): void {
    const { plan, draft, keys } = this.#workspace;
    const { settings } = plan;
    const { tookMs = 0, sinceMs = 0 } = outcome.timing ?? {};
    line.open--;
    line.claim!.leave({
      endedAt: at - sinceMs,
      tookMs,
      overloadPauseMs: isOverload(outcome) ? settings.retryPause : undefined,
    });
    this.#lines.schedule(line, at);
    this.#lines.touch(line);

    if (outcome.kind === 'status' && outcome.retryAfterMs && outcome.status >= 408) {
      const holdMs = Math.min(outcome.retryAfterMs, LIMITS.hostHold.value);
      this.#gate.hold(hostnameOfLine(line), holdMs);
      draft.putJson(keys.holds.key(hostnameOfLine(line)), Date.now() + holdMs);
    }

    const error = outcome.kind === 'error' ? outcome : undefined;
    if (error && (neverConnected(error) || error.error === 'timeout')) {
      // Further tries of a page that hangs say nothing new of its host, and robots.txt has its own count.
      if (error.error === 'timeout' && (!request || request.failures)) return;
      const retries = request?.probe ? Infinity : (request?.options.retries ?? settings.retries);
      const silence = {
        error: error.error,
        message: error.message,
        startedAt: takenAt,
        retries,
        hasAnswered: line.answered,
      };
      this.health.silent(line.origin, silence, settings, this.#gate.clock());
    } else if (outcome.timing && error?.error !== 'private') {
      line.answered = true;
      this.health.answered(line.origin, at);
    }
  }

  /** How long a request that has timed out stands back, so that others that wait can show whether the whole host hangs. */
  timeToJudge({ line, takenAt }: Slot): number {
    const { frontier, plan } = this.#workspace;
    const tries = plan.settings.retries + LIMITS.hostPatience.value;
    const lane = frontier.topLane(line.queue);
    return lane && lane.count - lane.open.length > tries ? tries * (this.#gate.clock() - takenAt) : 0;
  }

  receiveRobots({ slot: { line, takenAt }, waiting }: RobotsFlight, outcome: Outcome): void {
    if (waiting) return this.#probed(line, waiting);
    const { plan, log } = this.#workspace;
    const { origin } = line;
    const robots = line.robots!;
    robots.fetching = false;
    const missing =
      outcome.kind === 'status' && outcome.status < 500 && outcome.status !== 429 && outcome.status !== 408;
    if (outcome.kind === 'robots' || missing) {
      this.#robots.save(origin, outcome.kind === 'robots' ? outcome.text : '', Date.now());
      line.robots = undefined;
      // It keeps its place in line, or the first page would wait for the robots.txt of every other host.
      return this.#lines.schedule(line, Math.min(takenAt, this.#lines.nextDueAt));
    }
    if ((outcome.kind !== 'status' && outcome.kind !== 'error') || neverConnected(outcome)) return;

    const now = this.#gate.clock();
    const decision = decideRetry(outcome, ++robots.failures, {}, plan.settings);
    if (decision.retry) robots.notBefore = now + decision.pauseMs;
    else if (outcome.kind === 'error' && outcome.error === 'private' && !plan.scope.mayBePrivate(hostOf(`${origin}/`)))
      this.health.close(origin, { verdict: 'scope', reason: decision.reason }, now);
    else if (this.#robots.rules(origin)) {
      robots.stale = true;
      log.warn(
        { url: `${origin}/robots.txt`, error: decision.reason },
        'robots.txt is unreachable, so its earlier rules hold',
      );
    } else {
      line.robots = undefined;
      this.health.close(origin, { verdict: 'failed', reason: `robots.txt is unreachable: ${decision.reason}` }, now);
    }
  }

  #probe(origin: string): void {
    if (this.#probing.has(origin)) return;
    this.#probing.add(origin);
    const probe = {
      id: digest(`probe ${origin}`),
      url: `${origin}/robots.txt`,
      options: { step: '' },
      depth: 0,
      probe: true,
    } as const;
    this.#workspace.frontier.push(probe, URGENT);
  }

  #probed({ origin }: Line, waiting: Waiting): void {
    this.#probing.delete(origin);
    this.#workspace.frontier.finish(waiting);
  }
}
