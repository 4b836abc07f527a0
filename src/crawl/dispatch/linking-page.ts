// A saved file's item names a page that links it. Which of several is read first is chance, so the item keeps the one
// that it has for as long as that page links the file.
import { digest, requestId } from '../../model/identity.js';
import type { JsonObject } from '../../model/json.js';
import type { LedgerEntry } from '../../model/records.js';
import type { CrawlRequest } from '../../model/request.js';
import { withoutSessionId } from '../../model/session-id.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import type { Candidate, Check, Decision } from './check.js';

const FILE_KEY = 'download ';

const targetOf = ({ url, options }: CrawlRequest): string => withoutSessionId(url, options.session);

/** Left out where the request is not known to save a file. */
function fileKeyOf({ request, prior }: Candidate): string | undefined {
  const key = prior?.content?.items[0]?.key;
  if (key?.startsWith(FILE_KEY)) return key;
  return request.options.role === 'download' ? FILE_KEY + targetOf(request) : undefined;
}

export function linkingPageCheck(draft: Draft, keys: CrawlKeys, config: () => CrawlConfig): Check {
  const idsOf = (url: string): string[] =>
    config().definition.outline.steps.map(({ name }) => requestId(url, { step: name }));

  /** By its links as they were last read, which begin with their ids. It may download the file, or follow a link to it. */
  async function stillLinks(pageUrl: string, file: CrawlRequest): Promise<boolean> {
    const [alias] = await draft.getMany([keys.aliases.key(digest(pageUrl))]);
    const pageIds = [...idsOf(pageUrl), ...(alias ? [alias.toString()] : [])];
    const stored = await draft.getMany(pageIds.map((id) => keys.links.key(id)));
    const url = targetOf(file);
    const fileIds = [file.id, requestId(url, { step: '', role: 'download' }), ...idsOf(url)];
    return stored.some(
      (links) => links && fileIds.some((id) => (links as Buffer).includes(Buffer.from(id, 'base64url'))),
    );
  }

  async function keepPage({ request, prior }: Candidate, key: string): Promise<Decision | undefined> {
    const { options } = request;
    const entry = await draft.getJson<LedgerEntry>(keys.ledger.key(digest(key)));
    // The spider's pipeline may have renamed the field.
    const page = entry && ((JSON.parse(entry.json) as JsonObject).page ?? prior?.options.data?.page);
    if (typeof page !== 'string' || page === options.data!.page) return undefined;
    if (!(await stillLinks(page, request))) return undefined;
    return { kind: 'requeue', request: { ...request, options: { ...options, data: { ...options.data, page } } } };
  }

  return (candidate) => {
    const { request, prior } = candidate;
    // A first round, which has no `prior` at all, has nothing to keep.
    if (prior === undefined || request.hop || typeof request.options.data?.page !== 'string') return undefined;
    const key = fileKeyOf(candidate);
    return key === undefined ? undefined : keepPage(candidate, key);
  };
}
