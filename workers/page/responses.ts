// The JSON answers that a rendered page fetched: how they are kept, archived and read.
import { messageOf } from '../../src/model/errors.js';
import { LIMITS } from '../../src/model/limits.js';
import { mask } from '../../src/model/secrets.js';
import type { JsonResponse } from '../../src/spider/page.js';
import { Content } from './content.js';
import { readOneJson } from './json.js';

export interface Answer extends Omit<JsonResponse, 'json'> {
  readonly text: string;
  /** Its type says that it is JSON. Otherwise it only may be. */
  readonly isDeclared: boolean;
}

export interface KeptResponses {
  readonly answers: readonly Answer[];
  /** How many did not fit within the limits. */
  readonly leftOut: number;
}

/** JSON is often sent as text or HTML, and may have a guard or a callback before it. */
const MAY_BE_JSON = /^[^<{[]{0,100}[{[]/;

export class ResponseLog {
  readonly #answers: [order: number, answer: Answer][] = [];
  #bytes = 0;
  #leftOut = 0;

  add(
    order: number,
    { url, method }: Pick<Answer, 'url' | 'method'>,
    { status, headers, body }: { status: number; headers: Record<string, string>; body: Buffer },
  ): void {
    const content = new Content(body, headers, url);
    const isDeclared = content.kind === 'json';
    if (body.length === 0 || (!isDeclared && !MAY_BE_JSON.test(body.toString('latin1', 0, 200)))) return;
    const fits =
      this.#answers.length < LIMITS.browserResponses.value &&
      this.#bytes + body.length <= LIMITS.browserResponsesSize.value;
    if (!fits) return void this.#leftOut++;
    this.#bytes += body.length;
    this.#answers.push([order, { url, method, status, text: content.text, isDeclared }]);
  }

  kept(): KeptResponses {
    return { answers: this.#answers.toSorted(([a], [b]) => a - b).map(([, answer]) => answer), leftOut: this.#leftOut };
  }
}

export function encodeResponses({ answers, leftOut }: KeptResponses, secrets: readonly string[]): string {
  const masked = answers.map((one) => ({ ...one, url: mask(one.url, secrets), text: mask(one.text, secrets) }));
  return JSON.stringify({ answers: masked, leftOut });
}

export const decodeResponses = (json: string): KeptResponses => JSON.parse(json) as KeptResponses;

export function readResponses(
  kept: KeptResponses | undefined,
  integers: Set<string>,
  note: (summary: string, detail?: string) => void,
): JsonResponse[] {
  if (!kept) note('page.responses is empty, as the page was not rendered or was archived without them');
  if (kept?.leftOut) note('page.responses lacks some answers (limits browserResponses and browserResponsesSize)');
  return (kept?.answers ?? []).flatMap(({ text, isDeclared, ...answer }) => {
    try {
      return { ...answer, json: readOneJson(text, integers) };
    } catch (error) {
      if (!isDeclared) return [];
      note('an answer in page.responses is not JSON', `${answer.url} is not JSON: ${messageOf(error)}`);
      return { ...answer, json: null };
    }
  });
}
