// A round from its beginning to its end. It ends by counting: when nothing is queued, delayed or in flight.
import { SeenSet } from '../frontier/seen.js';
import { LIMITS } from '../model/limits.js';
import type { RoundRecord } from '../model/records.js';
import type { Hold, RoundResult } from '../model/status.js';
import { Closing } from '../rounds/closing.js';
import { noCounts, noFindings } from '../rounds/progress.js';
import type { Stages } from '../rounds/stages.js';
import type { Parts } from './parts.js';
import { Refusal } from './refusal.js';

const CHORE_ENTRIES_A_TURN = 1000;

export interface Surroundings {
  /** The sinks have all that has been decided. */
  drained(): boolean;
  onBackgroundError(error: unknown): void;
}

export class Lifecycle {
  readonly #parts: Parts;
  readonly #stages: Stages;
  readonly #around: Surroundings;
  readonly #closing: Closing;
  #choresDone = false;
  /** Set once the fingerprint set is, or is becoming, this round's. */
  #recalling: Promise<void> | undefined;

  constructor(parts: Parts, stages: Stages, around: Surroundings) {
    this.#parts = parts;
    this.#stages = stages;
    this.#around = around;
    this.#closing = new Closing(parts.workspace, stages);
  }

  /** Requests may go out. */
  get running(): boolean {
    const { state, open, cancelling } = this.#parts.workspace.progress;
    return state === 'running' && open && !cancelling;
  }

  /** Whether `advance` would do something. */
  get due(): boolean {
    const { progress } = this.#parts.workspace;
    if (progress.cancelling) return this.#parts.flights.size === 0;
    if (progress.state !== 'running') return false;
    return progress.open ? this.#dry && (!this.#choresDone || this.#around.drained()) : this.#around.drained();
  }

