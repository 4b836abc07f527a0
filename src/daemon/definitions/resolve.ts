// Turns what a user asks for into a checked definition. It touches no crawl, so a refusal spoils nothing.
import path from 'node:path';
import { describeSpider } from '../../bundle/describe.js';
import { contextOf, type CrawlDefinition } from '../../model/definition.js';
import { UsageError } from '../../model/errors.js';
import type { Job } from '../../model/job.js';
import type { Outcome } from '../../model/outcome.js';
import type { Bundle, SpiderOutline } from '../../model/outline.js';
import { resolveSettings, type WrittenSettings } from '../../model/settings.js';
import { resolveFeed, resolveSink, sinkName } from '../../sinks/spec.js';
import { checkName, defaultName, type StartFacts } from './naming.js';
import type { Amendment, CrawlOrder } from './crawl-spec.js';
import { checkNoCode, checkNoFiles, checkNoProcessSettings, checkUnprivilegedSettings } from './permission.js';
import { parseSchedule } from '../scheduling/schedule.js';
import type { Shelf } from './bundle-store.js';
import { sampleHosts, withStartList, type ReadList } from './start-list.js';

export interface Desk {
  readonly shelf: Shelf;
  readonly run: (job: Job) => Promise<Outcome>;
  readonly stateFolder: string;
  readonly defaults: WrittenSettings;
}

/** The draft's bundle and start list are stored while this runs, and stay if it has stored the definition. */
export type UseDraft<Result> = (definition: CrawlDefinition) => Promise<Result>;

const PATH_SETTINGS = ['downloads', 'caFile', 'cookieFile'];

function outputsOf(written: readonly string[], changes: string | undefined, folder: string): Outputs {
  const sinks = written.map((sink) => resolveSink(sink, folder));
  const feed = changes === undefined ? undefined : resolveFeed(changes, folder);
  const twice = sinks.find((sink, index) => sinks.indexOf(sink) !== index || sink === feed);
  if (twice !== undefined) throw new UsageError(`${sinkName(twice)} is named twice. Each output needs its own place.`);
  return { sinks, changes: feed };
}
type Outputs = Pick<CrawlDefinition, 'sinks' | 'changes'>;

async function checkTiming({ schedule, timezone }: Pick<CrawlDefinition, 'schedule' | 'timezone'>): Promise<void> {
  if (schedule !== undefined) await parseSchedule(schedule, timezone);
  else if (timezone !== undefined) throw new UsageError('A time zone belongs to a schedule, and there is none.');
}

function checkGivenSettings(settings: WrittenSettings, trusted: boolean): void {
  resolveSettings(settings);
  checkNoProcessSettings(settings, 'A crawl');
  if (!trusted) checkUnprivilegedSettings(settings);
}

function startOf(bundle: Bundle, { firstStartUrls }: SpiderOutline): StartFacts {
  if (bundle.format === 'builtin') throw new UsageError('There is nowhere to start. Give a URL, or --urls FILE.');
  return { firstUrls: firstStartUrls, hosts: sampleHosts(firstStartUrls) };
}

/** Loads the spider and reads the start URLs, if any are given. */
function withSpider<Result>(
  desk: Desk,
  { bundle, startUrls, params = {}, secrets = [], trusted }: Omit<CrawlOrder, 'folder'>,
  use: (outline: SpiderOutline, read?: ReadList) => Promise<Result>,
): Promise<Result> {
  if (!trusted) checkNoCode(bundle);
  return desk.shelf.withBundle(bundle, async () => {
    const described = await describeSpider(bundle, params, desk.run);
    const outline = { ...described, secrets: [...new Set([...described.secrets, ...secrets])] };
    checkNoProcessSettings(outline.settings, bundle.file);
    if (!trusted) checkUnprivilegedSettings(outline.settings);
    if (!startUrls) return use(outline);
    return withStartList(startUrls, desk.stateFolder, (read) => desk.shelf.withList(read, () => use(outline, read)));
  });
}

const referenceTo = ({ hash, behaviour, file }: Bundle): CrawlDefinition['bundle'] => ({ hash, behaviour, file });

