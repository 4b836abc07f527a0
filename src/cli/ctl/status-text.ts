import type { SnapshotStatus } from '../../model/status.js';
import { formatSize } from '../../model/units.js';
import type { Shape } from '../../protocol/routes.js';
import { counted, grouped, tallied } from '../../telemetry/counting.js';
import { escapeLine } from '../../telemetry/escaping.js';
import { receiverTrouble } from '../../telemetry/remarks.js';
import { factLines, tableLines, type Columns } from './table.js';
import { localTime } from './text.js';

type Status = Shape<'Status'>;

export const stateOf = ({ state, result }: Status): string => (state === 'idle' && result ? `idle, ${result}` : state);

const STATUS_COLUMNS: Columns<Status> = {
  CRAWL: ({ name }) => name,
  STATE: stateOf,
  ROUND: ({ round }) => round,
  FETCHED: ({ counts }) => counts.fetched,
  UNCHANGED: ({ counts }) => counts.unchanged,
  GONE: ({ counts }) => counts.gone,
  FAILED: ({ counts }) => counts.failed,
  QUEUED: ({ counts }) => counts.queued,
  OPEN: ({ counts }) => counts.inFlight,
  ITEMS: ({ counts }) => counts.items,
};

const snapshotText = (last: SnapshotStatus | null): string =>
  last
    ? `round ${last.round}, ${grouped(last.rows)} rows, ${formatSize(last.bytes)}, at ${localTime(last.at)}`
    : 'no snapshot yet';

const sinkText = ({ name, backlog, error, snapshot }: Status['sinks'][number]): string =>
  [name, backlog > 0 && `${formatSize(backlog)} behind`, snapshot !== undefined && snapshotText(snapshot), error]
    .filter(Boolean)
    .join(': ');

/** What a person should know of a crawl beyond its counts. */
export function warningsOf({ name, reason, hold, sinks, receivers = [] }: Status): string[] {
  const sinkWarnings = sinks.flatMap((sink) => [
    ...(sink.error === null ? [] : [`${sink.name} is ${sink.state}: ${sink.error}`]),
    ...(sink.warnings ?? []).map((warning) => `${sink.name}: ${warning}`),
  ]);
  const why = hold?.message ?? reason;
  return [...(why ? [why] : []), ...sinkWarnings, ...receivers.flatMap(receiverTrouble)].map((warning) =>
    escapeLine(`${name}: ${warning}`),
  );
}

export function statusTable(crawls: readonly Status[]): string[] {
  if (crawls.length === 0) return ['There is no crawl yet. Add one with `crawlctl add`.'];
  const scheduled = crawls.some(({ nextRunAt }) => nextRunAt !== null);
  const next: Columns<Status> = scheduled ? { 'NEXT ROUND': ({ nextRunAt }) => nextRunAt && localTime(nextRunAt) } : {};
  const warnings = crawls.flatMap(warningsOf);
  return [...tableLines({ ...STATUS_COLUMNS, ...next }, crawls), ...(warnings.length > 0 ? ['', ...warnings] : [])];
}

const tally = (counts: Readonly<Record<string, number | undefined>>): string | undefined =>
  tallied(counts).join(', ') || undefined;

/** Only an open crawl knows how its sinks are doing. Of any other, `outputs` gives their names. */
export function statusDetails(status: Status, outputs: Shape<'Definition'>['outputs'] = []): string[] {
  const { counts, findings, hold, schedule, nextRunAt } = status;
  const {
    fetched,
    unchanged,
    gone,
    failed,
    queued,
    inFlight: open,
    items,
    added,
    changed,
    removed,
    conflicts,
  } = counts;
  const time = (iso: string | null): string | null => iso && localTime(iso);
  return factLines({
    Crawl: status.name,
    State: stateOf(status),
    Reason: hold?.message ?? status.reason,
    'Last good page': hold?.lastGood?.url === hold?.firstBad.url ? undefined : hold?.lastGood?.url,
    'First bad page': hold?.firstBad.url,
    'It gave before': hold?.before,
    'It gives now': hold?.now,
    Round: status.round,
    Started: time(status.startedAt),
    Ended: time(status.endedAt),
    'Last success': time(status.lastSuccessAt),
    Schedule: schedule && (nextRunAt ? `${schedule}, next at ${localTime(nextRunAt)}` : schedule),
    Owner: status.owner,
    Pages: tally({ fetched, unchanged, gone, failed, queued, open }) ?? 'none',
    Skipped: tally(findings.skipped),
    Items:
      tally({ 'in this round': items, added, changed, removed, kept: status.kept, 'in conflict': conflicts }) ?? 'none',
    Failures: Object.entries(findings.failures).map(
      ([cause, { count, url }]) => `${grouped(count)} × ${cause}, first ${url}`,
    ),
    Sinks: [...status.sinks.map(sinkText), ...outputs.flatMap(({ type, name }) => (type === 'notify' ? [] : name))],
    Notifies: (status.receivers ?? []).map(({ name, sent, pending, givenUp, error }) =>
      [name, tally({ sent, pending, 'given up': givenUp }), error].filter(Boolean).join(': '),
    ),
  });
}

/** One line on where a crawl stands. */
export function statusLine(status: Status): string {
  const { name, round, counts, hold, reason } = status;
  const { fetched, unchanged, gone, failed, queued, items } = counts;
  const done = [tally({ fetched, unchanged, gone, failed, queued }), items > 0 && counted(items, 'item')].filter(
    Boolean,
  );
  const head = `${name}: ${stateOf(status)}, round ${round}${done.length > 0 ? ` (${done.join(', ')})` : ''}.`;
  return escapeLine(`${head} ${hold?.message ?? reason ?? ''}`.trimEnd());
}