  get #dry(): boolean {
    const { workspace, flights } = this.#parts;
    return workspace.progress.start.done && workspace.frontier.size === 0 && flights.size === 0;
  }

  /** Resumes the open round, or asks for the next one. */
  start(replay = false): void {
    const { workspace, login, hosts, lines } = this.#parts;
    const { progress, plan } = workspace;
    if (progress.hold) {
      if (!plan.settings.alarm) this.accept();
      else if (replay || progress.heldInput !== plan.input) this.cancel();
      else return;
    }
    const begins = !progress.open || progress.cancelling;
    if (replay && !begins)
      throw new Refusal(`Round ${progress.round} is still open. Let it end, or give it up with "crawlctl cancel".`);
    if (begins && (replay || progress.state !== 'running')) progress.replay = replay;
    Object.assign(progress, { state: 'running', stopReason: null, blocked: false, outOfPages: false, spent: 0 });
    login.forgive();
    hosts.reset();
    lines.scheduleAll();
  }

  /** Call this before adding requests by hand. They belong to a round that has been asked for, not to the last one. */
  prepareForRequests(): void {
    const { open, state } = this.#parts.workspace.progress;
    if (open || state === 'idle' || state === 'stopped') return;
    if (!this.#around.drained()) throw new Refusal('The next round waits for a sink. Try again once it has begun.');
    this.#begin();
  }

  /** Takes up the ended round again, for requests added by hand. */
  reopen(): void {
    const { workspace, hosts, lines } = this.#parts;
    const { progress } = workspace;
    if (progress.round === 0 || progress.cancelling)
      throw new Refusal('The crawl has no round to add to. Start one first.');
    if (!progress.open) {
      Object.assign(progress, { open: true, endedAt: null, replay: false, spent: 0 });
      if (progress.state === 'idle') progress.state = 'running';
    }
    this.#restartClosing();
    this.recall();
    hosts.reset();
    lines.scheduleAll();
  }

  accept(): void {
    this.#stages.alarm.accept();
    Object.assign(this.#parts.workspace.progress, { state: 'running', hold: null, heldInput: null });
    this.#parts.lines.scheduleAll();
  }

  cancel(): void {
    const { progress } = this.#parts.workspace;
    Object.assign(progress, {
      state: progress.open ? 'stopped' : 'idle',
      cancelling: progress.open,
      hold: null,
      heldInput: null,
      stopReason: null,
      blocked: false,
      outOfPages: false,
    });
    this.#restartClosing();
  }

  /** Brings an open round in line with the definition in force. */
  adopt(): void {
    const { progress, plan } = this.#parts.workspace;
    if (!progress.open || progress.cancelling) return;
    if (progress.start.source !== plan.startSource)
      progress.start = { source: plan.startSource, offset: 0, done: false };
    if (progress.scope.digest !== plan.scopeDigest) progress.scope = { digest: plan.scopeDigest, changed: true };
    this.#restartClosing();
    this.#parts.lines.scheduleAll();
  }

  /** Call this before an open round admits anything. */
  recall(): void {
    const { seen, store, keys, progress } = this.#parts.workspace;
    if (progress.open)
      this.#recalling ??= seen
        .recall(store, keys, progress.round)
        .catch((error) => this.#around.onBackgroundError(error));
  }

  async close(): Promise<void> {
    this.#parts.workspace.seen.abandon();
    await this.#recalling;
  }

  async advance(): Promise<void> {
    const { progress, frontier } = this.#parts.workspace;
    for (let entries = 0; entries < CHORE_ENTRIES_A_TURN && this.due;) {
      if (!progress.open) return this.#begin();
      if (progress.cancelling) frontier.reset();
      else if (this.#choresDone) return this.#end(this.#result());
      else if (this.#closing.awaitsVerdict && this.#holdIf(this.#stages.alarm.verdict(true))) return;
      const handled = await this.#closing.advance();
      if (handled === undefined && progress.cancelling) await this.#end('cancelled');
      else this.#choresDone = handled === undefined;
      entries += handled ?? 0;
    }
  }

  /** Stops the round if this turn's results call for that. */
  review(): void {
    const { workspace, flights, login } = this.#parts;
    const { progress, plan, frontier } = workspace;
    if (!this.running || this.#holdIf(this.#stages.alarm.verdict(false))) return;
    const { maxPages } = plan.settings;
    if (progress.spent < (maxPages ?? Infinity) || frontier.size === 0) return;
    if (flights.size > 0 || login.underWay || frontier.hasBegun()) return;
    Object.assign(progress, {
      state: 'stopped',
      outOfPages: true,
      stopReason: `It has had its maxPages=${maxPages} pages. Starting it again goes on from here.`,
    });
  }

  #holdIf(hold: Hold | undefined): boolean {
    const { progress, plan } = this.#parts.workspace;
    if (hold) Object.assign(progress, { state: 'held', hold, heldInput: plan.input });
    return hold !== undefined;
  }

  #restartClosing(): void {
    this.#closing.restart();
    this.#choresDone = false;
  }

  #begin(): void {
    const { workspace, hosts, lines } = this.#parts;
    const { progress, plan, startHosts, log } = workspace;
    Object.assign(progress, {
      round: progress.round + 1,
      open: true,
      startedAt: Date.now(),
      endedAt: null,
      incomplete: false,
      cutShort: false,
      scope: { digest: plan.scopeDigest, changed: false },
      counts: noCounts(),
      findings: noFindings(),
      start: { source: plan.startSource, offset: 0, done: false },
    } satisfies Partial<typeof progress>);
    this.#restartClosing();
    this.#forgetSeen();
    this.#recalling = Promise.resolve();
    startHosts.clear();
    hosts.reset();
    lines.withdraw();
    this.#stages.ledger.beginRound();
    this.#stages.alarm.beginRound();
    this.#stages.admission.beginRound();
    log.info({ round: progress.round }, progress.replay ? 'replay began' : 'round began');
  }

  #result(): RoundResult {
    const { failed, fetched, unchanged } = this.#parts.workspace.progress.counts;
    return failed > 0 || fetched + unchanged === 0 ? 'partial' : 'complete';
  }

  async #end(result: RoundResult): Promise<void> {
    const { workspace, login } = this.#parts;
    const { progress, plan, draft, keys, archive } = workspace;
    const { round, counts, startedAt } = progress;
    const { failTolerance, archiveMaxAge: maxAgeMs, archiveMaxSize: maxBytes } = plan.settings;
    const endedAt = Date.now();
    const read = counts.fetched + counts.unchanged;
    if (result === 'cancelled') {
      // The round may be reopened, but it can no longer tell what the site has lost.
      Object.assign(progress, { cancelling: false, incomplete: true, start: { ...progress.start, done: true } });
      login.abandon();
    } else {
      this.#stages.alarm.settle();
      if (!progress.replay && read > 0 && counts.failed <= failTolerance * (read + counts.gone + counts.failed))
        progress.lastSuccessAt = endedAt;
    }
    // A start that came while it was being given up begins the next round.
    const state = result === 'cancelled' && progress.state !== 'stopped' ? progress.state : 'idle';
    Object.assign(progress, { state, open: false, endedAt, result });
    const record: RoundRecord = {
      round,
      startedAt: startedAt ?? endedAt,
      endedAt,
      result,
      counts: { ...counts, queued: 0 },
    };
    draft.putJson(keys.rounds.key(round), record);
    if (round > LIMITS.roundHistory.value) draft.delete(keys.rounds.key(round - LIMITS.roundHistory.value));
    this.#restartClosing();
    this.#forgetSeen();
    await archive.prune({ maxAgeMs, maxBytes });
  }

  #forgetSeen(): void {
    const { workspace } = this.#parts;
    workspace.seen.abandon();
    workspace.seen = new SeenSet();
    this.#recalling = undefined;
  }
}