function checked(definition: CrawlDefinition, desk: Desk): CrawlDefinition {
  contextOf(definition, desk.defaults);
  return definition;
}

export async function draftOrder<Result>(desk: Desk, order: CrawlOrder, use: UseDraft<Result>): Promise<Result> {
  const { bundle, params = {}, settings = {}, folder, trusted, owner, schedule, timezone, declared } = order;
  if (order.name !== undefined) checkName(order.name);
  checkGivenSettings(settings, trusted);
  const outputs = outputsOf(order.sinks ?? [], order.changes, folder);
  if (!trusted) checkNoFiles(outputs);
  await checkTiming(order);

  return withSpider(desk, order, (outline, read) => {
    const start = read?.facts ?? startOf(bundle, outline);
    const name = order.name ?? defaultName(bundle, outline.name, start);
    const spider = { bundle: referenceTo(bundle), outline, startList: read?.list, startHosts: start.hosts, params };
    const rest = { settings, ...outputs, folder, trusted, owner, schedule, timezone, declared };
    return use(checked({ name, ...spider, ...rest }, desk));
  });
}

function merged<Value>(
  old: Readonly<Record<string, Value>>,
  given: Readonly<Record<string, Value | null>> = {},
): Record<string, Value> {
  const entries = Object.entries({ ...old, ...given });
  return Object.fromEntries(
    entries.filter((entry): entry is [string, Value] => entry[1] !== null || !Object.hasOwn(given, entry[0])),
  );
}

const replaced = <Value>(old: Value | undefined, given: Value | null | undefined): Value | undefined =>
  given === null ? undefined : (given ?? old);

/** The crawl keeps its folder, so paths that are given from another are made absolute. */
function anchored(settings: WrittenSettings, folder: string): WrittenSettings {
  return Object.fromEntries(
    Object.entries(settings).map(([name, value]) => {
      const isPath = PATH_SETTINGS.includes(name) && typeof value === 'string' && value !== 'none';
      return [name, isPath ? path.resolve(folder, value) : value];
    }),
  );
}

export async function draftAmendment<Result>(
  desk: Desk,
  old: CrawlDefinition,
  change: Amendment,
  use: UseDraft<Result>,
): Promise<Result> {
  const { trusted, folder = old.folder, startUrls } = change;
  checkGivenSettings(merged({}, change.settings), trusted);
  if (!trusted) checkNoFiles(outputsOf(change.sinks ?? [], change.changes ?? undefined, folder));
  const schedule = replaced(old.schedule, change.schedule);
  const tuned: CrawlDefinition = {
    ...old,
    ...outputsOf(change.sinks ?? old.sinks, replaced(old.changes, change.changes), folder),
    params: merged(old.params, change.params),
    settings: merged(old.settings, anchored(change.settings ?? {}, folder)),
    schedule,
    timezone: replaced(schedule === undefined ? undefined : old.timezone, change.timezone),
    declared: replaced(old.declared, change.declared),
  };
  await checkTiming(tuned);

  const spiderChanges = Boolean(change.bundle ?? startUrls) || Object.keys(change.params ?? {}).length > 0;
  const aimsAnew = spiderChanges || change.settings?.hosts !== undefined;
  // Whoever points a crawl at other hosts must not inherit what an admin allowed for the old ones.
  if (aimsAnew && !trusted) checkUnprivilegedSettings({ ...old.outline.settings, ...tuned.settings });
  const aimed = { ...tuned, trusted: aimsAnew ? trusted && (old.trusted || Boolean(change.bundle)) : old.trusted };
  if (!spiderChanges) return use(checked(aimed, desk));

  const bundle = change.bundle ?? (await desk.shelf.reinstall(old));
  const spider = {
    bundle,
    startUrls,
    params: aimed.params,
    secrets: [...old.outline.secrets, ...(change.secrets ?? [])],
    trusted,
  };
  return withSpider(desk, spider, (outline, read) => {
    const startList = read?.list ?? old.startList;
    const startHosts = read?.facts.hosts ?? (startList ? old.startHosts : startOf(bundle, outline).hosts);
    return use(checked({ ...aimed, bundle: referenceTo(bundle), outline, startList, startHosts }, desk));
  });
}
