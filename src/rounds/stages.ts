// The one way from a result to the store. Whatever ended a request, its result passes these stages, in this order.
import { Admission } from './admission.js';
import type { Alarm } from './alarm.js';
import { Ledger } from './ledger.js';
import { followListings } from './listings.js';
import { recordPages } from './pages.js';
import type { PageResult, Passage } from './result.js';
import { updateTrees } from './trees.js';
import type { Workspace } from './workspace.js';

export class Stages {
  readonly admission: Admission;
  readonly ledger: Ledger;
  readonly alarm: Alarm;
  readonly #workspace: Workspace;

  constructor(workspace: Workspace, alarm: Alarm) {
    this.#workspace = workspace;
    this.admission = new Admission(workspace);
    this.ledger = new Ledger(workspace);
    this.alarm = alarm;
  }

  async pass(results: readonly PageResult[]): Promise<void> {
    if (results.length === 0) return;
    const workspace = this.#workspace;
    const passages = await this.#withLinks(results);
    await followListings(workspace, passages);
    await this.#admitLinks(passages);
    await updateTrees(workspace, passages);
    await this.ledger.enter(passages, this.alarm);
    await recordPages(workspace, passages);
  }

  /** An unchanged page offers the links that were stored for it. */
  async #withLinks(results: readonly PageResult[]): Promise<Passage[]> {
    const { draft, keys } = this.#workspace;
    const passages = results.map((result): Passage => {
      const links = result.kind === 'read' || result.kind === 'hook' ? result.output?.links : undefined;
      return { result, links, depth: result.request.depth, admitted: 0 };
    });
    const stored = passages.filter(({ result }) => result.kind === 'unchanged' && result.content.linkCount > 0);
    const links = await draft.getMany(stored.map(({ result }) => keys.links.key(result.request.id)));
    stored.forEach((passage, i) => (passage.links = links[i] as Buffer | undefined));
    return passages;
  }

  async #admitLinks(passages: readonly Passage[]): Promise<void> {
    const limited = this.#workspace.plan.settings.maxDepth !== null;
    // Shallow pages first: one of them may move a deeper one up, before that one's links are judged.
    for (const passage of limited ? passages.toSorted((a, b) => a.depth - b.depth) : passages) {
      if (limited)
        passage.depth = Math.min(passage.depth, (await this.admission.depthOf(passage.result.request.id)) ?? Infinity);
      await this.admission.admitLinks(passage);
    }
  }
}
