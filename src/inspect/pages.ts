// Page records: as a list, and as the tree in which each page hangs from the first that found it.
import { fitsUrl } from '../model/glob.js';
import { LinkReader } from '../model/links.js';
import type { PageRecord } from '../model/records.js';
import { isoOf, isWithin, parsePeriod } from '../protocol/moment.js';
import { Problem } from '../protocol/problem.js';
import type { Request, Shape } from '../protocol/routes.js';
import { getJson, parseStored, scanJson } from '../store/reading.js';
import { outlineOf } from './requests.js';
import { SCAN_STRIDE, type Subject } from './subject.js';

type Page = Shape<'Page'>;

export function pageOf(id: string, record: PageRecord): Page {
  const { verdict, reason, content, round } = record;
  // The content of an earlier round outlasts a failure, but does not describe it.
  const current = verdict === 'fetched' ? content : undefined;
  return {
    id,
    ...outlineOf(record),
    verdict,
    reason,
    finalUrl: current?.url ?? null,
    status: current?.status ?? null,
    type: current?.type ?? null,
    bytes: current?.bytes ?? null,
    items: content?.items.length ?? 0,
    links: content?.linkCount ?? 0,
    parent: record.parent ?? null,
    anchor: record.anchor ?? null,
    round,
    at: isoOf(record.at),
    archived: Boolean(content?.archived ?? record.failedPage),
  };
}

export async function recordWithId({ store, keys }: Subject, id: string): Promise<PageRecord> {
  const record = await getJson<PageRecord>(store, keys.pages.key(id));
  if (!record) throw new Problem('missing', `No page has the id "${id}".`);
  return record;
}

export async function* listPages({ store, keys }: Subject, filter: Request<'PageFilter'>): AsyncGenerator<Page> {
  const period = parsePeriod(filter);
  const agrees = (wanted: string | undefined, actual: string | undefined): boolean =>
    wanted === undefined || wanted === actual;
  for await (const [key, record] of scanJson<PageRecord>(store, keys.pages.all, SCAN_STRIDE)) {
    const { options, verdict, parent, url, at } = record;
    const ofKind =
      agrees(filter.step, options.step) && agrees(filter.label, options.label) && agrees(filter.verdict, verdict);
    if (ofKind && !(filter.roots && parent) && isWithin(period, at) && fitsUrl(filter.match, url)) {
      yield pageOf(keys.pages.rest(key), record);
    }
  }
}

export async function* listChildren(subject: Subject, id: string): AsyncGenerator<Page> {
  const { store, keys } = subject;
  await recordWithId(subject, id);
  const [packed] = await store.getMany([keys.links.key(id)]);
  if (!packed) return;
  const links = new LinkReader(packed);
  for (let first = 0; first < links.count; first += SCAN_STRIDE) {
    const ids = Array.from({ length: Math.min(SCAN_STRIDE, links.count - first) }, (_, at) => links.id(first + at));
    const records = await store.getMany(ids.map((child) => keys.pages.key(child)));
    for (const [at, stored] of records.entries()) {
      const record = stored && parseStored<PageRecord>(stored);
      if (record?.parent === id) yield pageOf(ids[at]!, record);
    }
  }
}
