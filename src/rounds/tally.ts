// A round's counts, and the findings from which its summary is written.
import type { StepOutput } from '../model/outcome.js';
import type { PageRecord, Progress } from '../model/records.js';
import type { RoundFindings } from '../model/status.js';
import type { Skip } from '../politeness/scope.js';

const MOST_KINDS = 50;
const LONGEST_CAUSE = 200;
const OTHER = 'other causes';

/** What failures have in common: the message's first line, without the URLs in it. */
const causeOf = (error: string): string =>
  error
    .split('\n', 1)[0]!
    .replace(/https?:\/\/\S+/g, 'URL')
    .slice(0, LONGEST_CAUSE);

const own = <Value>(map: Record<string, Value>, key: string): Value | undefined =>
  Object.hasOwn(map, key) ? map[key] : undefined;

const bounded = (map: object, key: string): string =>
  Object.hasOwn(map, key) || Object.keys(map).length < MOST_KINDS ? key : OTHER;

function bump(map: Record<string, number | undefined>, key: string, by = 1): void {
  map[key] = (own(map, key) ?? 0) + by;
  if (map[key] === 0) delete map[key];
}

export function countFailure({ counts, findings }: Progress, url: string, error: string): void {
  counts.failed++;
  const cause = bounded(findings.failures, causeOf(error));
  const known = own(findings.failures, cause);
  findings.failures[cause] = { count: (known?.count ?? 0) + 1, url: known?.url ?? url };
}

export function countSkip({ counts, findings }: Progress, url: string, { verdict, rule, reason }: Skip): void {
  counts.skipped++;
  bump(findings.skipped, verdict);
  if (rule !== undefined) bump(findings.skipped, `trap: ${rule}`);
  findings.firstSkips[verdict] ??= { url: url.slice(0, LONGEST_CAUSE * 10), reason };
}

export function countStep(findings: RoundFindings, step: string): void {
  bump(findings.steps, step);
}

export function countOutput(findings: RoundFindings, { rules, notes }: Pick<StepOutput, 'rules' | 'notes'>): void {
  for (const rule in rules) findings.rules[rule] = rules[rule] === true || own(findings.rules, rule) === true;
  for (const note of notes ?? []) bump(findings.notes, bounded(findings.notes, note));
}

export function uncountFailure({ counts, findings }: Progress, error: string): void {
  counts.failed--;
  const cause = Object.hasOwn(findings.failures, causeOf(error)) ? causeOf(error) : OTHER;
  const known = own(findings.failures, cause);
  if (known && --known.count === 0) delete findings.failures[cause];
}

/** Takes a request that has ended in this round out of the counts, as it is queued again. */
export function uncount(progress: Progress, { verdict, reason, unchanged, rule, options }: PageRecord): void {
  const { counts, findings } = progress;
  if (verdict === 'fetched' || verdict === 'failed') bump(findings.steps, options.step, -1);
  if (verdict === 'fetched') counts[unchanged ? 'unchanged' : 'fetched']--;
  else if (verdict === 'gone') counts.gone--;
  else if (verdict === 'failed') uncountFailure(progress, reason);
  else {
    counts.skipped--;
    bump(findings.skipped, verdict, -1);
    if (rule !== undefined) bump(findings.skipped, `trap: ${rule}`, -1);
    if (findings.skipped[verdict] === undefined) delete findings.firstSkips[verdict];
  }
}
