// The sampled pages, opened for searching, and what a spider's step makes of them.
import { decodeResponse } from '../../../src/archive/record.js';
import type { PageJob } from '../../../src/model/job.js';
import type { JsonObject } from '../../../src/model/json.js';
import { type Link, LinkReader } from '../../../src/model/links.js';
import type { SampledPage } from '../../../src/model/repair.js';
import { Content } from '../../page/content.js';
import { openSelection } from '../../page/selection.js';
import type { DocumentNode } from '../../page/tree/document.js';
import { Effects } from '../../step/effects.js';
import { runPageJob } from '../../step/page-job.js';
import { LivePage } from '../../step/page.js';
import type { Runtime } from '../../step/runtime.js';

export interface OpenPage {
  readonly sampled: SampledPage;
  readonly live: LivePage;
  readonly document: DocumentNode;
  readonly isJson: boolean;
}

export interface Run {
  readonly page: OpenPage;
  readonly items: readonly JsonObject[];
  readonly links: readonly Link[];
  /** Whether each rule of a spider without code matched. */
  readonly rules: Readonly<Record<string, boolean>>;
  readonly error?: string;
}

function jobFor({ id, url, requestUrl, options, depth, archived }: SampledPage, attempt: string): PageJob {
  const route = { allowPrivate: false, sendCredentials: false };
  return { kind: 'page', attempt, context: '', id, url, requestUrl, options, depth, archived, route };
}

export function openPage(sampled: SampledPage, runtime: Runtime): OpenPage {
  const response = decodeResponse(sampled.archived);
  const content = new Content(response.body, response.headers, response.url);
  const live = new LivePage(jobFor(sampled, ''), response, content, new Effects(runtime));
  return { sampled, live, document: openSelection(live.xpath('/')).document, isJson: content.type.includes('json') };
}

/** With no network, as a replay does. */
export async function runStep(page: OpenPage, runtime: Runtime, attempt: string): Promise<Run> {
  const outcome = await runPageJob(jobFor(page.sampled, attempt), runtime);
  if (outcome.kind !== 'page')
    return { page, items: [], links: [], rules: {}, error: outcome.kind === 'error' ? outcome.message : outcome.kind };
  const { items, links, rules = {} } = outcome.output;
  return {
    page,
    items: items.map(({ json }) => JSON.parse(json) as JsonObject),
    links: [...new LinkReader(links)],
    rules,
  };
}
