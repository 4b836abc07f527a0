import { type Handlers, subjectOf } from '../handler.js';
import { requireOwner } from '../permission.js';
import { asTrial } from '../trials.js';

export const repairing = {
  async repair({ crawl }, { daemon, caller, signal }) {
    // The answer holds the spider's text, and the requests go out with the crawl's login.
    requireOwner(caller, daemon.definition(crawl));
    const { repairSpider } = await import('../../repair/repair.js');
    const [status, bundle] = await Promise.all([daemon.status(crawl), daemon.bundle(crawl)]);
    const { defaults, run, gate } = daemon;
    const asked = { subject: subjectOf(daemon, crawl), status, bundle, defaults, run, gate, signal };
    return asTrial(caller, () => daemon.withBundle(bundle, () => repairSpider(asked)));
  },
} satisfies Partial<Handlers>;
