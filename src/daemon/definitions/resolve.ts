// Resolves a crawl spec or a patch into a checked definition. It touches no crawl, so a refusal changes nothing.
import path from 'node:path';
import { describeSpider, type RunJob } from '../../bundle/describe.js';
import { anchoredPath, contextOf, type CrawlDefinition } from '../../model/definition.js';
import { UsageError } from '../../model/errors.js';
import type { Bundle, SpiderOutline } from '../../model/outline.js';
import { resolveSettings, type WrittenSettings } from '../../model/settings.js';
import { isS3Url, parseS3Url } from '../../s3/address.js';
import { isMarkedSnapshot, markSnapshot, unmarked } from '../../sinks/snapshot/address.js';
import { checkAddresses } from '../../sinks/notify/address.js';
import { resolveFeed, resolveSink, sinkName, withoutKinds } from '../../sinks/spec.js';
import { parsePagesUrl } from '../../sinks/pages/address.js';
import { checkName, defaultName, type StartFacts } from './naming.js';
import type { CrawlPatch, CrawlSpec } from './crawl-spec.js';
import {
  checkNoCode,
  checkNoFiles,
  checkNoProcessSettings,
  checkOperatorSettings,
  checkUnprivilegedSettings,
  refuse,
} from './permission.js';
import { parseSchedule } from '../scheduling/schedule.js';
import type { BundleStore } from './bundle-store.js';
import { type CheckedList, sampleHosts } from './start-list.js';
import { withSecrets } from './unmask.js';

/** The definition's bundle and start list are stored while this runs, and stay if it has stored the definition. */
export type UseDefinition<Result> = (definition: CrawlDefinition) => Promise<Result>;

const PATH_SETTINGS = ['downloads', 'caFile', 'cookieFile'];

function outputsOf(written: readonly string[], changes: string | undefined, folder: string): Outputs {
  const sinks = written.map((sink) => resolveSink(sink, folder));
  const feed = changes === undefined ? undefined : resolveFeed(changes, folder);
  const places = (feed === undefined ? sinks : [...sinks, feed]).map(withoutKinds).map(unmarked);
  const twice = places.find((place, index) => places.indexOf(place) !== index);
  if (twice !== undefined) throw new UsageError(`${sinkName(twice)} is named twice. Each output needs its own place.`);
  return { sinks, changes: feed };
}
type Outputs = Pick<CrawlDefinition, 'sinks' | 'changes'>;

/** `-o` and `--snapshot` are stored in one list, and each replaces only its own. */
const sinksOf = (
  { sinks, snapshots }: Pick<CrawlPatch, 'sinks' | 'snapshots'>,
  old: readonly string[] = [],
): string[] => [
  ...(sinks ?? old.filter((sink) => !isMarkedSnapshot(sink))),
  ...(snapshots?.map(markSnapshot) ?? old.filter((sink) => isMarkedSnapshot(sink) && !sinks?.includes(sink))),
];

function checkedPageStore(spec: string | undefined, trusted: boolean): string | undefined {
  if (spec === undefined) return undefined;
  if (!trusted) refuse('name a page store');
  parsePagesUrl(spec);
  return spec;
}

async function checkTiming({ schedule, timezone }: Pick<CrawlDefinition, 'schedule' | 'timezone'>): Promise<void> {
  if (schedule !== undefined) await parseSchedule(schedule, timezone);
  else if (timezone !== undefined) throw new UsageError('A time zone belongs to a schedule, and there is none.');
}

function checkGivenSettings(settings: WrittenSettings, trusted: boolean, defaults: WrittenSettings): void {
  resolveSettings(settings);
  checkNoProcessSettings(settings, 'A crawl');
  if (!trusted) checkOperatorSettings(settings, defaults);
}

function startOf(bundle: Bundle, { firstStartUrls }: SpiderOutline): StartFacts {
  if (bundle.format === 'builtin') throw new UsageError('There is nowhere to start. Give a URL, or --urls FILE.');
  return { firstUrls: firstStartUrls, hosts: sampleHosts(firstStartUrls) };
}

const referenceTo = ({ hash, behaviour, file }: Bundle): CrawlDefinition['bundle'] => ({ hash, behaviour, file });

function merged<Value>(
  old: Readonly<Record<string, Value>>,
  given: Readonly<Record<string, Value | null>> = {},
): Record<string, Value> {
  const entries = Object.entries({ ...old, ...given });
  return Object.fromEntries(
    entries.filter((entry): entry is [string, Value] => entry[1] !== null || !Object.hasOwn(given, entry[0])),
  );
}

const unlessEmpty = (list?: readonly string[]): readonly string[] | undefined => (list?.length ? list : undefined);

const replaced = <Value>(old: Value | undefined, given: Value | null | undefined): Value | undefined =>
  given === null ? undefined : (given ?? old);

/** The crawl keeps its folder, so paths that are given from another are made absolute. */
function anchored(settings: WrittenSettings, folder: string): WrittenSettings {
  return Object.fromEntries(
    Object.entries(settings).map(([name, value]) => {
      const isPath = PATH_SETTINGS.includes(name) && typeof value === 'string' && value !== 'none';
      return [name, isPath ? anchoredPath(folder, value) : value];
    }),
  );
}

