// The example site, served on loopback once a user has asked for it. It keeps its port, so its crawls outlast a restart.
import type { Store } from '../model/backend.js';
import { Mutex } from '../model/mutex.js';
import { exampleHosts } from '../politeness/scope.js';
import { globalKeys } from '../store/keys.js';
import { getJson } from '../store/reading.js';
import { type ExampleSite, serveExampleSite } from './example-site.js';

export class ExampleShop {
  readonly #changes = new Mutex();
  #site?: ExampleSite;

  constructor(private readonly store: Store) {}

  /** Gives its origin. */
  open(): Promise<string> {
    return this.#changes.run(async () => {
      if (this.#site) return this.#site.origin;
      // Another program may have taken the port since.
      this.#site = await serveExampleSite(await this.#port()).catch(() => serveExampleSite());
      const { host, port, origin } = new URL(this.#site.origin);
      exampleHosts.add(host);
      await this.store.batch([{ key: globalKeys.examplePort, value: port }]);
      return origin;
    });
  }

  /** Serves it again if one of these start hosts is where it was. */
  async reopenFor(startHosts: readonly string[]): Promise<void> {
    if (startHosts.includes(`127.0.0.1:${await this.#port()}`)) await this.open();
  }

  async close(): Promise<void> {
    await this.#changes.drained();
    if (this.#site) exampleHosts.delete(new URL(this.#site.origin).host);
    this.#site?.close();
  }

  #port(): Promise<number | undefined> {
    return getJson<number>(this.store, globalKeys.examplePort);
  }
}
