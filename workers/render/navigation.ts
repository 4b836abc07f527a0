// Which pages a tab may load by itself. The coordinator never sees those requests, so the crawl's rules are applied here.
import { setTimeout as sleep } from 'node:timers/promises';
import { matchesPath } from '../../src/model/glob.js';
import type { JobContext, PageJob } from '../../src/model/job.js';
import { originOf, pathOf } from '../../src/model/url-parts.js';
import { parseRobots, type RobotsRules } from '../../src/politeness/robots.js';
import { BoundedMap } from '../../src/model/bounded-map.js';
import { runRobotsJob } from '../fetch/robots.js';

/** What was acting on the page when it set out for another. */
export type Initiator = 'script' | 'click' | 'drive' | 'login';

/** Whether the tab may go to the URL itself, which only the spider's own actions may cause. Otherwise the coordinator decides, as of a redirect. */
export function mayLoad(initiator: Initiator, method: string, url: string, pageUrl: string): boolean {
  if (initiator === 'login') return true;
  return originOf(url) === originOf(pageUrl) && (initiator === 'drive' || (initiator === 'click' && method !== 'GET'));
}

const LEAST_AUTO_REST_MS = 100;
const RULES_AGE_MS = 3_600_000;
const known = new BoundedMap<string, { rules: RobotsRules; expiresAt: number }>(100);

/** Nothing, while robots.txt can't be had. */
async function rulesFor(
  { url, route, attempt, context: text }: PageJob,
  context: JobContext,
): Promise<RobotsRules | undefined> {
  const key = `${context.crawl} ${originOf(url)}`;
  const cached = known.get(key);
  if (cached && cached.expiresAt > performance.now()) return cached.rules;
  const job = { kind: 'robots', url: `${originOf(url)}/robots.txt`, route, attempt, context: text, restMs: 0 } as const;
  const outcome = await runRobotsJob(job, context);
  const missing = outcome.kind === 'status' && outcome.status < 500 && outcome.status !== 429;
  if (outcome.kind !== 'robots' && !missing) return undefined;
  const rules = parseRobots(outcome.kind === 'robots' ? outcome.text : '');
  known.set(key, { rules, expiresAt: performance.now() + RULES_AGE_MS });
  return rules;
}

/** Whether scope and robots.txt allow the URL. If so, this first lets the host rest from `lastPageAt` on. */
export async function admitNavigation(
  url: string,
  lastPageAt: number,
  job: PageJob,
  context: JobContext,
): Promise<boolean> {
  const { include, exclude, robots, delay } = context.settings;
  const fits = (glob: string): boolean => matchesPath(glob, pathOf(url));
  if (url !== job.url && (exclude.some(fits) || (include.length > 0 && !include.some(fits)))) return false;
  const rules = robots ? await rulesFor(job, context) : parseRobots('');
  if (!rules?.decide(pathOf(url)).allowed) return false;
  const restMs = Math.max(delay ?? LEAST_AUTO_REST_MS, rules.crawlDelayMs ?? 0);
  await sleep(Math.max(lastPageAt + restMs - performance.now(), 0), undefined, { ref: false });
  return true;
}
