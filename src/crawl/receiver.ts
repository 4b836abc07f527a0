// Turns outcomes into results, or sends their requests round again.
import { OperationError } from '../model/errors.js';
import { LinkReader } from '../model/links.js';
import type { Outcome } from '../model/outcome.js';
import type { PageContent } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import { hostOf } from '../model/url-parts.js';
import { decideRedirect } from '../politeness/redirect.js';
import { decideRetry, mayPass, type Mishap, neverConnected } from '../politeness/retry.js';
import type { PageResult } from '../rounds/result.js';
import { triesOf, withAttempt } from './attempts.js';
import type { Arrival, Flight, PageFlight, Slot } from './flight.js';
import type { Parts } from './parts.js';
import type { Starter } from './starter.js';

/** The request has ended, or it goes on in this form. */
type Fate = PageResult | { readonly kind: 'again'; readonly request: CrawlRequest; readonly dueAt?: number };

export class Receiver {
  readonly #parts: Parts;
  readonly #starter: Starter;

  constructor(parts: Parts, starter: Starter) {
    this.#parts = parts;
    this.#starter = starter;
  }

  async receive(arrivals: readonly Arrival[]): Promise<PageResult[]> {
    const { workspace, flights, hosts } = this.#parts;
    const results: PageResult[] = [];
    for (const arrival of arrivals) {
      const { outcome } = arrival;
      const flight = flights.land(outcome.attempt);
      if (!flight) continue;
      this.#relayLogs(flight, outcome);
      if (flight.kind === 'start') {
        await this.#starter.receive(flight.source, outcome);
        continue;
      }
      if (flight.kind !== 'hook' && flight.slot) this.#leaveHost(flight.slot, arrival, flight.waiting?.request);
      if (outcome.kind === 'error' && outcome.error === 'setup') throw new OperationError(outcome.message);
      if (flight.kind === 'robots') {
        hosts.receiveRobots(flight, outcome);
        continue;
      }
      const fate = flight.kind === 'hook' ? hookFate(flight.waiting.request, outcome) : this.#pageFate(flight, outcome);
      if (fate.kind === 'again') workspace.frontier.again(flight.waiting, fate.request, fate.dueAt);
      else {
        workspace.frontier.finish(flight.waiting);
        results.push(fate);
      }
    }
    return results;
  }

