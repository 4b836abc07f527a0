// The changes of one round, of one item, and the removals of one page. src/crawl/history/history.ts writes them.
import { History, type LogChunk } from '../crawl/history/history.js';
import { readProgress } from '../crawl/progress.js';
import { digest } from '../model/identity.js';
import type { Kinds } from '../model/kinds.js';
import type { OutboxSpan, StoredChunk } from '../model/outbox.js';
import type { RoundRecord } from '../model/progress.js';
import type { HistoryState, LedgerEntry, StoredChange } from '../model/records.js';
import { Problem } from '../protocol/problem.js';
import { type Change, changeBetween, changeOf } from '../sinks/changes.js';
import { CurrentItems } from '../sinks/current-items.js';
import { fromSortable } from '../store/keys.js';
import { getJson, parseStored, scanJson, scanPages } from '../store/reading.js';
import { SCAN_STRIDE, type Subject } from './subject.js';

/** A chunk holds all the items of one commit. */
const CHUNKS_A_READ = 8;
/** An item may be large. */
const CHANGES_A_READ = 32;

/** The last round that removed rows of a page. */
export interface Removal {
  readonly round: number;
  readonly evidence: string;
  readonly rows: number;
}

const asChange = ({ key, round, json, before }: StoredChange): Change => changeBetween(key, round, before, json);

async function stateOf({ store, keys, definition }: Subject): Promise<HistoryState> {
  return History.read(store, keys, await readProgress(store, definition.name));
}

/** A change, and its item's kind where that was stored. */
type KindAndChange = readonly [kind: string | undefined, change: Change];

/** An earlier version stored no kinds. The current item tells, and a change of one that has gone is never left out. */
async function ofKinds({ store, keys }: Subject, kinds: Kinds, found: readonly KindAndChange[]): Promise<Change[]> {
  if (!kinds) return found.map(([, change]) => change);
  const unknown = found.flatMap(([kind, { key }]) => (kind === undefined ? key : []));
  const current = new Map(
    (await new CurrentItems(store, keys).getMany(unknown)).map((item) => [item?.key, item?.kind]),
  );
  return found.flatMap(([stored, change]) => {
    const kind = stored ?? current.get(change.key);
    return kind === undefined || kinds.includes(kind) ? change : [];
  });
}

/** The outbox holds the latest round whole. */
async function* latestChanges(
  subject: Subject,
  { first, end }: OutboxSpan,
  kinds: Kinds,
): AsyncGenerator<Change, void> {
  const { store, keys } = subject;
  const range = { gte: keys.outbox.key(first), lt: keys.outbox.key(end) };
  for await (const [, { round, events }] of scanJson<StoredChunk>(store, range, CHUNKS_A_READ)) {
    const found = events.flatMap((event): KindAndChange[] => {
      const change = changeOf(event, round);
      return change && event.type !== 'round' ? [[event.kind, change]] : [];
    });
    yield* await ofKinds(subject, kinds, found);
  }
}

async function* earlierChanges(subject: Subject, round: number, kinds: Kinds): AsyncGenerator<Change, void> {
  const { store, keys } = subject;
  async function checkKept(): Promise<void> {
    const { began, firstRound } = await stateOf(subject);
    const first = Math.max(began, firstRound);
    if (round >= first) return;
    const { round: latest } = await readProgress(store, subject.definition.name);
    const advice = `The earliest that can be read is round ${Math.min(first, latest)}; the setting keepChanges says how long rounds are kept.`;
    throw new Problem('missing', `The changes of round ${round} are no longer kept. ${advice}`);
  }

  await checkKept();
  const range = { gte: keys.changeLog.key(round, 0), lt: keys.changeLog.key(round + 1, 0) };
  for await (const [, { first, slots }] of scanJson<LogChunk>(store, range, SCAN_STRIDE)) {
    // The ledger is read first: an item that changes in between has its addition stored by then.
    const entries = await store.getMany(slots.map((slot) => keys.ledger.key(slot)));
    const changes = await store.getMany(slots.map((slot, i) => keys.itemChanges(slot).key(first + i)));
    const found: KindAndChange[] = [];
    for (const [i, stored] of changes.entries()) {
      const entry = stored ? undefined : entries[i] && parseStored<LedgerEntry>(entries[i]);
      const change = stored && parseStored<StoredChange>(stored);
      if (change) found.push([change.kind, asChange(change)]);
      else if (entry?.addition?.[1] === first + i)
        found.push([entry.kind, changeBetween(entry.key, round, undefined, entry.json)]);
    }
    yield* await ofKinds(subject, kinds, found);
  }
  // It may have been pruned meanwhile, and a part must not pass for the whole.
  await checkKept();
}

