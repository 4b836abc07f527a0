// Learns a host's addresses before its first request, so that the gate can count that request against them.
// A worker looks the name up, as only it knows its machine's DNS and proxy variables.
import { proxyResolves } from '../../model/job.js';
import { LIMITS } from '../../model/limits.js';
import type { Outcome } from '../../model/outcome.js';
import type { CrawlRequest } from '../../model/request.js';
import { hostOf } from '../../model/url-parts.js';
import type { CrawlConfig } from '../config.js';
import type { OpenLookup } from '../in-flight.js';
import type { Listener } from '../outcomes/rule.js';
import type { HostQueue, HostScheduler } from './scheduler.js';

export class Lookups {
  readonly #config: () => CrawlConfig;
  readonly #scheduler: HostScheduler;

  constructor(config: () => CrawlConfig, scheduler: HostScheduler) {
    this.#config = config;
    this.#scheduler = scheduler;
  }

  /** Gives the lookup that has to come before the request, if one does. */
  begin(queue: HostQueue, request: CrawlRequest): OpenLookup | undefined {
    const scheduler = this.#scheduler;
    if (queue.lookingUp || scheduler.claimOf(queue).addressesAgeMs < LIMITS.addressAge.value) return undefined;
    const config = this.#config();
    const own = config.ownProxy(request);
    const allowPrivate = config.scope.mayBePrivate(hostOf(`${queue.origin}/`));
    // If any proxy that it may get keeps the name from this machine's resolver, so does the crawl.
    if ((own ? [own] : config.settings.proxy).some((proxy) => proxyResolves(proxy, allowPrivate))) return undefined;
    queue.lookingUp = true;
    return { kind: 'lookup', queue, takenAt: scheduler.now };
  }

  readonly notBefore = ({ lookingUp }: HostQueue): number | undefined => (lookingUp ? Infinity : undefined);

  /** After a lookup that failed the request still goes out, to fail by the usual rules. Middleware may need no DNS at all. */
  receive({ queue, takenAt }: OpenLookup, outcome: Outcome): void {
    const scheduler = this.#scheduler;
    queue.lookingUp = false;
    if (outcome.kind !== 'lost') queue.claim?.locate(outcome.addresses ?? []);
    // It keeps its place in line, so that its request follows while the answer is cached.
    scheduler.schedule(queue, Math.min(takenAt, scheduler.nextDueAt));
  }

  /** A worker says when it has found the host at other addresses. */
  readonly listener: Listener = ({ queue, places }, { outcome }) => {
    const wasOffline = outcome.kind === 'error' && outcome.error === 'offline';
    // When the network is back, its hosts must not all start uncounted.
    if (wasOffline && places.addresses.length === 0) queue.claim?.forgetAddresses();
    else queue.claim?.locate(outcome.addresses);
  };
}
