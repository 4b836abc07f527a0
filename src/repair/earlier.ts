// What a crawl knew before its hold, and which of its pages are worth a look.
//
// The held round has overwritten the records of the pages that it read. So earlier values come from the ledger, and
// earlier links from the records of the pages that they led to.
import { SCAN_STRIDE, type Subject } from '../inspect/subject.js';
import type { JsonObject } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { LedgerEntry, PageRecord, StoredChange } from '../model/records.js';
import type { KnownLink, RepairEvidence } from '../model/repair.js';
import { isUnsafeMethod } from '../model/job.js';
import type { CrawlStatus } from '../model/status.js';
import { scanJson } from '../store/reading.js';

export interface KnownPage {
  readonly id: string;
  readonly record: PageRecord;
  readonly items: JsonObject[];
}

export interface Earlier extends Pick<RepairEvidence, 'items' | 'links'> {
  /** By step, the most telling first. There are spare ones, as some will have gone. */
  readonly pages: ReadonlyMap<string, readonly KnownPage[]>;
}

/** Of each step. Ids are hashes, so the first in the store are a random choice. */
const CANDIDATES = 300;
const SPARE_FACTOR = 2;
/** A long value is found by its own page, so other pages' items need not carry theirs. */
const LONGEST_SHARED_VALUE = 500;
const RARE_VALUES_A_FIELD = 4;

function listIn<Member>(lists: Map<string, Member[]>, name: string): Member[] {
  if (!lists.has(name)) lists.set(name, []);
  return lists.get(name)!;
}

function isWorthALook({ verdict, content, options }: PageRecord): boolean {
  const isPage = options.role === undefined || options.role === 'next';
  const hasText = /html|xml|json/.test(content?.type ?? '');
  return isPage && hasText && (verdict === 'fetched' || verdict === 'failed') && !isUnsafeMethod(options.method);
}

/** Start pages, the first pages of listings and the page that the hold names come first. */
function rankOf({ id, record: { parent, listing } }: KnownPage, { hold }: CrawlStatus): number {
  if (id === hold?.firstBad.id) return 0;
  return Math.min(listing?.page ?? (parent === undefined ? 1 : Infinity), 4);
}

async function readCandidates({ store, keys, definition }: Subject, status: CrawlStatus): Promise<KnownPage[]> {
  const steps = definition.outline.steps.map(({ name }) => name);
  const byRank = new Map<string, KnownPage[]>();
  for await (const [key, record] of scanJson<PageRecord>(store, keys.pages.all, SCAN_STRIDE)) {
    if (!isWorthALook(record) || !steps.includes(record.options.step)) continue;
    const page = { id: keys.pages.rest(key), record: { ...record, content: undefined }, items: [] };
    const ranked = listIn(byRank, `${rankOf(page, status)} ${record.options.step}`);
    if (ranked.length < CANDIDATES) ranked.push(page);
  }
  return [...byRank.keys()].sort().flatMap((rank) => byRank.get(rank)!);
}

/** What the held round has added or changed may be wrong already. */
async function itemBefore(
  { store, keys }: Subject,
  slot: string,
  entry: LedgerEntry,
  { round, startedAt }: CrawlStatus,
): Promise<JsonObject | undefined> {
  if (entry.changedAt < Date.parse(startedAt ?? '')) return JSON.parse(entry.json) as JsonObject;
  for await (const [, change] of scanJson<StoredChange>(store, keys.itemChanges(slot).all, SCAN_STRIDE))
    if (change.round === round)
      return change.before === undefined ? undefined : (JSON.parse(change.before) as JsonObject);
  return undefined;
}

const withoutLongValues = (item: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(item).filter(([, value]) => JSON.stringify(value).length <= LONGEST_SHARED_VALUE));

/** Puts first the pages that show a field in a way that the pages before them do not: filled, empty, or with a rare value. */
function mostVariedFirst(pages: readonly KnownPage[]): KnownPage[] {
  const shown = new Map<string, string[]>();
  const isTelling = ({ items: [item = {}] }: KnownPage): boolean =>
    Object.entries(item).filter(([field, value]) => {
      const [values, text] = [listIn(shown, field), JSON.stringify(value).slice(0, LONGEST_SHARED_VALUE)];
      const isNew = !values.includes(text) && (value === null || values.length < RARE_VALUES_A_FIELD);
      if (isNew) values.push(text);
      return isNew;
    }).length > 0;
  const telling = pages.filter(isTelling);
  // Twice, so that a rare value can be learnt from one page and checked on another.
  shown.clear();
  const again = pages.filter((page) => !telling.includes(page)).filter(isTelling);
  return [...new Set([...telling, ...again, ...pages])];
}

