// For how long a page that has been read is left alone, and why.
import { type HostRefresh, restsBy } from '../crawl/refresh/plan.js';
import { refreshOf } from '../model/outline.js';
import type { PageContent, PageRecord } from '../model/records.js';
import { NEVER } from '../model/setting-types.js';
import { formatDuration } from '../model/units.js';
import { hostOf } from '../model/url-parts.js';
import { getJson } from '../store/reading.js';
import { counted } from '../telemetry/counting.js';
import type { Subject } from './subject.js';

/** A page's next rounds are tried one by one, or in this many steps if they are more. */
const MOST_STEPS = 10_000;

export interface Rest {
  /** `null`: no time ends it. */
  readonly until: number | null;
  readonly due: string;
}

/** A check that lies in the future was made by a wrong clock, and holds nothing back. */
const after = ({ checkedAt }: PageContent, age: number): number =>
  checkedAt > Date.now() ? Date.now() : checkedAt + age;

async function autoRest(
  url: string,
  content: PageContent,
  { store, keys, settings }: Subject,
): Promise<Rest | undefined> {
  const host = await getJson<HostRefresh>(store, keys.hostRefresh.key(hostOf(url)));
  if (!host) return undefined;
  const { refreshAtMost } = settings;
  const step = Math.max(host.pace.gap, refreshAtMost / MOST_STEPS);
  const rule = restsBy(host.pace.gap, content, host, refreshAtMost, 1 / 2);
  if (!rule) return undefined;
  let age = step;
  while (restsBy(age, content, host, refreshAtMost, 1 / 2)) age += step;
  const { date, checks = [] } = content.history!;
  const changes = checks.filter((time) => time > 0).length;
  const due =
    rule === 'date'
      ? `when its sitemap date is no longer ${JSON.stringify(date)}, as a sample, or else in the first round after that`
      : `in a round near that time, as it has shown ${counted(changes, 'change')} in ${counted(checks.length, 'check')}`;
  return { until: after(content, Math.min(age, refreshAtMost)), due };
}

/** `undefined`: the next round asks for it. */
export async function restOf({ url, options, content }: PageRecord, subject: Subject): Promise<Rest | undefined> {
  if (!content) return undefined;
  if (options.version !== undefined && content.version === options.version)
    return { until: null, due: `when its version is no longer ${JSON.stringify(options.version)}` };
  const step = subject.definition.outline.steps.find(({ name }) => name === options.step);
  const refresh = refreshOf(step, subject.settings);
  if (refresh === 'auto') return autoRest(url, content, subject);
  if (refresh === 0) return undefined;
  if (refresh === NEVER) return { until: null, due: 'never, as its step has refresh: never' };
  return {
    until: after(content, refresh),
    due: `in the first round after that, as its step has refresh: ${formatDuration(refresh)}`,
  };
}
