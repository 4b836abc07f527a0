import { runAlone } from '../bundle/describe.js';
import type { Daemon } from '../daemon/daemon.js';
import { contextOf } from '../model/definition.js';
import { LinkReader } from '../model/links.js';

/** Gives each URL to the first step whose `match` fits it. Only a worker can tell which that is. */
export async function urlsByStep(
  daemon: Daemon,
  crawl: string,
  urls: readonly string[],
): Promise<Map<string | undefined, string[]>> {
  const definition = daemon.definition(crawl);
  const stepOf = new Map<string, string>();
  if (definition.outline.steps.length > 1) {
    const context = JSON.stringify(contextOf(definition, daemon.defaults));
    const job = { kind: 'start', context, urls, routed: true, offset: 0, round: 0 } as const;
    const outcome = await runAlone(daemon.run, (attempt) => ({ ...job, attempt }));
    for (const { url, options } of outcome.kind === 'start' ? new LinkReader(outcome.links) : [])
      stepOf.set(url, options.step);
  }
  const groups = new Map<string | undefined, string[]>();
  for (const url of urls) {
    const step = stepOf.get(url);
    if (!groups.get(step)?.push(url)) groups.set(step, [url]);
  }
  return groups;
}
