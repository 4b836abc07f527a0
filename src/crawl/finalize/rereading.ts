// The pages on which a removal rests are read a second time first. A 404 or an empty list may be a passing fault, and
// while a listing is paged, an entry can slide onto a page that has been read already.
import { requestId } from '../../model/identity.js';
import { isUnsafeMethod } from '../../model/job.js';
import { type LedgerEntry, type PageRecord, wasNotFound } from '../../model/records.js';
import type { CrawlKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import { triesOf } from '../outcomes/attempts.js';
import type { Admission } from '../pipeline/admission.js';
import { type PageRecords, requestOf } from '../pipeline/records.js';
import type { Evidence } from './retention.js';
import type { Task } from './task.js';

/** More are left for the next pass of the round's end. */
const MOST_PAGES = 100_000;

/** 410 says that it is for good, a POST may act twice, and a 404 may have been tried twice already. */
function mayAskAgain(record: PageRecord): boolean {
  const { verdict, reread, options } = record;
  if (reread || (isUnsafeMethod(options.method) && options.retries === undefined)) return false;
  return verdict === 'fetched' || (wasNotFound(record) && triesOf(record) === 1);
}

/** Where a pager is followed as plain links, the pages before and after are told by the last number in the URL. */
function neighbours({ url, options, parent }: PageRecord): string[] {
  const [, head, digits, tail] = /^(.{0,2000}\D)(\d{1,9})(\D*)$/.exec(url) ?? [];
  if (digits === undefined || !head!.includes('/', 'https://'.length)) return [];
  const beside = [-1, 1].map((by) => requestId(`${head}${Number(digits) + by}${tail}`, options));
  return parent === undefined ? beside : [parent, ...beside];
}

/** `refresh: auto` has left it alone, and a link that another page has lost may have moved to it. */
const isUnreadList = ({ spared, content }: PageRecord): boolean =>
  (spared === 'rate' || spared === 'date') && (content?.history?.leads === true || content?.items.length === 0);

export class Rereading {
  readonly #keys: CrawlKeys;
  readonly #records: PageRecords;
  readonly #admission: Pick<Admission, 'queue'>;
  readonly #pages = new Set<string>();
  readonly #listings = new Set<string>();
  #hasLostLink = false;
  #queued = false;

  constructor(keys: CrawlKeys, records: PageRecords, admission: Pick<Admission, 'queue'>) {
    this.#keys = keys;
    this.#records = records;
    this.#admission = admission;
  }

  /** It has queued pages, so the removals have to be worked out anew. */
  get queued(): boolean {
    return this.#queued;
  }

  reset(): void {
    this.#pages.clear();
    this.#listings.clear();
    this.#hasLostLink = this.#queued = false;
  }

  want({ id, record }: Evidence): void {
    // A page that was not asked for can't have changed: the spider has.
    if (!record?.attempts || !mayAskAgain(record) || this.#pages.has(id) || this.#pages.size >= MOST_PAGES) return;
    this.#pages.add(id);
    this.#hasLostLink ||= record.verdict === 'fetched' && record.content?.history !== undefined;
    if (record.listing) this.#listings.add(record.listing.id);
    else if (record.verdict === 'fetched') for (const other of neighbours(record)) this.#pages.add(other);
  }

  /** Wants the pages whose items are kept back for a lost field, which may be a passing fault too. */
  lostFields(isNeeded: () => boolean): Task {
    return {
      range: () => isNeeded() && this.#keys.withheld.all,
      handle: async (entries) => {
        const ids = [...new Set(entries.map(([, stored]) => parseStored<LedgerEntry>(stored).page))];
        for (const [i, record] of (await this.#records.getMany(ids)).entries())
          if (record?.content?.missing && record.attempts && this.#pages.size < MOST_PAGES) this.#pages.add(ids[i]!);
      },
    };
  }

  readonly task: Task = {
    range: () => this.#pages.size > 0 && this.#keys.pages.all,
    handle: (entries) => {
      for (const [key, stored] of entries) {
        const id = this.#keys.pages.rest(key);
        if (this.#listings.size === 0 && !this.#hasLostLink && !this.#pages.has(id)) continue;
        const record = parseStored<PageRecord>(stored);
        const isWanted =
          this.#pages.has(id) ||
          (this.#hasLostLink && isUnreadList(record)) ||
          (record.listing && this.#listings.has(record.listing.id));
        if (!isWanted || !this.#records.hasEnded(record) || !mayAskAgain(record)) continue;
        this.#records.reopen(id, record);
        this.#admission.queue({
          ...requestOf(id, record),
          reread: true,
          doneRan: record.verdict === 'fetched' || undefined,
        });
        this.#queued = true;
      }
    },
  };
}
