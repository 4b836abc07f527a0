// In a replay every request is answered from the archive, and none from the network.
import type { ArchivedResponse, PageRecord } from '../model/records.js';
import type { CrawlRequest } from '../model/request.js';
import type { Skip } from '../politeness/scope.js';
import type { Visit } from '../rounds/freshness.js';
import { responseSlot } from '../rounds/pages.js';
import type { Workspace } from '../rounds/workspace.js';

export const NOT_ARCHIVED: Skip = { verdict: 'scope', reason: 'a replay reads the archive only, and it is not there' };

export const reuseOf = (prior: PageRecord | null | undefined): Visit | undefined =>
  prior?.content && { way: 'reuse', content: prior.content };

/** `undefined` if nothing is known of the page. One that wasn't archived gives what it gave before. */
export async function decideReplay(
  { draft, keys, archive }: Workspace,
  request: CrawlRequest,
  prior: PageRecord | null | undefined,
): Promise<Visit | undefined> {
  if (prior?.verdict === 'gone') return undefined;
  const content = prior?.content;
  const own = prior?.failedPage ?? (content?.archived && { url: content.url, ref: content.archived });
  // A renamed step asks for the same response under another id.
  const response =
    own ?? (await draft.getJson<ArchivedResponse>(keys.responses.key(responseSlot(request.url, request.options))));
  if (response && archive.has(response.ref)) return { way: 'rerun', url: response.url, archived: response.ref };
  return reuseOf(prior);
}
