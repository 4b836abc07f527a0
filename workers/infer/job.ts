// Inference as a worker's job, so that a page can hold up no more than a thread.
import { decodeResponse } from '../../src/archive/record.js';
import type { InferJob } from '../../src/model/job.js';
import { LIMITS } from '../../src/model/limits.js';
import type { OutcomeBody } from '../../src/model/outcome.js';
import { Content } from '../page/content.js';
import { HTML_TYPES } from '../page/media-type.js';
import { nextPageOf } from '../page/next-page.js';
import { parseHtml } from '../page/tree/parse-html.js';
import { watched } from '../thread.js';
import { inferSpider, type SeenPage } from './spider.js';

/** The page, or why it is none to infer from. */
export function seenPageOf({
  url,
  headers,
  body,
}: {
  url: string;
  headers: Record<string, string>;
  body: Buffer;
}): SeenPage | string {
  const content = new Content(body, headers, url);
  if (content.kind !== 'html' && content.type !== HTML_TYPES[1])
    return `it is ${content.kind === 'xml' ? 'XML' : content.type}, not a web page`;
  const document = parseHtml(content.text);
  const { value: most } = LIMITS.inferredNodes;
  if (document.nodes.length > most) return `it has more than ${most} nodes (limit inferredNodes)`;
  const next = nextPageOf({ url, linkHeader: headers.link, content, document: () => document, json: () => null });
  return { document, url, baseUrl: content.baseUrl, headers, next };
}

export function runInferJob({ attempt, pages }: InferJob): Promise<OutcomeBody> {
  return watched(attempt, LIMITS.inferenceTime.value, (): OutcomeBody => {
    const seen = new Map(
      pages.map((page) => [page.url, 'error' in page ? page.error : seenPageOf(decodeResponse(page.archived))]),
    );
    const [first] = seen.values();
    return {
      kind: 'inferred',
      inference: typeof first === 'string' ? { kind: 'unreadable', error: first } : inferSpider(first!, seen),
    };
  });
}
