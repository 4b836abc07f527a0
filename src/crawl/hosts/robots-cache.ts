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
  readonly weight: number;
}

/** Characters of robots.txt kept parsed in memory. The rest is read from the store again. */
const MOST_WEIGHT = 8 * 2 ** 20;
const ENTRY_WEIGHT = 256;
const NO_RULES = parseRobots('');

/** Each origin's robots.txt, kept for a day and over restarts. */
export class RobotsCache {
  readonly #draft: Draft;
  readonly #keys: CrawlKeys;
  readonly #cached = new Map<string, Cached>();
  #weight = 0;

  constructor(draft: Draft, keys: CrawlKeys) {
    this.#draft = draft;
    this.#keys = keys;
  }

  /** Call this before asking about these origins. They stay in memory until the next call. */
  async load(origins: readonly string[]): Promise<void> {
    for (const [origin, { weight }] of this.#cached) {
      if (this.#weight <= MOST_WEIGHT) break;
      this.#cached.delete(origin);
      this.#weight -= weight;
    }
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

  #remember(origin: string, record: RobotsRecord | undefined): void {
    const weight = ENTRY_WEIGHT + (record?.text.length ?? 0);
    this.#weight += weight - (this.#cached.get(origin)?.weight ?? 0);
    this.#cached.delete(origin);
    this.#cached.set(origin, {
      rules: record && (record.text === '' ? NO_RULES : parseRobots(record.text)),
      fetchedAt: record?.fetchedAt ?? -Infinity,
      weight,
    });
  }
}

export function judgeByRobots(rules: RobotsRules, pathAndQuery: string): Skip | undefined {
  const { allowed, rule, line } = rules.decide(pathAndQuery);
  return allowed ? undefined : { verdict: 'robots', reason: `robots.txt line ${line}: ${rule}` };
}
