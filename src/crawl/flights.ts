import { randomBytes } from 'node:crypto';
import type { Job } from '../model/job.js';
import type { Share } from '../politeness/capacity.js';
import type { Flight } from './flight.js';

/** The jobs that are out. Each holds one place of the crawl's share from its launch until its outcome. */
export class Flights {
  readonly share: Share;
  readonly #out = new Map<string, Flight>();
  /** Attempts of an earlier process, or of another coordinator, never match. */
  readonly #prefix = `${randomBytes(6).toString('base64url')}.`;
  #launched = 0;
  #jobs: Job[] = [];
  /** Those that have taken a request from the frontier. */
  requests = 0;

  constructor(share: Share) {
    this.share = share;
  }

  get size(): number {
    return this.#out.size;
  }

  get unsent(): number {
    return this.#jobs.length;
  }

  nextAttempt(): string {
    return this.#prefix + String(this.#launched++);
  }

  launch(job: Job, flight: Flight): void {
    this.#out.set(job.attempt, flight);
    this.#jobs.push(job);
    this.share.take();
    if (flight.kind === 'page' || flight.kind === 'hook') this.requests++;
  }

  /** `undefined` for an outcome that comes late or twice. */
  land(attempt: string): Flight | undefined {
    const flight = this.#out.get(attempt);
    if (!flight) return undefined;
    this.#out.delete(attempt);
    this.share.give();
    if (flight.kind === 'page' || flight.kind === 'hook') this.requests--;
    return flight;
  }

  /** The jobs launched since the last call, for the commit. */
  takeJobs(): Job[] {
    const jobs = this.#jobs;
    this.#jobs = [];
    return jobs;
  }
}
