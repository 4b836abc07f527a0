// What a trial shows, as plain JSON with no secret in it.
import type { JsonObject, JsonValue } from '../model/json.js';
import { LinkReader, type Link } from '../model/links.js';
import { isFilled, type LogLine, type StepOutput } from '../model/outcome.js';
import { mask } from '../model/secrets.js';
import type { Scope } from '../politeness/scope.js';
import type { Fetched } from './fetching.js';
import type { StepChoice } from './step-choice.js';

export interface TrialRequest {
  readonly url: string;
  readonly step: string;
  readonly method: string;
  readonly anchor: string;
  readonly role?: string;
  readonly body?: string;
  readonly data?: JsonObject;
  /** Why a crawl would not make it. */
  readonly skipped?: string;
}

export interface TrialResult {
  /** After redirects. */
  readonly url: string;
  readonly step: string;
  /** Why this step, if the spider has several and none was named. */
  readonly choice?: Omit<StepChoice, 'step'>;
  readonly status: number | null;
  readonly type: string | null;
  /** The URLs that redirected, in order. */
  readonly redirects: readonly string[];
  readonly error: string | null;
  /** `key` is null where the item gets the default key. */
  readonly items: readonly { readonly key: string | null; readonly item: JsonObject }[];
  readonly requests: readonly TrialRequest[];
  readonly reports: readonly JsonValue[];
  /** The rules of a spider without code that matched nothing. */
  readonly unmatched: readonly string[];
  readonly notes: readonly string[];
  readonly logs: readonly LogLine[];
}

export const unmatchedRules = ({ rules = {} }: StepOutput): string[] =>
  Object.entries(rules).flatMap(([rule, matched]) => (matched ? [] : [rule]));

function requestOf({ url, anchor, options }: Link, scope: Scope): TrialRequest {
  const { step, role, method = 'GET', body, data } = options;
  const skipped = scope.judge(url, options, role === 'next' ? 0 : 1, anchor)?.reason;
  return { url, step, method, anchor, role, body, data: role === 'download' ? undefined : data, skipped };
}

export function resultOf(
  { hops, outcome, error }: Fetched,
  { step, choice, scope, secrets }: Pick<TrialResult, 'step' | 'choice'> & { scope: Scope; secrets: readonly string[] },
): TrialResult {
  const { response, output } = outcome?.kind === 'page' ? outcome : {};
  const needsRender =
    response?.scriptOnly && !isFilled(output!)
      ? ['the page has scripts and almost no text or links: try -s render=true']
      : [];
  const result: TrialResult = {
    url: hops.at(-1)!,
    step,
    choice,
    status: outcome?.kind === 'status' ? outcome.status : (response?.status ?? null),
    type: response?.type ?? null,
    redirects: hops.slice(0, -1),
    error,
    items: output?.items.map(({ key = null, json }) => ({ key, item: JSON.parse(json) as JsonObject })) ?? [],
    requests: output ? [...new LinkReader(output.links)].map((link) => requestOf(link, scope)) : [],
    reports: output?.reports ?? [],
    unmatched: output ? unmatchedRules(output) : [],
    notes: [...(output?.notes ?? []), ...needsRender],
    logs: outcome?.logs ?? [],
  };
  const masked = JSON.stringify(result, (_, value: unknown) =>
    typeof value === 'string' ? mask(value, secrets) : value,
  );
  return JSON.parse(masked) as TrialResult;
}
