// Tables that follow the crawl's pages and links. The outbox names the URLs that have changed, and the sink makes the
// tables agree with the state about those. That can be done twice, so its cursor lies in the state.
//
// The tables have a cursor too, which moves with a batch's first write. Where the two differ, the tables may hold
// anything: after a kill, --fresh, or a restore of either side. Then all rows are compared at a round's end.
import { randomUUID } from 'node:crypto';
import { OperationError, UsageError } from '../../model/errors.js';
import type { Batch, Sink, SinkContext } from '../sink.js';
import type { Owner } from '../sql/database.js';
import { Session } from '../sql/session.js';
import { type PagesAddress, parsePagesUrl } from './address.js';
import { type CurrentPages, isOwnDigest } from './current-pages.js';
import type { PageChanges, PageTables } from './tables.js';

const URLS_AT_ONCE = 250;

interface Position {
  readonly next: number;
  /** As in the tables' cursor. It is new each time the crawl is loaded, which shuts an earlier leader out. */
  readonly lineage: string;
  readonly html: boolean;
  /** All rows are to be compared. */
  readonly outOfStep: boolean;
}

/** The state's pages are written first. Then the tables' other pages are deleted. */
interface Comparison {
  readonly phase: 'writing' | 'deleting';
  readonly last?: string;
}

class CursorMoved extends Error {}

class PageSink implements Sink {
  readonly #address: PagesAddress;
  readonly #context: SinkContext;
  readonly #pages: CurrentPages;
  readonly #session: Session<PageTables>;
  #position?: Position;
  /** The tables' cursor as it was last seen. Set once they are this crawl's. */
  #owner?: Owner;
  #comparison: Comparison = { phase: 'writing' };
  /** This round has seen too little of the site to delete the pages that the state doesn't know. */
  #sparedIn?: number;
  #round: number;

