// The spiders that one user keeps, with their earlier versions. No crawl reads them from here.
import type { Store } from '../../model/backend.js';
import { OperationError, UsageError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { Mutex } from '../../model/mutex.js';
import { isoOf } from '../../protocol/moment.js';
import { Problem } from '../../protocol/problem.js';
import type { Shape } from '../../protocol/routes.js';
import { globalKeys, type Table } from '../../store/keys.js';
import { clearRange, getJson, parseStored, scanJson } from '../../store/reading.js';

type Version = Shape<'SpiderVersion'>;
type Kept = Shape<'KeptSpider'>;

const SPIDER_NAME = /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,99}$/u;

const withoutText = ({ text, ...version }: Kept): Version => version;

/** Each change reads the latest version before it writes. */
const changes = new Mutex();

export class SavedSpiders {
  readonly #latest: Table<[name: string]>;

  constructor(
    private readonly store: Store,
    private readonly user: string,
  ) {
    this.#latest = globalKeys.keptSpiders(user);
  }

  async list(): Promise<Version[]> {
    const entries = await this.store.range(this.#latest.all, LIMITS.keptSpiders.value);
    return entries.map(([, stored]) => parseStored<Version>(stored));
  }

  async read(name: string, version?: number): Promise<Kept> {
    const latest = await this.#latestOf(name);
    const kept = await getJson<Kept>(this.store, this.#versionsOf(name).key(version ?? latest.version));
    if (!kept) throw new Problem('missing', `"${name}" has no version ${version}. Its latest is ${latest.version}.`);
    return kept;
  }

  async *versions(name: string): AsyncGenerator<Version> {
    await this.#latestOf(name);
    for await (const [, kept] of scanJson<Kept>(this.store, this.#versionsOf(name).all, 10)) yield withoutText(kept);
  }

  /** Saving the same again makes no new version. */
  save(name: string, file: string, text: string): Promise<Version> {
    return changes.run(() => this.#save(name, file, text));
  }

  remove(name: string): Promise<void> {
    return changes.run(() => this.#remove(name));
  }

  async #save(name: string, file: string, text: string): Promise<Version> {
    if (!SPIDER_NAME.test(name)) {
      throw new UsageError(
        "A spider's name has up to 100 letters, digits, spaces and . _ -, and starts with a letter or digit.",
      );
    }
    const all = await this.list();
    const last = all.some((spider) => spider.name === name) ? await this.read(name) : undefined;
    if (last?.file === file && last.text === text) return withoutText(last);
    if (!last && all.length >= LIMITS.keptSpiders.value) {
      throw new OperationError(`You keep ${all.length} spiders (the limit keptSpiders). Remove one first.`);
    }
    const saved: Version = { name, file, version: (last?.version ?? 0) + 1, savedAt: isoOf(Date.now()) };
    const versions = this.#versionsOf(name);
    await this.store.batch([
      { key: this.#latest.key(name), value: JSON.stringify(saved) },
      { key: versions.key(saved.version), value: JSON.stringify({ ...saved, text }) },
      { key: versions.key(Math.max(0, saved.version - LIMITS.keptVersions.value)) },
    ]);
    return saved;
  }

  async #remove(name: string): Promise<void> {
    await this.#latestOf(name);
    await clearRange(this.store, this.#versionsOf(name).all);
    await this.store.batch([{ key: this.#latest.key(name) }]);
  }

  #versionsOf(name: string): Table<[version: number]> {
    return globalKeys.keptVersions(this.user, name);
  }

  async #latestOf(name: string): Promise<Version> {
    const latest = SPIDER_NAME.test(name) && (await getJson<Version>(this.store, this.#latest.key(name)));
    if (!latest) throw new Problem('missing', `You keep no spider "${name}".`);
    return latest;
  }
}
