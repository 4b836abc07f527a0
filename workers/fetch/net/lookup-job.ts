// Tells the coordinator where hosts are, for its limit on requests to one address.
import { type LookupJob, type PageJob, proxyResolves, type RobotsJob } from '../../../src/model/job.js';
import type { Outcome } from '../../../src/model/outcome.js';
import type { Settings } from '../../../src/model/settings.js';
import { hostnameOf, hostOf } from '../../../src/model/url-parts.js';
import { Deadline } from '../deadline.js';
import { sendOptionsFor } from '../send-options.js';
import { addressesOf, lastAddressesOf } from './dns.js';
import { connectFailure } from './failure.js';

/** A name that can't be looked up in time, or that is left to a proxy, has no addresses. */
export async function runLookupJob(job: LookupJob, settings: Settings): Promise<Outcome> {
  const { attempt, url } = job;
  const { proxy, allowPrivate, connectTimeout } = sendOptionsFor(url, job, settings);
  if (proxy !== undefined && proxyResolves(proxy, allowPrivate)) return { kind: 'lookup', attempt };
  const hostname = hostnameOf(hostOf(url));
  return new Promise((resolve) => {
    const deadline = new Deadline(connectTimeout, () => resolve({ kind: 'lookup', attempt }));
    void addressesOf(hostname)
      .then(
        (addresses) => resolve({ kind: 'lookup', attempt, addresses }),
        (error: unknown) => {
          // In a cluster, a worker whose DNS is down then leaves its lookups to the others.
          const { kind, message } = connectFailure(error, hostname);
          resolve({ kind: 'error', attempt, error: kind, message });
        },
      )
      .finally(() => deadline.cancel());
  });
}

/** Adds the host's addresses, if this thread has found it at one that the job was not counted against. It asks no resolver. */
export function withNewAddresses({ url, route }: PageJob | RobotsJob, outcome: Outcome): Outcome {
  const counted = route.addresses;
  const addresses = counted && lastAddressesOf(hostnameOf(hostOf(url)));
  return addresses?.some((address) => !counted!.includes(address)) ? { addresses, ...outcome } : outcome;
}
