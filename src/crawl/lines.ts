// When each of the frontier's queues is next worth a look. Times are on the gate's clock.
//
// Invariant: a queue in which a request waits is in the heap, or waits for something that will wake it: the gate,
// its own open request, the end of a login, or a new start. So a slow host never blocks another, and nothing polls.
import TinyQueue from 'tinyqueue';
import type { Frontier } from '../frontier/frontier.js';
import { originOfQueue } from '../frontier/queues.js';
import { hostnameOf, hostOf } from '../model/url-parts.js';
import type { Claim, HostGate } from '../politeness/gate.js';

/** What the dispatcher knows of one queue, for as long as that has requests. */
export interface Line {
  readonly queue: string;
  readonly origin: string;
  dueAt: number;
  claim?: Claim;
  /** Slots that it holds at the gate. */
  open: number;
  answered: boolean;
  sitemapsOffered: boolean;
  /** Set while robots.txt is being fetched, or fails. `stale`: it stays unreachable, so the old rules hold. */
  robots?: { fetching: boolean; failures: number; notBefore: number; stale: boolean };
}

export const hostnameOfLine = ({ origin }: Line): string => hostnameOf(hostOf(`${origin}/`));

export class Lines {
  readonly #frontier: Frontier;
  readonly #gate: HostGate;
  readonly #nudge: () => void;
  readonly #lines = new Map<string, Line>();
  readonly #touched = new Set<Line>();
  /** An entry counts only while its time is its line's `dueAt`. */
  #heap = newHeap();
  /** When an earlier process may have had its last response. */
  readonly #assumedResponseAt: number;

  constructor(frontier: Frontier, gate: HostGate, nudge: () => void, assumedResponseAt: number) {
    this.#frontier = frontier;
    this.#gate = gate;
    this.#nudge = nudge;
    this.#assumedResponseAt = assumedResponseAt;
    frontier.onWork = (queue) => this.schedule(this.#lineOf(queue, false), gate.clock());
    // A queue that outlived a restart belongs to a host that has most likely answered.
    for (const queue of frontier.queues()) this.#lineOf(queue, true);
  }

  get now(): number {
    return this.#gate.clock();
  }

  get nextDueAt(): number {
    for (let top = this.#heap.peek(); top; top = this.#heap.peek()) {
      if (top.at === top.line.dueAt) return top.at;
      this.#heap.pop();
    }
    return Infinity;
  }

  schedule(line: Line, at: number): void {
    if (at >= line.dueAt) return;
    line.dueAt = at;
    this.#heap.push({ at, line });
  }

  /** Something has changed for every queue: the settings, the login, or the crawl's state. */
  scheduleAll(): void {
    const now = this.#gate.clock();
    for (const line of this.#lines.values()) this.schedule(line, now);
  }

  /** Up to `most` of the lines that are due, longest due first, each with the time that it fell due. */
  takeDue(most: number): { line: Line; at: number }[] {
    const due: { line: Line; at: number }[] = [];
    const now = this.#gate.clock();
    while (due.length < most && this.nextDueAt <= now) {
      const entry = this.#heap.pop()!;
      entry.line.dueAt = Infinity;
      this.#touched.add(entry.line);
      due.push(entry);
    }
    return due;
  }

  claimOf(line: Line): Claim {
    if (line.claim) return line.claim;
    line.claim = this.#gate.claim(hostnameOfLine(line), () => {
      this.schedule(line, this.#gate.clock());
      this.#nudge();
    });
    line.claim.assumeResponse(this.#assumedResponseAt);
    return line.claim;
  }

  /** Forgets the lines whose queues have run empty. */
  tidy(): void {
    for (const line of this.#touched) {
      if (this.#frontier.has(line.queue) || line.open > 0) continue;
      line.claim?.drop();
      line.dueAt = Infinity;
      if (this.#lines.get(line.queue) === line) this.#lines.delete(line.queue);
    }
    this.#touched.clear();
  }

  touch(line: Line): void {
    this.#touched.add(line);
  }

  /** A crawl that makes no requests no longer binds others to its pace. */
  withdraw(): void {
    for (const line of this.#lines.values()) {
      line.claim?.drop();
      Object.assign(line, { claim: undefined, dueAt: Infinity });
      if (!this.#frontier.has(line.queue)) this.#lines.delete(line.queue);
    }
    this.#heap = newHeap();
  }

  #lineOf(queue: string, answered: boolean): Line {
    let line = this.#lines.get(queue);
    if (line) return line;
    line = {
      queue,
      origin: originOfQueue(queue),
      dueAt: Infinity,
      claim: undefined,
      open: 0,
      answered,
      sitemapsOffered: false,
    };
    this.#lines.set(queue, line);
    return line;
  }
}

function newHeap(): TinyQueue<{ at: number; line: Line }> {
  return new TinyQueue<{ at: number; line: Line }>([], (a, b) => a.at - b.at);
}
