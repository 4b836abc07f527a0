import { LIMITS } from '../../src/model/limits.js';
import { checkStepName } from '../../src/spider/check.js';
import { describeValue, Mistake, within } from '../../src/spider/mistake.js';
import { resolveOptions, readFollowOptions, type ResolvedOptions } from '../../src/spider/request-options.js';
import { isRecord, refuse } from '../../src/spider/shapes.js';

export function absoluteUrl(given: unknown): string {
  if (typeof given !== 'string' && !(given instanceof URL)) refuse(given, 'a URL');
  const written = String(given).trim();
  const url = /^https?:\/\/[^/]/i.test(written) ? URL.parse(written) : null;
  if (url === null) {
    const advice = /^[\w-]+(\.[\w-]+)+(:\d+)?(\/|$)/.test(written)
      ? ` Did you mean ${describeValue(`https://${written}`)}?`
      : '';
    throw new Mistake(`${describeValue(written)} is not a whole http:// or https:// URL.${advice}`);
  }
  if (url.href.length > LIMITS.urlLength.value)
    throw new Mistake(`the URL is longer than ${LIMITS.urlLength.value} characters`);
  return url.href;
}

/** A bare URL has no plan. Throws a `Mistake` that leads to the entry. */
export function readStartEntry(
  entry: unknown,
  index: number,
  steps: ReadonlyMap<string, unknown>,
): { url: string; plan?: ResolvedOptions } {
  return within('start', () =>
    within(index, () => {
      if (!isRecord(entry)) return { url: absoluteUrl(entry) };
      const [first] = steps.keys();
      const { url: written, ...given } = entry;
      const { options, query } = resolveOptions(readFollowOptions(given));
      const url = within('url', () => absoluteUrl(written));
      const { dedupe, step = first!, ...rest } = options;
      within('step', () => checkStepName(step, steps));
      // An entry has no parent page, so its place in the list is what makes it a request of its own.
      const own = dedupe === false && { dedupeKey: `start ${index} ${url}` };
      return { url, plan: { options: { ...rest, step, ...own }, query } };
    }),
  );
}
