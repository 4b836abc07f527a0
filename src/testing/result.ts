// What a crawl would make of a step's output, as plain data to assert on.
import type { CrawlConfig } from '../crawl/config.js';
import { isSameJson, type KeyedItem, withKeys } from '../crawl/pipeline/item-keys.js';
import type { JsonObject } from '../model/json.js';
import { LinkReader } from '../model/links.js';
import type { Outcome, StepOutput } from '../model/outcome.js';
import type { CrawlRequest } from '../model/request.js';
import { unmatchedRules } from '../trial/result.js';
import type { StepResult } from './types.js';

/** As the ledger does, it lets the first item of each key through. */
function itemsOf(output: StepOutput, request: CrawlRequest, { secrets }: CrawlConfig) {
  const byKey = new Map<string, KeyedItem>();
  const conflicts = new Set<string>();
  for (const item of withKeys(output.items, request, request.url, secrets)) {
    const first = byKey.get(item.key);
    if (!first) byKey.set(item.key, item);
    else if (!isSameJson(first.json, item.json))
      conflicts.add(`different items have the key ${JSON.stringify(item.key)}, and only the first is kept`);
  }
  return { kept: [...byKey.values()], conflicts };
}

function linksOf(output: StepOutput, { depth }: CrawlRequest, { scope }: CrawlConfig) {
  const links: Pick<StepResult, 'requests' | 'downloads' | 'skipped'> = { requests: [], downloads: [], skipped: [] };
  for (const { url, anchor, options } of new LinkReader(output.links)) {
    const skip = scope.judge(url, options, options.role === 'next' ? depth : depth + 1, anchor);
    const { integers, acts, session, ...given } = options;
    const { step, role, data, ...ofDownload } = given;
    if (skip) links.skipped.push({ url, reason: skip.reason });
    else if (role === 'download') links.downloads.push({ url, ...ofDownload });
    else links.requests.push({ url, ...given });
  }
  return links;
}

export function resultOf(
  { output, logs = [] }: Extract<Outcome, { kind: 'page' }>,
  request: CrawlRequest,
  config: CrawlConfig,
  warnings: readonly string[],
): StepResult {
  const { kept, conflicts } = itemsOf(output, request, config);
  return {
    items: kept.map(({ json }) => JSON.parse(json) as JsonObject),
    keys: kept.map(({ key }) => key),
    kinds: kept.map(({ kind }) => kind),
    ...linksOf(output, request, config),
    reports: [...(output.reports ?? [])],
    warnings: [...warnings, ...(output.notes ?? []), ...conflicts],
    unmatched: unmatchedRules(output),
    logs: [...logs],
  };
}