function chooseSample(candidates: readonly KnownPage[], status: CrawlStatus): Map<string, KnownPage[]> {
  const most = LIMITS.repairPages.value;
  const byStep = new Map<string, KnownPage[]>();
  for (const page of candidates) listIn(byStep, page.record.options.step).push(page);
  return new Map(
    [...byStep].map(([step, pages]) => {
      // Each rank gets its turn, or many start pages would leave no room for a second page of any listing.
      const first = [0, 1, 2, 3].flatMap((rank) => pages.filter((page) => rankOf(page, status) === rank).slice(0, 2));
      const rest = pages.filter((page) => !first.includes(page));
      const giving = mostVariedFirst(rest.filter(({ items }) => items.length > 0));
      return [step, [...new Set([...first, ...giving, ...rest])].slice(0, most * SPARE_FACTOR)];
    }),
  );
}

async function readLinks({ store, keys }: Subject, sample: readonly KnownPage[]): Promise<Map<string, KnownLink>> {
  const parents = new Set(sample.map(({ id }) => id));
  const counts = new Map<string, number>();
  const links = new Map<string, KnownLink>();
  for await (const [key, record] of scanJson<PageRecord>(store, keys.pages.all, SCAN_STRIDE)) {
    const { url, parent, round, options } = record;
    const { step, role, label, data } = options;
    const kind = `${parents.has(parent ?? '')} ${role} ${step}`;
    const count = counts.get(kind) ?? 0;
    if (count === LIMITS.repairValues.value) continue;
    counts.set(kind, count + 1);
    links.set(keys.pages.rest(key), { url, step, role, label, data, parent, round });
  }
  return links;
}

export async function readEarlier(subject: Subject, status: CrawlStatus): Promise<Earlier> {
  const { store, keys } = subject;
  async function forEachItem(
    isWanted: (page: string) => boolean,
    use: (page: string, item: JsonObject) => void,
  ): Promise<void> {
    for await (const [key, entry] of scanJson<LedgerEntry>(store, keys.ledger.all, SCAN_STRIDE)) {
      const item = isWanted(entry.page) && (await itemBefore(subject, keys.ledger.rest(key), entry, status));
      if (item) use(entry.page, item);
    }
  }

  const candidates = new Map((await readCandidates(subject, status)).map((page) => [page.id, page]));
  await forEachItem(
    (id) => candidates.get(id)?.items.length === 0,
    (id, item) => candidates.get(id)!.items.push(item),
  );
  const pages = chooseSample([...candidates.values()], status);
  const sample = new Map(
    [...pages.values()].flat().map((page) => [page.id, Object.assign(page, { items: [] as JsonObject[] })]),
  );
  const links = await readLinks(subject, [...sample.values()]);
  const items = new Map<string, JsonObject[]>();
  const giving = new Set<string>();
  await forEachItem(
    (id) => sample.has(id) || links.has(id),
    (id, item) => {
      giving.add(id);
      const [page, link, short] = [sample.get(id), links.get(id), withoutLongValues(item)];
      if (link?.data && !link.item) links.set(id, { ...link, item: short });
      if (link?.role === 'download') return;
      const list = page?.items ?? listIn(items, link!.step);
      if (list.length < LIMITS.repairValues.value) list.push(page ? item : short);
    },
  );
  // A broken selector may have led the held round to pages of other kinds. Those have no earlier item, and no links.
  const stepsWithItems = new Set([...links].flatMap(([id, { step, role }]) => (giving.has(id) && !role ? step : [])));
  for (const { parent } of links.values()) if (parent !== undefined) giving.add(parent);
  const earlierLinks = [...links].flatMap(([id, link]) =>
    link.round === status.round && !link.role && stepsWithItems.has(link.step) && !giving.has(id) ? [] : link,
  );
  return { pages, items: Object.fromEntries(items), links: earlierLinks };
}
