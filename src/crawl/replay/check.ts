// In a replay every request is answered from the archive, and none from the network.
import type { Archive } from '../../archive/archive.js';
import type { ArchivedResponse } from '../../model/records.js';
import type { Skip } from '../../politeness/scope.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import { type Candidate, type Check, type Decision, end } from '../dispatch/check.js';
import { rerun, reuse } from '../dispatch/freshness.js';
import { responseSlot } from '../pipeline/records.js';
import type { Round } from '../state.js';

const NOT_ARCHIVED: Skip = { verdict: 'scope', reason: 'a replay reads the archive only, and it is not there' };

export function replayCheck(
  draft: Draft,
  keys: CrawlKeys,
  round: () => Pick<Round, 'replay'>,
  archive: Pick<Archive, 'has' | 'read'>,
): Check {
  /** A page that wasn't archived gives what it gave before. */
  async function fromArchive(candidate: Candidate): Promise<Decision | undefined> {
    const { request, prior } = candidate;
    const content = prior?.content;
    const own = prior?.failedPage ?? (content?.archived && { url: content.url, ref: content.archived });
    // A renamed step asks for the same response under another id.
    const response =
      own ?? (await draft.getJson<ArchivedResponse>(keys.responses.key(responseSlot(request.url, request.options))));
    const copy = response && archive.has(response.ref) ? await rerun(response, archive) : undefined;
    return copy ?? (content && reuse(candidate, content));
  }

  async function decide(candidate: Candidate): Promise<Decision> {
    const { request, prior } = candidate;
    const decision = prior?.verdict === 'gone' ? undefined : await fromArchive(candidate);
    return decision ?? end({ kind: 'skipped', request, prior, skip: NOT_ARCHIVED, unvisited: true });
  }

  return (candidate) => (round().replay ? decide(candidate) : undefined);
}
