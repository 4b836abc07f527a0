// Takes requests from the frontier and decides what becomes of each: a job, or a result that needs none.
import type { Lane, Waiting } from '../frontier/lane.js';
import { HOOK_QUEUE, isLoginQueue, isPageRequest, URGENT } from '../frontier/queues.js';
import { type CrawlRequest, currentUrl } from '../model/request.js';
import type { Skip } from '../politeness/scope.js';
import { decideVisit, FETCH, type Visit } from '../rounds/freshness.js';
import type { PageResult } from '../rounds/result.js';
import { triesOf } from './attempts.js';
import type { Line } from './lines.js';
import type { Parts } from './parts.js';
import { decideReplay, NOT_ARCHIVED, reuseOf } from './replay.js';

/** A turn stays short, so that commands and outcomes don't wait long. */
const MOST_LINES_A_TURN = 2048;
const MOST_RESULTS_A_TURN = 512;
const LEAST_LINES_AT_ONCE = 8;

/** Whether the line may go on to its next request. */
type GoesOn = boolean;

export class Dispatcher {
  readonly #parts: Parts;
  #results: PageResult[] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Launches as many jobs as politeness and the crawl's share allow, and gives the requests that ended without one. */
  async dispatch(): Promise<PageResult[]> {
    const { workspace, flights, lines, hosts, login } = this.#parts;
    const { frontier, progress } = workspace;
    await frontier.releaseDue(Date.now());
    login.beginIfNeeded();
    for (let looked = 0; looked < MOST_LINES_A_TURN && this.#hasRoom();) {
      const due = lines.takeDue(Math.max(LEAST_LINES_AT_ONCE, flights.share.available()));
      if (due.length === 0) break;
      looked += due.length;
      const ready = due.flatMap(({ line }) => this.#laneToServe(line) ?? []);
      await frontier.fillHeads(ready);
      if (progress.round > 1) await frontier.recallPriors(ready);
      await hosts.prepare(due.map(({ line }) => line));
      for (const { line, at } of due) await this.#serve(line, at);
    }
    return this.#results.splice(0);
  }

  #hasRoom(): boolean {
    return this.#results.length < MOST_RESULTS_A_TURN && this.#parts.flights.share.available() > 0;
  }

