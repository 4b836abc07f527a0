// Brings a daemon into line with the crawls that its config file declares.
import { builtinBundle, bundleFile } from '../../bundle/bundle.js';
import { UrlFile } from '../../bundle/url-file.js';
import { messageOf, UsageError } from '../../model/errors.js';
import { formatDuration } from '../../model/units.js';
import type { DeclaredCrawl } from './config.js';
import type { Daemon } from '../daemon.js';
import type { CrawlSpec } from '../definitions/crawl-spec.js';
import { exclusiveOutputs } from '../definitions/dry-run.js';

const RETRY_MS = 30_000;

async function specOf({
  location: _location,
  spider,
  start,
  urls,
  out,
  snapshot,
  ...rest
}: DeclaredCrawl): Promise<CrawlSpec> {
  const given = start?.length ? [start] : undefined;
  return {
    ...rest,
    bundle: spider === undefined ? builtinBundle('site') : await bundleFile(spider),
    startUrls: urls ? new UrlFile(start ?? [], urls) : given,
    sinks: out,
    snapshots: snapshot,
    trusted: true,
    declared: true,
  };
}

/** Loads each spider and list, and changes nothing. Throws a `UsageError` that names the crawl's line. */
export async function checkDeclared(
  daemon: Pick<Daemon, 'check' | 'logs'>,
  crawls: readonly DeclaredCrawl[],
): Promise<CrawlSpec[]> {
  const specs = [];
  const writers = new Map<string, string>();
  for (const crawl of crawls) {
    try {
      const spec = await specOf(crawl);
      for (const output of exclusiveOutputs(await daemon.check(spec))) {
        if (writers.has(output))
          throw new UsageError(`It has an output in common with "${writers.get(output)}". Each needs its own.`);
        writers.set(output, crawl.name);
      }
      specs.push(spec);
    } catch (error) {
      throw new UsageError(`${crawl.location}: crawls.${crawl.name}: ${daemon.logs.mask(messageOf(error))}`);
    }
  }
  return specs;
}

export class Reconciler {
  readonly #retries = new Map<string, NodeJS.Timeout>();
  #inForce: readonly CrawlSpec[] = [];

  constructor(private readonly daemon: Daemon) {}

  /**
   * Never rejects. A crawl that can't be opened, as when its database is down, is logged and tried again.
   * Gives a sentence about each of those.
   */
  async apply(specs: readonly CrawlSpec[]): Promise<string[]> {
    this.close();
    this.#inForce = specs;
    const { daemon } = this;
    const others = daemon.names().filter((name) => !specs.some((spec) => spec.name === name));
    const dropped = others.filter((name) => daemon.definition(name).declared);
    const [problems] = await Promise.all([
      Promise.all(specs.map((spec) => this.#declare(spec))),
      ...dropped.map((name) => this.#retire(name)),
      daemon.recover(others.filter((name) => !dropped.includes(name))),
    ]);
    return problems.flat();
  }

  close(): void {
    this.#inForce = [];
    this.#retries.forEach((timer) => clearTimeout(timer));
    this.#retries.clear();
  }

  async #declare(spec: CrawlSpec): Promise<string[]> {
    const { daemon } = this;
    const name = spec.name!;
    try {
      await daemon.define(spec);
      const { round, state } = await daemon.status(name);
      // With a schedule, the supervisor starts the first round too. `start` leaves a running round as it is.
      if (round === 0 && state === 'idle' && spec.schedule === undefined) await daemon.start(name);
      return [];
    } catch (error) {
      if (!this.#inForce.includes(spec)) return [];
      const retryIn = formatDuration(RETRY_MS);
      daemon.logs.of(name).error({ retryIn }, `What the config file says of it is not in force: ${messageOf(error)}`);
      this.#retries.set(
        name,
        setTimeout(() => void this.#declare(spec), RETRY_MS),
      );
      await daemon.recover([name]);
      return [`crawls.${name} is not in force, and is tried every ${retryIn}: ${daemon.logs.mask(messageOf(error))}`];
    }
  }

  /** Its state is kept, as only a person may have that forgotten. */
  async #retire(name: string): Promise<void> {
    const { daemon } = this;
    const log = daemon.logs.of(name);
    try {
      await daemon.update(name, { schedule: null, declared: null, trusted: true });
      const crawl = await daemon.crawl(name);
      if (crawl.status().state === 'running') await crawl.stop();
      log.warn({}, `It is no longer in the config file, so it runs no more. \`crawlctl remove ${name}\` forgets it.`);
    } catch (error) {
      log.error({}, `It is no longer in the config file, but could not be stopped: ${messageOf(error)}`);
    }
  }
}
