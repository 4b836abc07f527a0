// From a crawl's definition to its sinks: each with its name, id, cursor and filter. None is opened here.
import type { Store } from '../model/backend.js';
import type { CrawlDefinition } from '../model/definition.js';
import { digest } from '../model/identity.js';
import { checkKinds } from '../model/kinds.js';
import type { Progress } from '../model/progress.js';
import { secretsOf } from '../model/secrets.js';
import type { CrawlKeys } from '../store/keys.js';
import { getJson } from '../store/reading.js';
import type { Claims } from './claims.js';
import { createSink, type Output } from './create.js';
import { CurrentItems } from './current-items.js';
import { Cursor } from './cursor.js';
import { KindFilter } from './kind-filter.js';
import { MissedRounds } from './missed-rounds.js';
import { parsePagesUrl } from './pages/address.js';
import { CurrentPages } from './pages/current-pages.js';
import type { Sink, SinkContext } from './sink.js';
import { kindOf, kindsOf, sinkName, withoutKinds } from './spec.js';

/** What is the same for all the sinks of a crawl. */
type SharedContext = Omit<SinkContext, 'name' | 'kinds' | 'items' | 'cursor' | 'missed'>;

interface Crawl extends Pick<SinkContext, 'settings' | 'span' | 'log'> {
  readonly store: Store;
  readonly definition: CrawlDefinition;
}

interface FilteredSink extends Pick<SinkContext, 'name' | 'kinds'> {
  /** Its cursor is stored under this. */
  readonly id: string;
  readonly sink: Sink;
  readonly filter: KindFilter;
  readonly missed?: MissedRounds;
}

export function outputsOf({ sinks, pages, changes }: CrawlDefinition): Output[] {
  const outputs = sinks.map((spec): Output => ({ spec, kind: kindOf(spec) }));
  if (pages !== undefined) outputs.push({ spec: pages, kind: 'pages' });
  return changes === undefined ? outputs : [...outputs, { spec: changes, kind: 'changes' }];
}

export async function sharedContext(
  { store, definition, settings, span, log }: Crawl,
  keys: CrawlKeys,
): Promise<SharedContext> {
  const { name: crawl, params, outline, trusted } = definition;
  const secrets = secretsOf(params, outline.secrets, settings);
  const progress = (): Promise<Progress | undefined> => getJson<Progress>(store, keys.progress);
  const { round = 0, open: roundOpen = false } = (await progress()) ?? {};
  const pages = new CurrentPages(store, keys);
  return { crawl, trusted, params, settings, outline, secrets, span, round, roundOpen, pages, progress, log };
}

export async function filteredSink(
  { spec, kind }: Output,
  { store, keys, shared }: { store: Store; keys: CrawlKeys; shared: SharedContext },
  claims: Claims,
): Promise<FilteredSink> {
  const name = kind === 'pages' ? parsePagesUrl(spec).name : sinkName(spec);
  const kinds = kindsOf(spec);
  checkKinds(kinds, shared.outline, name);
  // A round's file is begun anew under another filter, as a new sink's is.
  const isRoundFile = kind === 'jsonl' || kind === 'csv';
  const id = digest(`${kind} ${name}${kinds && isRoundFile ? ` ${kinds.join()}` : ''}`);
  const items = new CurrentItems(store, keys, kinds);
  const missed = await MissedRounds.load({ store, keys, id });
  const context = { ...shared, name, kinds, items, missed, cursor: new Cursor(store, keys, id) };

  // A snapshot reads no outbox, and `items` has the filter.
  const filtered = kind === 'snapshot' ? { ...context, kinds: undefined } : context;
  const keepsItems = kind === 'sql' || kind === 'module';
  const filter = await KindFilter.load(filtered, new Cursor(store, keys, `${id}.kinds`), keepsItems);
  const sink = filter.around(await createSink({ spec: withoutKinds(spec), kind }, context, claims));
  // The other sinks are written whole, and the page store finds its own gaps.
  return { id, name, kinds, sink, filter, missed: keepsItems || kind === 'changes' ? missed : undefined };
}
