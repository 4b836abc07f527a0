// A spider that was fixed for a redesign is not right for the archive's pages from before it.
import type { JsonObject } from '../../model/json.js';
import { LinkReader } from '../../model/links.js';
import type { StepOutput } from '../../model/outcome.js';
import type { PageContent } from '../../model/records.js';
import { lacks } from '../alarm/yields.js';
import { done, type Rule } from '../outcomes/rule.js';
import type { Round } from '../state.js';

const NOTE = 'it was archived before the redesign, so it is left as it was';

/** It gives all that it gave before, and perhaps more fields. */
function onlyAdds({ items, links }: StepOutput, earlier: PageContent): boolean {
  if (items.length !== earlier.items.length || new LinkReader(links).count < earlier.linkCount) return false;
  return earlier.items.every(({ key, json }, i) => {
    const [before, now] = [JSON.parse(json) as JsonObject, JSON.parse(items[i]!.json) as JsonObject];
    const isKept = (field: string): boolean =>
      lacks(before, field) || JSON.stringify(before[field]) === JSON.stringify(now[field]);
    return key === items[i]!.key && Object.keys(before).every(isKept);
  });
}

export function replayRule(round: () => Pick<Round, 'replay'>, redesignAt: () => number): Rule {
  return ({ outcome, request, prior }) => {
    const content = prior?.content;
    if (!round().replay || !content || prior.failedPage || content.checkedAt >= redesignAt()) return undefined;
    const isSpoilt = outcome.kind === 'page' ? !onlyAdds(outcome.output, content) : outcome.kind !== 'lost';
    return isSpoilt ? done({ kind: 'unchanged', request, prior, content, confirmed: false, note: NOTE }) : undefined;
  };
}