  #relayLogs(flight: Flight, { logs }: Outcome): void {
    if (!logs) return;
    const request = flight.kind === 'start' ? undefined : flight.waiting?.request;
    for (const { level, message } of logs)
      this.#parts.workspace.log[level]({ step: request?.options.step, url: request?.url }, message);
  }

  #leaveHost(slot: Slot, arrival: Arrival, request: CrawlRequest | undefined): void {
    const { hosts, jobs, login, workspace } = this.#parts;
    const { outcome } = arrival;
    hosts.leave(slot, arrival, request);
    if (outcome.cookies && slot.generation === login.generation && request?.options.cookies !== false)
      jobs.jar.accept(outcome.cookies);
    if (outcome.timing)
      workspace.observer.response(outcome.timing.tookMs / 1000, outcome.kind === 'page' ? outcome.response.bytes : 0);
  }

  #pageFate(flight: PageFlight, outcome: Outcome): Fate {
    const { workspace, login } = this.#parts;
    const { plan, archive, observer } = workspace;
    const { prior } = flight.waiting;
    const request = withAttempt(flight.request, flight.url, outcome);
    const generation = request.generation ?? flight.slot?.generation;
    const fail = (error: string): Fate => ({ kind: 'failed', request, prior, error, tries: triesOf(request) });
    switch (outcome.kind) {
      case 'page': {
        if (generation !== undefined && plan.step(request.options.step)) login.pageRead(generation);
        const { output, response } = outcome;
        return {
          kind: 'read',
          request,
          prior,
          output,
          content: this.#contentOf(flight, outcome),
          scriptOnly: response.scriptOnly,
        };
      }
      case 'unchanged': {
        if (generation !== undefined) login.pageRead(generation);
        const known = prior!.content!;
        const { etag = known.etag, lastModified = known.lastModified } = outcome;
        return {
          kind: 'unchanged',
          request,
          prior,
          confirmed: true,
          content: Object.assign({}, known, { etag, lastModified, checkedAt: Date.now() }),
        };
      }
      case 'redirect': {
        if (outcome.record) archive.append(outcome.record);
        const decision = decideRedirect(request, outcome, plan.settings);
        if ('reason' in decision) return fail(decision.reason);
        observer.request(request.options.step, 'redirected');
        return { kind: 'again', request: { ...request, hop: decision.hop, generation } };
      }
      case 'expired': {
        const repeat =
          generation === undefined ? 'login.expired is true of the archived page' : login.expired(request, generation);
        return typeof repeat === 'string' ? fail(repeat) : { kind: 'again', request: repeat };
      }
      case 'status':
      case 'error':
        return this.#mishapFate(flight, request, outcome);
      case 'lost':
        return { kind: 'again', request };
      default:
        throw new Error(`A page job ended as "${outcome.kind}".`);
    }
  }

  #mishapFate({ waiting: { prior }, url, archived, slot }: PageFlight, request: CrawlRequest, mishap: Mishap): Fate {
    const { plan, progress, archive, observer, log } = this.#parts.workspace;
    if (mishap.kind === 'status' && (mishap.status === 404 || mishap.status === 410))
      return { kind: 'gone', request, prior, status: mishap.status };
    if (mishap.kind === 'error' && mishap.error === 'private') {
      // A start URL or a setting may have allowed its host since the job went out, or may be about to.
      if (!progress.start.done || plan.scope.mayBePrivate(hostOf(url))) progress.scope.changed = true;
      return { kind: 'skipped', request, prior, skip: { verdict: 'scope', reason: mishap.message } };
    }
    // The host's health decides when it is tried again, and when it is given up.
    if (neverConnected(mishap)) return { kind: 'again', request };

    const failures = (request.failures ?? 0) + 1;
    const decision = decideRetry(mishap, failures, request.hop?.options ?? request.options, plan.settings);
    if (decision.retry && slot) {
      const timedOut = mishap.kind === 'error' && mishap.error === 'timeout';
      const pauseMs = Math.max(decision.pauseMs, timedOut ? this.#parts.hosts.timeToJudge(slot) : 0);
      observer.request(request.options.step, 'retried');
      log.debug({ url, error: request.attempts!.at(-1)!.result, pauseMs }, 'trying again');
      return { kind: 'again', request: { ...request, failures }, dueAt: Date.now() + pauseMs };
    }
    const error = decision.retry ? request.attempts!.at(-1)!.result : decision.reason;
    const ref = !slot ? archived : mishap.kind === 'error' && mishap.record ? archive.append(mishap.record) : undefined;
    return {
      kind: 'failed',
      request,
      prior,
      error,
      tries: triesOf(request),
      failedPage: ref && { url, ref },
      outage: mayPass(mishap),
    };
  }

  #contentOf(flight: PageFlight, { response, output, record }: Extract<Outcome, { kind: 'page' }>): PageContent {
    const { status, type, bytes, etag, lastModified, bodyHash, textHash } = response;
    const { items, reports, listing, rules } = output;
    const earlier = flight.waiting.prior?.content;
    const fromArchive = !flight.slot || (flight.archived !== undefined && bodyHash === earlier?.bodyHash);
    return {
      url: flight.url,
      status,
      type,
      bytes,
      etag,
      lastModified,
      bodyHash,
      textHash,
      checkedAt: flight.slot ? Date.now() : (earlier?.checkedAt ?? 0),
      input: flight.input,
      usedDepth: output.usedDepth,
      items,
      linkCount: new LinkReader(output.links).count,
      reports,
      listing,
      rules,
      archived: fromArchive ? flight.archived : record && this.#parts.workspace.archive.append(record),
    };
  }
}

function hookFate(request: CrawlRequest, outcome: Outcome): Fate {
  if (outcome.kind === 'hook') return { kind: 'hook', request, output: outcome.output };
  return outcome.kind === 'error' ? { kind: 'hook', request, error: outcome.message } : { kind: 'again', request };
}
