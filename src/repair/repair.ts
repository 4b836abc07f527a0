// `crawlctl repair`: from what a held crawl knew and what its pages show now, to new selectors. It applies nothing.
import { runAlone } from '../bundle/describe.js';
import { describeOutcome } from '../crawl/outcomes/attempts.js';
import { OperationError } from '../model/errors.js';
import type { Bundle } from '../model/outline.js';
import type { Repair, RuleReport } from '../model/repair.js';
import { mask } from '../model/secrets.js';
import type { CrawlStatus } from '../model/status.js';
import type { Shape } from '../protocol/routes.js';
import { readEarlier } from './earlier.js';
import { type Fetching, fetchSample, withConfig } from './sample.js';

interface Asked extends Fetching {
  readonly status: CrawlStatus;
  readonly bundle: Bundle;
}

const LOOK_AGAIN = 'When the site is back, "crawld run" or "crawlctl start" looks again and goes on by itself.';

function checkRepairable({ status: { name, state, findings }, bundle }: Asked): void {
  if (bundle.format === 'builtin')
    throw new OperationError(`"${name}" runs ${bundle.file}, which has no selectors to repair.`);
  // A required field fails its pages, so the alarm never sees them.
  const lacksRequired =
    state === 'idle' && Object.keys(findings.failures).some((cause) => cause.includes('field is required'));
  if (state === 'held' || lacksRequired) return;
  throw new OperationError(
    `"${name}" is ${state}, not held, so there is nothing to repair. The alarm holds a crawl when its selectors stop working.`,
  );
}

const namesOf = (rules: readonly RuleReport[]): string => rules.map(({ step, rule }) => `${step}.${rule}`).join(', ');

function conclude({ rules, standIn }: Repair, { hold }: CrawlStatus): Pick<Shape<'Repair'>, 'result' | 'message'> {
  const [repaired = [], broken = [], changed = []] = (['repaired', 'broken', 'changed'] as const).map((wanted) =>
    rules.filter(({ status }) => status === wanted),
  );
  const reformatted = rules.filter(({ status, agreement }) => status !== 'broken' && agreement.reformatted > 0);
  const say = (...sentences: (string | false)[]): string => sentences.filter(Boolean).join(' ');
  const stillBroken = broken.length > 0 && `Still broken: ${namesOf(broken)}.`;
  const otherValues = changed.length > 0 && `Still matching, but with other values than before: ${namesOf(changed)}.`;
  if (standIn !== null)
    return {
      result: 'none',
      message: say(`The site shows none of its earlier values: ${standIn}.`, 'No selector can fix that.', LOOK_AGAIN),
    };
  if (repaired.length > 0) {
    const message = say(
      `Repaired: ${namesOf(repaired)}.`,
      stillBroken,
      stillBroken && 'Fix or remove those by hand, or the crawl will be held again.',
      otherValues,
      reformatted.length > 0 &&
        `The site writes some values of ${namesOf(reformatted)} in a new way, which the feed will show as changes.`,
    );
    return { result: stillBroken ? 'partial' : 'repaired', message };
  }
  if (stillBroken || otherValues)
    return { result: 'none', message: say('No selector was found.', stillBroken, otherValues) };
  const advice =
    hold?.kind === 'shrink'
      ? 'The crawl is held for what it would remove. If that has really gone, "crawlctl accept" goes on.'
      : 'The site may have had a passing fault. "crawld run" or "crawlctl start" looks again and goes on by itself.';
  return {
    result: 'none',
    message: say('The spider still works on the pages that were read, so there is nothing to repair.', advice),
  };
}

/** A response is kept with its secrets masked, so what is looked for in it must be too. */
const masked = <Value>(value: Value, secrets: readonly string[]): Value =>
  secrets.length === 0
    ? value
    : (JSON.parse(JSON.stringify(value), (name, part: unknown) =>
        typeof part === 'string' && !['step', 'parent', 'id'].includes(name) ? mask(part, secrets) : part,
      ) as Value);

export async function repairSpider(asked: Asked): Promise<Shape<'Repair'>> {
  checkRepairable(asked);
  const { subject, status, bundle, run } = asked;
  const earlier = await readEarlier(subject, status);
  if (earlier.pages.size === 0)
    throw new OperationError(
      `"${status.name}" knows no page that can be fetched again. A POST is never sent for a repair.`,
    );

  return withConfig(asked, status.round, async (config) => {
    const sample = await fetchSample(earlier.pages, config, asked);
    if (sample.pages.length === 0) {
      const { url, error } = sample.problems[0]!;
      throw new OperationError(
        `No sampled page could be read, so the selectors are not to blame. For example, ${url}: ${error}. ${LOOK_AGAIN}`,
      );
    }
    const { secrets, jobContext: context } = config;
    const job = {
      round: status.round,
      ...masked({ items: earlier.items, links: earlier.links }, secrets),
      pages: sample.pages.map((page) => ({
        ...page,
        url: mask(page.url, secrets),
        items: masked(page.items, secrets),
      })),
      declared: bundle.format === 'declared' ? { code: bundle.code, file: bundle.file } : undefined,
    };
    const outcome = await runAlone(run, (attempt) => ({ kind: 'repair', attempt, context, ...job }));
    if (outcome.kind !== 'repaired')
      throw new OperationError(`The search for selectors failed: ${describeOutcome(outcome)}`);
    const { text, rules, problems } = outcome.repair;
    return {
      file: bundle.file,
      text,
      ...conclude(outcome.repair, status),
      pages: sample.pages.length,
      rules,
      problems: [...sample.problems, ...problems],
    };
  });
}
