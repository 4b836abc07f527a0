// Which queue and subqueue a request waits in.
import { type CrawlRequest, currentUrl, isLoginStep } from '../model/request.js';
import { originOf } from '../model/url-parts.js';

/** The queue of `done` and `failed`, which need no host. */
export const HOOK_QUEUE = 'hooks';
/** Logins have queues of their own, as they go on while all else waits. */
const LOGIN_PREFIX = 'login:';

/** The priority of a request that has been tried before: it finishes before new ones start. */
export const URGENT = Number.MAX_VALUE;
/** The priority of a request that is put off until all others have ended. */
export const LAST = -Number.MAX_VALUE;

/** The priority of a request that has made way for others of its host. */
export const PUT_BACK = LAST / 2;

export function queueOf(request: CrawlRequest): string {
  if (request.hook) return HOOK_QUEUE;
  const origin = originOf(currentUrl(request));
  return isLoginStep(request.options.step) ? LOGIN_PREFIX + origin : origin;
}

export const isLoginQueue = (queue: string): boolean => queue.startsWith(LOGIN_PREFIX);

export const originOfQueue = (queue: string): string =>
  isLoginQueue(queue) ? queue.slice(LOGIN_PREFIX.length) : queue;

/** A request for a page or a file, as against a hook, a login or a probe. */
export const isPageRequest = ({ hook, probe, options }: CrawlRequest): boolean =>
  !hook && !probe && !isLoginStep(options.step);