export class Resolver {
  constructor(
    private readonly bundles: Pick<BundleStore, 'withBundle' | 'withList' | 'reinstall'>,
    private readonly run: RunJob,
    /** Where a long start list waits until its hash is known. */
    private readonly spoolFolder: string,
    private readonly defaults: () => WrittenSettings,
  ) {}

  async resolveSpec<Result>(spec: CrawlSpec, use: UseDefinition<Result>): Promise<Result> {
    const { bundle, params = {}, settings = {}, folder, trusted, owner, schedule, timezone, declared } = spec;
    if (spec.name !== undefined) checkName(spec.name);
    checkGivenSettings(settings, trusted, this.defaults());
    const outputs = outputsOf(sinksOf(spec), spec.changes, folder);
    if (!trusted) checkNoFiles(outputs);
    const pages = checkedPageStore(spec.pages, trusted);
    await checkTiming(spec);

    return this.#withSpider(spec, (outline, listed) => {
      const start = listed?.facts ?? startOf(bundle, outline);
      const name = spec.name ?? defaultName(bundle, outline.name, start);
      const spider = {
        bundle: referenceTo(bundle),
        outline,
        startList: listed?.list,
        startHosts: start.hosts,
        params,
      };
      const rest = {
        settings,
        ...outputs,
        notify: unlessEmpty(spec.notify),
        pages,
        folder,
        trusted,
        owner,
        schedule,
        timezone,
        declared,
      };
      return use(this.#checked({ name, ...spider, ...rest }));
    });
  }

  async resolvePatch<Result>(old: CrawlDefinition, patch: CrawlPatch, use: UseDefinition<Result>): Promise<Result> {
    const { trusted, folder = old.folder, startUrls } = patch;
    const settings = withSecrets(patch.settings ?? {}, {
      ...this.defaults(),
      ...old.outline.settings,
      ...old.settings,
    });
    checkGivenSettings(merged({}, settings), trusted, this.defaults());
    if (!trusted) checkNoFiles(outputsOf(sinksOf(patch), patch.changes ?? undefined, folder));
    const schedule = replaced(old.schedule, patch.schedule);
    const patched: CrawlDefinition = {
      ...old,
      ...outputsOf(sinksOf(patch, old.sinks), replaced(old.changes, patch.changes), folder),
      notify: unlessEmpty(patch.notify ?? old.notify),
      pages: patch.pages === undefined ? old.pages : checkedPageStore(patch.pages ?? undefined, trusted),
      params: merged(old.params, patch.params),
      settings: merged(old.settings, anchored(settings, folder)),
      schedule,
      timezone: replaced(schedule === undefined ? undefined : old.timezone, patch.timezone),
      declared: replaced(old.declared, patch.declared),
    };
    await checkTiming(patched);

    const spiderChanges = Boolean(patch.bundle ?? startUrls) || Object.keys(patch.params ?? {}).length > 0;
    const retargets = spiderChanges || patch.settings?.hosts !== undefined;
    // Whoever points a crawl at other hosts must not inherit what an admin allowed for the old ones.
    if (retargets && !trusted) checkUnprivilegedSettings({ ...old.outline.settings, ...patched.settings });
    const retargeted = {
      ...patched,
      trusted: retargets ? trusted && (old.trusted || Boolean(patch.bundle)) : old.trusted,
    };
    if (!spiderChanges) return use(this.#checked(retargeted));

    const bundle = patch.bundle ?? (await this.bundles.reinstall(old));
    const spider = {
      bundle,
      startUrls,
      params: retargeted.params,
      secrets: [...old.outline.secrets, ...(patch.secrets ?? [])],
      trusted,
    };
    return this.#withSpider(spider, (outline, listed) => {
      const startList = listed?.list ?? old.startList;
      const startHosts = listed?.facts.hosts ?? (startList ? old.startHosts : startOf(bundle, outline).hosts);
      return use(this.#checked({ ...retargeted, bundle: referenceTo(bundle), outline, startList, startHosts }));
    });
  }

  /** Loads the spider and reads the start URLs, if any are given. */
  #withSpider<Result>(
    { bundle, startUrls, params = {}, secrets = [], trusted }: Omit<CrawlSpec, 'folder'>,
    use: (outline: SpiderOutline, listed?: CheckedList) => Promise<Result>,
  ): Promise<Result> {
    if (!trusted) checkNoCode(bundle);
    return this.bundles.withBundle(bundle, async () => {
      const described = await describeSpider(bundle, params, this.run);
      const outline = { ...described, secrets: [...new Set([...described.secrets, ...secrets])] };
      checkNoProcessSettings(outline.settings, bundle.file);
      if (!trusted) checkOperatorSettings(outline.settings, this.defaults());
      if (!startUrls) return use(outline);
      return this.bundles.withList(startUrls, this.spoolFolder, (listed) => use(outline, listed));
    });
  }

  #checked(definition: CrawlDefinition): CrawlDefinition {
    checkAddresses(definition.notify ?? [], definition.outline);
    const { downloads } = contextOf(definition, this.defaults()).settings;
    if (isS3Url(downloads)) parseS3Url(downloads);
    else if (!path.isAbsolute(downloads))
      throw new UsageError('The setting "downloads" takes a folder, or s3://BUCKET/PREFIX.');
    return definition;
  }
}
