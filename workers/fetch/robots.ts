import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../src/model/errors.js';
import type { JobContext, RobotsJob, Route } from '../../src/model/job.js';
import { LIMITS } from '../../src/model/limits.js';
import type { OutcomeBody, Outcome } from '../../src/model/outcome.js';
import type { Settings } from '../../src/model/settings.js';
import { originOf } from '../../src/model/url-parts.js';
import { isSuccess, redirectOf, statusOutcome } from './status.js';
import { FetchError } from './error.js';
import type { ResponseHead } from './http/head.js';
import { derivedRoute } from './send-options.js';
import { plainRequest, type HttpRequest } from './request.js';
import { streamResponse, type OpenResponse } from './stream.js';

export async function runRobotsJob(job: RobotsJob, { settings }: JobContext): Promise<Outcome> {
  let began = performance.now();
  let answer: OutcomeBody = { kind: 'status', status: 404 };
  let url = job.url;
  try {
    const cookies = new HopCookies();
    for (let hops = 0; hops <= LIMITS.robotsRedirects.value; hops++) {
      if (hops > 0) await sleep(job.restMs);
      began = performance.now();
      const route = routeOfHop(job, url, settings);
      const request = plainRequest(url, route, settings);
      if (hops === 0 && job.cookie) request.headers.cookie ??= job.cookie;
      cookies.addTo(request);
      const { head, result } = await streamResponse(request, { route }, settings, hasRules, readRules);
      const next = redirectOf(head, url);
      if (next === undefined) {
        answer = result === undefined ? statusOutcome(head) : { kind: 'robots', text: result };
        break;
      }
      cookies.keep(url, head.setCookies);
      url = next;
    }
  } catch (error) {
    const { kind, flags } = error instanceof FetchError ? error : new FetchError('network', '');
    // `private` would say that the site itself is refused, and its requests would be skipped or asked for without end.
    answer =
      kind === 'private' && originOf(url) !== originOf(job.url)
        ? { kind: 'error', error: 'network', message: `it redirects to ${url}: ${messageOf(error)}` }
        : { kind: 'error', error: kind, message: messageOf(error), ...flags };
  }
  return { ...answer, attempt: job.attempt, timing: { tookMs: performance.now() - began, sinceMs: 0 } };
}

/** Some sites redirect every request until it carries their cookie. These last one fetch, and stay with their origin. */
class HopCookies {
  readonly #byOrigin = new Map<string, Map<string, string>>();

  keep(url: string, setCookies: readonly string[]): void {
    const pairs = this.#byOrigin.get(originOf(url)) ?? new Map<string, string>();
    for (const pair of setCookies.map((header) => header.split(';', 1)[0]!)) pairs.set(pair.split('=', 1)[0]!, pair);
    if (pairs.size > 0) this.#byOrigin.set(originOf(url), pairs);
  }

  addTo({ url, headers }: HttpRequest): void {
    const pairs = this.#byOrigin.get(originOf(url));
    if (pairs) headers.cookie = [headers.cookie, ...pairs.values()].filter(Boolean).join('; ');
  }
}

const hasRules = ({ status }: ResponseHead): boolean => isSuccess(status);

function routeOfHop(job: RobotsJob, url: string, settings: Settings): Route {
  const first = originOf(job.url);
  const sameSite = [first, first.replace('http:', 'https:')].includes(originOf(url));
  return {
    ...derivedRoute(job, url, job.privateHosts, settings),
    sendCredentials: job.route.sendCredentials && sameSite,
    keepAliveMs: job.route.keepAliveMs,
  };
}

/** Past the limit the rest is ignored, and so is the line that was cut, as half a rule says something else. */
async function readRules({ body }: OpenResponse): Promise<string> {
  const limit = LIMITS.robotsSize.value;
  let text = '';
  for await (const chunk of body) {
    text += chunk.toString('latin1');
    if (text.length > limit)
      return text.slice(0, Math.max(text.lastIndexOf('\n', limit), text.lastIndexOf('\r', limit), 0));
  }
  return text;
}