  #laneToServe({ queue }: Line): Lane | undefined {
    const { workspace, login } = this.#parts;
    const lane = workspace.frontier.topLane(queue);
    if (queue === HOOK_QUEUE || isLoginQueue(queue)) return lane;
    if (login.underWay) return lane?.head[0]?.request.probe ? lane : undefined;
    const spent = workspace.progress.spent >= (workspace.plan.settings.maxPages ?? Infinity);
    return spent && lane?.priority !== URGENT ? undefined : lane;
  }

  async #serve(line: Line, dueAt: number): Promise<void> {
    const { workspace, lines } = this.#parts;
    for (let lane = this.#laneToServe(line), served = false; lane; lane = this.#laneToServe(line), served = true) {
      const next = lane.head[0];
      const unread = !next || (next.prior === undefined && workspace.progress.round > 1);
      // A line that has had its turn goes to the back.
      if (unread || !this.#hasRoom()) return lines.schedule(line, served ? lines.now : dueAt);
      if (!(await (next.request.hook ? this.#runHook(next) : this.#send(line, next)))) return;
    }
  }

  async #runHook(waiting: Waiting): Promise<GoesOn> {
    const { workspace, jobs, flights } = this.#parts;
    const { request } = waiting;
    const step = workspace.plan.step(request.options.step);
    // An edit of the spider may have taken the hook away.
    const job = (request.hook?.name === 'done' ? step?.hasDone : step?.hasFailed)
      ? await jobs.hook(request)
      : undefined;
    if (typeof job !== 'object') return this.#end(waiting, { kind: 'hook', request, error: job });
    flights.launch(job, { kind: 'hook', waiting: this.#take(waiting) });
    return true;
  }

  async #send(line: Line, waiting: Waiting): Promise<GoesOn> {
    const { workspace, hosts, login, admission } = this.#parts;
    const { plan, progress, frontier, archive } = workspace;
    const { prior } = waiting;
    const request = this.#asItStands(waiting.request);
    if (request.probe) return this.#askRobots(line, waiting, true);
    // It was redirected under a login that has expired since, perhaps to the login page.
    if ((request.generation ?? Infinity) < login.generation) {
      frontier.again(frontier.take(waiting.lane), { ...request, hop: undefined, generation: undefined });
      return true;
    }

    const outOfScope = this.#judge(request);
    if (outOfScope) return this.#end(waiting, { kind: 'skipped', request, prior, skip: outOfScope });
    if (!progress.replay) {
      const closure = hosts.closure(line);
      if (closure?.verdict === 'scope')
        return this.#end(waiting, { kind: 'skipped', request, prior, skip: { ...closure, verdict: 'scope' } });
      if (closure)
        return this.#end(waiting, {
          kind: 'failed',
          request,
          prior,
          error: closure.reason,
          tries: triesOf(request),
          outage: true,
        });
      if (hosts.needsRobots(line)) return this.#askRobots(line, waiting, false);
    }
    const sitemaps = isPageRequest(request) ? hosts.sitemapsFor(line, request) : [];
    for (const sitemap of sitemaps) await admission.offer(sitemap);
    const disallowed = hosts.judgeByRobots(line, request);
    if (disallowed) return this.#end(waiting, { kind: 'skipped', request, prior, skip: disallowed });

    const visit = progress.replay
      ? await decideReplay(workspace, request, prior)
      : decideVisit(request, isPageRequest(request) ? prior : null, plan, (ref) => archive.has(ref), Date.now());
    return this.#visit(line, waiting, request, visit);
  }

  /** `visit` is left out for a page that a replay knows nothing of. */
  async #visit(line: Line, waiting: Waiting, request: CrawlRequest, visit: Visit | undefined): Promise<GoesOn> {
    const { workspace, hosts, jobs, flights, login } = this.#parts;
    const { prior } = waiting;
    if (!visit) return this.#end(waiting, { kind: 'skipped', request, prior, skip: NOT_ARCHIVED, unvisited: true });
    if (visit.way === 'reuse')
      return this.#end(waiting, { kind: 'unchanged', request, prior, content: visit.content, confirmed: false });
    const slot = visit.way === 'fetch' ? hosts.enter(line, login.generation) : undefined;
    if (visit.way === 'fetch' && !slot) return false;
    const record = visit.archived && (await workspace.archive.read(visit.archived));
    const lost = visit.archived && !record;
    if (lost && !slot) return this.#visit(line, waiting, request, workspace.progress.replay ? reuseOf(prior) : FETCH);
    const url = visit.way === 'rerun' ? visit.url : currentUrl(request);
    const job = jobs.page(request, url, visit.way === 'fetch' && !lost ? visit.known : undefined, record);
    const input = workspace.plan.inputOf(request.options);
    flights.launch(job, {
      kind: 'page',
      waiting: this.#take(waiting),
      request,
      url,
      input,
      archived: record && visit.archived,
      slot,
    });
    return true;
  }

  #askRobots(line: Line, waiting: Waiting, probe: boolean): GoesOn {
    const { hosts, jobs, flights, login } = this.#parts;
    const slot = hosts.enter(line, login.generation);
    if (!slot) return false;
    if (!probe) line.robots = { failures: 0, notBefore: 0, stale: false, ...line.robots, fetching: true };
    const job = jobs.robots(line.origin, waiting.request, hosts.pace(line).spacingMs);
    flights.launch(job, { kind: 'robots', slot, waiting: probe ? this.#take(waiting) : undefined });
    return probe;
  }

  /** A shorter way to it may have been found since it was queued. */
  #asItStands(request: CrawlRequest): CrawlRequest {
    const depth = request.depth > 0 ? this.#parts.workspace.seen.probeId(request.id) : 0;
    return depth >= 0 && depth < request.depth ? { ...request, depth } : request;
  }

  #judge(request: CrawlRequest): Skip | undefined {
    const { scope } = this.#parts.workspace.plan;
    if (!isPageRequest(request)) return undefined;
    const { parent, hop, options, depth, url } = request;
    if (!hop) return parent === undefined ? undefined : scope.judgeAgain(url, options, depth);
    const skip = parent === undefined ? scope.judgeStartHop(hop.url) : scope.judgeAgain(hop.url, options, depth);
    return skip && { ...skip, reason: `it redirects to ${hop.url}, and ${skip.reason}` };
  }

  #take({ lane, request }: Waiting, counts = true): Waiting {
    const { frontier, progress } = this.#parts.workspace;
    const { role } = request.options;
    if (counts && !request.attempts && isPageRequest(request) && role !== 'download' && role !== 'sitemap')
      progress.spent++;
    return frontier.take(lane);
  }

  #end(waiting: Waiting, result: PageResult): GoesOn {
    this.#parts.workspace.frontier.finish(this.#take(waiting, result.kind !== 'skipped'));
    this.#results.push(result);
    return true;
  }
}
