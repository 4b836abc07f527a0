// Reads a round's start URLs, a stretch at a time, while the crawl goes on. The place reached is in the progress.
import { OperationError, UsageError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { PackedLinks } from '../model/links.js';
import type { Outcome } from '../model/outcome.js';
import type { Admission } from '../rounds/admission.js';
import type { Workspace } from '../rounds/workspace.js';
import { globalKeys } from '../store/keys.js';
import type { Flights } from './flights.js';

interface Stretch {
  readonly source: string;
  readonly links: PackedLinks;
  /** Where the next one begins, if there is one. */
  readonly next: number | undefined;
}

export class Starter {
  readonly #workspace: Workspace;
  readonly #admission: Admission;
  readonly #flights: Flights;
  #reading = false;
  /** A stretch waits one turn, in which the job for the next goes out. So a thread and the coordinator work at once. */
  #held: Stretch | undefined;

  constructor(workspace: Workspace, admission: Admission, flights: Flights) {
    this.#workspace = workspace;
    this.#admission = admission;
    this.#flights = flights;
  }

  get wantsJob(): boolean {
    const { progress, frontier, plan } = this.#workspace;
    const spent = progress.spent >= (plan.settings.maxPages ?? Infinity);
    return !progress.start.done && !this.#reading && frontier.size < (spent ? 1 : LIMITS.startBacklog.value);
  }

  async launch(): Promise<void> {
    const { plan, progress, store } = this.#workspace;
    const { startList } = plan.definition;
    const { source } = progress.start;
    const offset = (this.#held?.source === source ? this.#held.next : undefined) ?? progress.start.offset;
    let urls: string[] | undefined;
    if (startList) {
      const [chunk] = await store.getMany([globalKeys.startLists.key(startList.hash, offset)]);
      if (!chunk && startList.chunks > 0)
        throw new OperationError('The stored start URLs are missing. Give them again.');
      urls = chunk?.toString().split('\n').filter(Boolean) ?? [];
    }
    const job = { attempt: this.#flights.nextAttempt(), context: plan.jobContext, round: progress.round };
    this.#flights.launch({ kind: 'start', ...job, urls, offset: urls ? 0 : offset }, { kind: 'start', source });
    this.#reading = true;
  }

  async receive(source: string, outcome: Outcome): Promise<void> {
    const { plan, progress } = this.#workspace;
    const { start, counts } = progress;
    this.#reading = false;
    if (source !== start.source || start.done) return;
    if (outcome.kind === 'error')
      throw new (counts.fetched + counts.unchanged > 0 ? OperationError : UsageError)(outcome.message);
    if (outcome.kind !== 'start') return;
    const { startList } = plan.definition;
    const next = startList ? (start.offset + 1 < startList.chunks ? start.offset + 1 : undefined) : outcome.nextOffset;
    this.#held = { source, links: outcome.links, next };
    if (next === undefined) await this.admitHeld();
  }

  get holdsStretch(): boolean {
    return this.#held !== undefined;
  }

  /** Call this first in each turn. */
  async admitHeld(): Promise<void> {
    const { progress } = this.#workspace;
    const held = this.#held;
    this.#held = undefined;
    if (held?.source !== progress.start.source || progress.start.done) return;
    await this.#admission.admitStart(held.links);
    progress.start = { source: held.source, offset: held.next ?? progress.start.offset, done: held.next === undefined };
  }
}