  constructor(address: PagesAddress, create: () => PageTables, context: SinkContext) {
    this.#address = address;
    this.#context = context;
    this.#pages = context.pages;
    this.#round = context.round;
    this.#session = new Session(context, {
      create,
      passwords: address.passwords,
      hasWorked: () => this.#owner !== undefined,
    });
  }

  get outOfStep(): boolean {
    return this.#position?.outOfStep === true && this.#sparedIn !== this.#round;
  }

  get warnings(): string[] {
    if (this.#sparedIn === undefined) return [];
    return [
      "It has pages that this crawl's state doesn't know. They go after a round that reads the site with no more failures than failTolerance.",
    ];
  }

  async check(): Promise<void> {
    await this.#session.connecting(async (tables) => {
      if (!(await this.#inspect(tables)).exists) await tables.checkCreate();
    });
    await this.close();
  }

  async open(): Promise<number> {
    const { crawl, name, span, cursor } = this.#context;
    const { html } = this.#address;
    this.#session.close();
    const { found } = await this.#session.connecting((tables) => this.#inspect(tables));
    if (this.#owner && found && found.lineage !== this.#owner.lineage)
      throw new OperationError(`Another crawl named "${crawl}" has taken over ${name}. Give each its own table.`);

    const saved = this.#position ?? (await cursor.load<Position>());
    const next = saved?.next ?? 0;
    const agrees = found
      ? found.lineage === saved?.lineage && found.next === next && html === saved.html
      : (await this.#pages.urlsAfter(undefined, 1)).length === 0;
    if (!agrees) this.#comparison = { phase: 'writing' };
    const lineage = this.#owner?.lineage ?? `${span.lineage} ${randomUUID()}`;
    // Only the leader can save, so no other process gets to claim the tables.
    await this.#save({ next, lineage, html, outOfStep: !agrees || saved?.outOfStep === true });
    const owner = { crawl, lineage, next };
    await this.#session.using((tables) =>
      tables.settingUp(async () => {
        await this.#inspect(tables);
        await tables.setOwner(owner);
        await tables.prepare();
      }),
    );
    this.#owner = owner;
    return next;
  }

  write({ round, from, to, pages = [] }: Batch): Promise<number> {
    return this.#whileOurs(async ({ next }) => {
      this.#round = round;
      // The crawl has had rounds without this store.
      if (from !== next) await this.#save({ outOfStep: true });
      const urls = [...new Set(pages)];
      do await this.#agreeOn(urls.splice(0, URLS_AT_ONCE), to);
      while (urls.length > 0);
      await this.#save({ next: to });
    });
  }

  reconcile(round: number): Promise<number> {
    return this.#whileOurs(async ({ next }) => {
      const { phase, last } = this.#comparison;
      if (phase === 'writing') {
        const urls = await this.#pages.urlsAfter(last, URLS_AT_ONCE);
        await this.#agreeOn(urls, next);
        this.#comparison = urls.length > 0 ? { phase, last: urls.at(-1) } : { phase: 'deleting' };
        return;
      }
      const urls = await this.#session.using((tables) => tables.urlsAfter(last, URLS_AT_ONCE));
      const rows = await this.#pages.rows(urls);
      const removed = await this.#writtenHere(urls.filter((_, i) => !rows[i]));
      const spares = removed.length > 0 && !(await this.#sawSite());
      if (removed.length > 0 && !spares) await this.#apply({ written: [], removed }, next);
      if (urls.length === 0) await this.#save({ outOfStep: false });
      this.#sparedIn = spares ? (this.#round = round) : undefined;
      this.#comparison = spares || urls.length === 0 ? { phase: 'writing' } : { phase, last: urls.at(-1) };
    });
  }

  close(): Promise<void> {
    this.#session.close();
    return Promise.resolve();
  }

  /** Gives the chunk that is wanted next. */
  async #whileOurs(work: (position: Position) => Promise<void>): Promise<number> {
    if (!this.#session.isOpen) return this.open();
    try {
      await work(this.#position!);
    } catch (error) {
      if (!(error instanceof CursorMoved)) throw error;
      return this.open();
    }
    return this.#position!.next;
  }

  /** Leaves out the rows that a user inserted. In HBase, a row that is half written has an empty digest. */
  async #writtenHere(urls: readonly string[]): Promise<string[]> {
    if (urls.length === 0) return [];
    const stored = await this.#session.using((tables) => tables.digests(urls));
    const isHbase = this.#address.dialect === 'hbase';
    return [...stored].flatMap(([url, digest]) => (isOwnDigest(digest) || (isHbase && digest === '') ? url : []));
  }

  /** Whether the round that is ending has met enough of the site to say that other pages are not on it. */
  async #sawSite(): Promise<boolean> {
    const { progress, settings } = this.#context;
    const { counts, incomplete, replay } = (await progress())!;
    const read = counts.fetched + counts.unchanged;
    const fewFailed = counts.failed <= settings.failTolerance * (read + counts.gone + counts.failed);
    return !incomplete && !replay && read > 0 && fewFailed;
  }

  async #agreeOn(urls: readonly string[], to: number): Promise<void> {
    const stored = urls.length > 0 ? await this.#session.using((tables) => tables.digests(urls)) : new Map();
    for await (const changes of this.#pages.changes(urls, stored, this.#address.html)) await this.#apply(changes, to);
  }

  async #apply(changes: PageChanges, to: number): Promise<void> {
    const owner = this.#owner!;
    if (!(await this.#session.using((tables) => tables.apply(changes, owner, to)))) throw new CursorMoved();
    this.#owner = { ...owner, next: to };
  }

  /** Throws if the tables are there and can't become this crawl's. */
  async #inspect(tables: PageTables): Promise<{ exists: boolean; found?: Owner }> {
    const { name, crawl } = this.#context;
    const states = await tables.inspect();
    const wrong = states.find(({ problem }) => problem);
    if (wrong)
      throw new UsageError(
        `The table ${wrong.name} of the page store has another shape: ${wrong.problem}. Name a new table, and crawld makes it.`,
      );
    const { exists } = states[0]!;
    const [missing, filled] = [states.find((state) => !state.exists), states.find((state) => state.hasRows)];
    if (missing && filled)
      throw new UsageError(
        `The page store has rows in ${filled.name}, but no table ${missing.name}. Drop ${filled.name} too, and crawld makes and fills them again.`,
      );

    // The cursor of tables that were dropped counts for nothing.
    const found = exists && (await tables.hasCursorTable()) ? await tables.owner() : undefined;
    if (found && found.crawl !== crawl)
      throw new UsageError(`${name} belongs to the crawl "${found.crawl}". Name another table, or drop those.`);
    if (filled && !found)
      throw new UsageError(`The table ${filled.name} has rows, and belongs to no crawl. Name another, or drop it.`);
    return { exists, found };
  }

  async #save(changes: Partial<Position>): Promise<void> {
    const position = { ...this.#position!, ...changes };
    await this.#context.cursor.save(position);
    this.#position = position;
  }
}

async function driverOf(address: PagesAddress, connectTimeout: number): Promise<() => PageTables> {
  if (address.dialect === 'hbase') {
    const { HbasePages } = await import('./hbase.js');
    return () => new HbasePages(address, connectTimeout);
  }
  const Driver =
    address.dialect === 'postgres'
      ? (await import('./postgres.js')).PostgresPages
      : (await import('./mysql.js')).MysqlPages;
  return () => new Driver(address, connectTimeout);
}

export async function pageSink(spec: string, context: SinkContext): Promise<Sink> {
  const address = parsePagesUrl(spec, { ownLogins: context.trusted });
  return new PageSink(address, await driverOf(address, context.settings.connectTimeout), context);
}
