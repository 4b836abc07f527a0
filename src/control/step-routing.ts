import type { Daemon } from '../daemon/daemon.js';
import type { Subject } from '../inspect/subject.js';
import { contextOf } from '../model/definition.js';
import { requestId } from '../model/identity.js';
import { routeByMatch } from '../trial/routing.js';
import { subjectOf } from './handler.js';

/** The step that has read each URL that the crawl knows. */
async function* knownSteps(subject: Subject, urls: readonly string[]): AsyncGenerator<[url: string, step: string]> {
  const { store, keys, definition } = subject;
  // The first step comes last, so that it wins where several have read a URL.
  for (const { name: step } of definition.outline.steps.toReversed()) {
    const records = await store.getMany(urls.map((url) => keys.pages.key(requestId(url, { step }))));
    for (const [at, record] of records.entries()) if (record) yield [urls[at]!, step];
  }
}

/** Gives each URL to the step that read it before, else the first whose `match` fits. */
export async function urlsByStep(
  daemon: Daemon,
  crawl: string,
  urls: readonly string[],
): Promise<Map<string | undefined, string[]>> {
  const definition = daemon.definition(crawl);
  const stepOf = new Map<string, string>();
  if (definition.outline.steps.length > 1) {
    const context = JSON.stringify(contextOf(definition, daemon.defaults));
    for (const [url, step] of (await routeByMatch(context, urls, daemon.run)).steps) stepOf.set(url, step);
    for await (const [url, step] of knownSteps(subjectOf(daemon, crawl), urls)) stepOf.set(url, step);
  }
  const groups = new Map<string | undefined, string[]>();
  for (const url of urls) {
    const step = stepOf.get(url);
    if (!groups.get(step)?.push(url)) groups.set(step, [url]);
  }
  return groups;
}
