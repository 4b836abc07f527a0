// What a crawl's status and log say of its hosts, addresses and proxies.
import type { Log } from '../../model/observer.js';
import type { NetworkStatus } from '../../model/status.js';
import type { AddressWait } from '../../politeness/addresses.js';
import type { HostGate } from '../../politeness/gate.js';
import { counted } from '../../telemetry/counting.js';
import type { CrawlConfig } from '../config.js';
import type { HostMonitor } from './monitor.js';
import type { Proxies } from './proxies.js';
import type { Refusals } from './refusals.js';

interface Dependencies {
  readonly config: () => CrawlConfig;
  readonly log: Log;
  readonly gate: Pick<HostGate, 'addresses'>;
  readonly monitor: Pick<HostMonitor, 'networkDown' | 'givenUp'>;
  readonly refusals: Pick<Refusals, 'slowed'>;
  readonly proxies: Pick<Proxies, 'outage' | 'counts'>;
}

const describeWait = ({ hosts, address, limit }: AddressWait): string =>
  `It waits for the address ${address}, which gets ${counted(limit, 'request')} at a time (addressConcurrency), with ${counted(hosts, 'host')} in line.`;

export class NetworkReport {
  readonly #deps: Dependencies;
  #loggedWait = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  get status(): NetworkStatus {
    const { monitor, refusals, proxies } = this.#deps;
    const { up, down } = proxies.counts;
    return {
      hostsWaitingForAddress: this.#addressWait?.hosts ?? 0,
      hostsSlowed: refusals.slowed.length,
      hostsGivenUp: monitor.givenUp,
      proxiesUp: up,
      proxiesDown: down,
    };
  }

  /** Why nothing can be fetched. */
  get outage(): string | undefined {
    const { monitor, proxies } = this.#deps;
    if (monitor.networkDown) return 'The network seems to be down, so it waits.';
    const { outage } = proxies;
    return outage && `No proxy works, so it waits: ${outage}.`;
  }

  /** Why the crawl is slower than it could be. */
  get delay(): string | null {
    const { refusals, proxies } = this.#deps;
    const [first, ...others] = refusals.slowed;
    if (first) {
      const more = others.length === 0 ? '' : `, as it has ${counted(others.length, 'other host')}`;
      return `${first.origin} refuses page after page (${first.last}), so the crawl has slowed it${more}.`;
    }
    const wait = this.#addressWait;
    if (wait) return describeWait(wait);
    const { up, down } = proxies.counts;
    return down > 0 ? `It rests ${down} of its ${up + down} proxies, for failing.` : null;
  }

  /** Only once a round, as hosts join and leave the line all the time. */
  logAddressWait(): void {
    const wait = !this.#loggedWait && this.#addressWait;
    if (!wait) return;
    this.#loggedWait = true;
    const { address, limit } = wait;
    this.#deps.log.info({ address, limit }, 'Hosts wait for their address, which is at its addressConcurrency.');
  }

  reset(): void {
    this.#loggedWait = false;
  }

  get #addressWait(): AddressWait | undefined {
    return this.#deps.gate.addresses.waitOf(this.#deps.config().definition.name);
  }
}
