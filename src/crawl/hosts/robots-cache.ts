import { ageOf } from '../../model/clock.js';
import { LIMITS } from '../../model/limits.js';
import type { RobotsRecord } from '../../model/records.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseRobots, type RobotsRules } from '../../politeness/robots.js';
import type { Skip } from '../../politeness/scope.js';

interface Cached {
  /** Left out when the store has none. */
  readonly rules?: RobotsRules;
  readonly fetchedAt: number;
  /** Its origin's place in `#origins`. */
  place: number;
}

const ENTRY_BYTES = 512;
const NO_RULES = parseRobots('');

const bytesOf = ({ rules }: Cached): number => ENTRY_BYTES + (rules?.bytes ?? 0);

/**
 * Each origin's robots.txt, kept for a day and over restarts.
 *
 * A full cache drops entries at random. Hosts come round in turn, so the oldest entry is the next to be needed, and to
 * drop that would turn all hits into misses as soon as there is one host too many.
 */
export class RobotsCache {
  readonly #draft: Draft;
  readonly #keys: CrawlKeys;
  readonly #cached = new Map<string, Cached>();
  /** The keys of `#cached`, to choose from. */
  readonly #origins: string[] = [];
  #bytes = 0;

  constructor(draft: Draft, keys: CrawlKeys) {
    this.#draft = draft;
    this.#keys = keys;
  }

  /** Call this before asking about these origins. They stay in memory until the next call, or until they are dropped. */
  async load(origins: readonly string[]): Promise<void> {
    while (this.#bytes > LIMITS.robotsCache.value)
      this.drop(this.#origins[Math.floor(Math.random() * this.#origins.length)]!);
    const missing = origins.filter((origin) => !this.#cached.has(origin));
    if (missing.length === 0) return;
    const records = await this.#draft.getManyJson<RobotsRecord>(missing.map((origin) => this.#keys.robots.key(origin)));
    missing.forEach((origin, i) => this.#remember(origin, records[i]));
  }

  /** The rules, however old. */
  rules(origin: string): RobotsRules | undefined {
    return this.#cached.get(origin)?.rules;
  }

  isCurrent(origin: string, now: number): boolean {
    return ageOf(this.#cached.get(origin)?.fetchedAt ?? -Infinity, now) < LIMITS.robotsAge.value;
  }

  save(origin: string, text: string, now: number): void {
    const record: RobotsRecord = { fetchedAt: now, text };
    this.#draft.putJson(this.#keys.robots.key(origin), record);
    this.#remember(origin, record);
  }

  /** From memory only. */
  drop(origin: string): void {
    const cached = this.#cached.get(origin);
    if (!cached) return;
    const last = this.#origins.at(-1)!;
    this.#origins[cached.place] = last;
    this.#cached.get(last)!.place = cached.place;
    this.#origins.pop();
    this.#cached.delete(origin);
    this.#bytes -= bytesOf(cached);
  }

  #remember(origin: string, record: RobotsRecord | undefined): void {
    this.drop(origin);
    const rules = record && (record.text === '' ? NO_RULES : parseRobots(record.text));
    const cached = { rules, fetchedAt: record?.fetchedAt ?? -Infinity, place: this.#origins.push(origin) - 1 };
    this.#cached.set(origin, cached);
    this.#bytes += bytesOf(cached);
  }
}

export function judgeByRobots(rules: RobotsRules, pathAndQuery: string): Skip | undefined {
  const { allowed, rule, line } = rules.decide(pathAndQuery);
  return allowed ? undefined : { verdict: 'robots', reason: `robots.txt line ${line}: ${rule}` };
}