/** In the order of the feed. With no round, the latest one's. */
export async function* changesOfRound(
  subject: Subject,
  wanted: number | undefined,
  kinds?: Kinds,
): AsyncGenerator<Change> {
  const { round, outbox } = await readProgress(subject.store, subject.definition.name);
  if (wanted === undefined || (wanted === round && round > 0)) return yield* latestChanges(subject, outbox, kinds);
  if (wanted >= 1 && wanted < round) return yield* earlierChanges(subject, wanted, kinds);
  const known = round === 0 ? 'The crawl has had none yet.' : `The latest is round ${round}.`;
  throw new Problem('missing', `There is no round ${wanted}. ${known}`);
}

/** The first round that had not ended by then. */
async function roundAt({ store, keys }: Subject, time: number): Promise<number> {
  let next = 1;
  for await (const [, { round, endedAt }] of scanJson<RoundRecord>(store, keys.rounds.all, SCAN_STRIDE)) {
    if (endedAt >= time) return round;
    next = round + 1;
  }
  return next;
}

/** Oldest first. An item from before the state had a history counts as added in the round that last changed it. */
export async function* changesOfItem(subject: Subject, key: string): AsyncGenerator<Change> {
  const { store, keys } = subject;
  const slot = digest(key);
  const table = keys.itemChanges(slot);
  const { firstRound } = await stateOf(subject);
  const entry = await getJson<LedgerEntry>(store, keys.ledger.key(slot));
  let last = -1;
  for await (const [storeKey, change] of scanJson<StoredChange>(store, table.all, CHANGES_A_READ)) {
    last = fromSortable(table.rest(storeKey));
    if (change.beforeAt !== undefined)
      yield changeBetween(
        key,
        Math.min(await roundAt(subject, change.beforeAt), change.round),
        undefined,
        change.before,
      );
    yield asChange(change);
  }
  if (!entry) {
    if (last >= 0) return;
    const advice = '`crawlctl changes` shows keys. One that was removed is known for as long as keepChanges says.';
    throw new Problem('missing', `No item has the key ${JSON.stringify(key)}. ${advice}`);
  }
  const { addition, json, changedAt, round } = entry;
  if (addition && addition[0] >= firstRound && addition[1] > last)
    yield changeBetween(key, addition[0], undefined, json);
  else if (addition === undefined && last < 0)
    yield changeBetween(key, Math.min(await roundAt(subject, changedAt), round), undefined, json);
}

/** `pages` are the request ids and URL digests under which the page may be known. */
export async function lastRemoval({ store, keys }: Subject, pages: readonly string[]): Promise<Removal | undefined> {
  let last: Removal | undefined;
  for (const page of pages) {
    const table = keys.removals(page);
    let found: Removal | undefined;
    for await (const entries of scanPages(store, table.all, CHANGES_A_READ)) {
      const wanted = entries.map(([key, slot]) => keys.itemChanges(slot.toString()).key(fromSortable(table.rest(key))));
      for (const stored of await store.getMany(wanted)) {
        if (!stored) continue;
        const { round, evidence } = parseStored<Required<StoredChange>>(stored);
        found = { round, evidence, rows: found?.round === round ? found.rows + 1 : 1 };
      }
    }
    if (found && found.round > (last?.round ?? 0)) last = found;
  }
  return last;
}
