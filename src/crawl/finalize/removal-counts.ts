// What a round would remove, by step, and by site where pages answer 404.
import { BoundedMap } from '../../model/bounded-map.js';
import { originOf } from '../../model/url-parts.js';
import type { Removal } from '../alarm/shrink.js';

const MOST_SITES = 100_000;

interface Site {
  given: number;
  notFound?: Removal;
}

const noRemoval = (step: string): Removal => ({ step, unseen: 0, removed: 0, notFound: 0 });

export class RemovalCounts {
  readonly #steps = new Map<string, Removal>();
  readonly #sites = new BoundedMap<string, Site>(MOST_SITES);

  get all(): Removal[] {
    const sites = this.#sites.size > 1 ? [...this.#sites] : [];
    const ofSites = sites.flatMap(([origin, { given, notFound }]) =>
      notFound ? { ...notFound, site: { origin, given } } : [],
    );
    return [...this.#steps.values(), ...ofSites];
  }

  given(url: string): void {
    this.#siteOf(url).given++;
  }

  kept(step: string): void {
    this.#stepOf(step).unseen++;
  }

  removed(step: string, url: string, isNotFound: boolean, example: () => Removal['example']): void {
    const ofSite = isNotFound ? [(this.#siteOf(url).notFound ??= noRemoval(step))] : [];
    for (const removal of [this.#stepOf(step), ...ofSite]) {
      removal.unseen++;
      removal.removed++;
      if (isNotFound) removal.notFound++;
      removal.example ??= example();
    }
  }

  reset(): void {
    this.#steps.clear();
    this.#sites.clear();
  }

  #stepOf(step: string): Removal {
    return this.#steps.get(step) ?? this.#steps.set(step, noRemoval(step)).get(step)!;
  }

  #siteOf(url: string): Site {
    const origin = originOf(url);
    return this.#sites.get(origin) ?? this.#sites.set(origin, { given: 0 }).get(origin)!;
  }
}
