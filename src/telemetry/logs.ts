// Every log line passes through here: it is masked, cut to size, kept for `crawlctl logs`, and written.
import type { JsonValue } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { Log } from '../model/observer.js';
import { mask } from '../model/secrets.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogEntry {
  /** Rises by one with each line of the process. */
  readonly seq: number;
  /** ISO 8601. */
  readonly time: string;
  readonly level: LogLevel;
  /** Left out for a line about the process. */
  readonly crawl?: string;
  readonly message: string;
  readonly fields: Readonly<Record<string, JsonValue>>;
}

export type LogWriter = (entry: LogEntry) => void;

const PROCESS = '';
const DEEPEST_FIELD = 4;

export class Logs {
  /** For lines about no crawl. */
  readonly process: Log = this.of(PROCESS);
  readonly #kept = new Map<string, LogEntry[]>();
  readonly #secrets = new Map<string, readonly string[]>();
  readonly #followers = new Set<LogWriter>();
  #seq = 0;

  constructor(
    private readonly write: LogWriter,
    private readonly least: LogLevel = 'info',
  ) {}

  of(crawl: string): Log {
    const at = (level: LogLevel) => (fields: object, message: string) => this.#add(crawl, level, fields, message);
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  }

  /** Masks these from now on, besides the crawl's earlier ones, which jobs under way may still mention. */
  hide(crawl: string, secrets: readonly string[]): void {
    const all = new Set([...(this.#secrets.get(crawl) ?? []), ...secrets]);
    this.#secrets.set(
      crawl,
      [...all].sort((a, b) => b.length - a.length),
    );
  }

  /** Masks one crawl's secrets, or every crawl's. */
  mask(text: string, crawl = PROCESS): string {
    return mask(text, crawl === PROCESS ? [...this.#secrets.values()].flat() : this.#secrets.get(crawl));
  }

  /** The kept lines of one crawl, or of all and the process, oldest first. */
  recent(crawl?: string): LogEntry[] {
    const last = (entries: LogEntry[]): LogEntry[] => entries.slice(-LIMITS.keptLogLines.value);
    if (crawl !== undefined) return last(this.#kept.get(crawl) ?? []);
    return [...this.#kept.values()].flatMap(last).sort((a, b) => a.seq - b.seq);
  }

  /** Gives `follower` each new line, of every crawl, until the returned function is called. */
  follow(follower: LogWriter): () => void {
    this.#followers.add(follower);
    return () => void this.#followers.delete(follower);
  }

  forget(crawl: string): void {
    this.#kept.delete(crawl);
    this.#secrets.delete(crawl);
  }

  #add(crawl: string, level: LogLevel, fields: object, message: string): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(this.least)) return;
    const entry: LogEntry = {
      seq: ++this.#seq,
      time: new Date().toISOString(),
      level,
      ...(crawl === PROCESS ? {} : { crawl }),
      message: this.#cleanText(message, crawl),
      fields: this.#clean(fields, crawl, 0) as LogEntry['fields'],
    };
    const kept = this.#kept.get(crawl) ?? [];
    this.#kept.set(crawl, kept);
    // Dropping a batch now and then is cheaper than shifting for each line.
    if (kept.push(entry) > LIMITS.keptLogLines.value * 1.1) kept.splice(0, kept.length - LIMITS.keptLogLines.value);
    this.write(entry);
    for (const follower of this.#followers) follower(entry);
  }

  #cleanText(text: string, crawl: string): string {
    const masked = this.mask(text, crawl);
    if (masked.length <= LIMITS.logText.value) return masked;
    // Copied, as a slice would keep the whole text alive.
    return `${Buffer.from(masked.slice(0, LIMITS.logText.value)).toString()}…`;
  }

  #clean(value: unknown, crawl: string, depth: number): JsonValue {
    if (typeof value === 'string') return this.#cleanText(value, crawl);
    if (typeof value === 'number' || typeof value === 'boolean') return value;
    if (value instanceof Error) return this.#cleanText(value.message, crawl);
    if (typeof value !== 'object' || value === null || depth > DEEPEST_FIELD) return null;
    if (Array.isArray(value)) return value.map((member) => this.#clean(member, crawl, depth + 1));
    const fields = Object.entries(value).filter(([, member]) => member !== undefined);
    return Object.fromEntries(fields.map(([name, member]) => [name, this.#clean(member, crawl, depth + 1)]));
  }
}
