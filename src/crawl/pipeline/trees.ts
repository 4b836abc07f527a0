// Parents that wait for their children. A page whose step has `done` roots a tree of all the requests below it.
//
// Invariant: a tree's `pending` is the number of its requests that haven't ended, where a nested tree counts as one
// until its own `done` has run. At 0 its `done` is queued, in the same commit, so that runs exactly once.
import type { Frontier } from '../../frontier/frontier.js';
import type { JsonValue } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import type { CrawlRequest } from '../../model/request.js';
import { formatSize } from '../../model/units.js';
import type { Draft } from '../../store/draft.js';
import { type CrawlKeys, sortable, under } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';
import type { CrawlConfig } from '../config.js';
import { contentOf, finalUrlOf, type PageResult } from '../result.js';
import type { Stage } from './entry.js';

interface Dependencies {
  readonly draft: Draft;
  readonly keys: CrawlKeys;
  readonly config: () => CrawlConfig;
  readonly frontier: Pick<Frontier, 'push'>;
}

type TreePosition = NonNullable<CrawlRequest['tree']>;

interface Tree {
  /** The entry that runs its `done`. */
  readonly hook: CrawlRequest;
  pending: number;
  succeeded: number;
  failed: number;
  /** One of the failed had been read in an earlier round. */
  partial?: true;
  /** How many that an earlier round read answer 404. */
  notFound?: number;
}

export interface TreeSummary {
  readonly reports: readonly JsonValue[];
  readonly succeeded: number;
  readonly failed: number;
}

/** Keys have to stay short. Below a chain of some 400 links, reports are no longer in link order. */
const LONGEST_PATH = 800;
/** When so many known pages of a tree answer 404, and three for each that is read, the site looks broken. */
const BROKEN = { pages: 5, forEachRead: 3 };
const REPORTS_AT_ONCE = 500;

const rootsTree = (result: PageResult, config: CrawlConfig): boolean =>
  contentOf(result) !== undefined &&
  result.request.options.role !== 'download' &&
  !result.request.doneRan &&
  config.step(result.request.options.step)?.hasDone === true;

/** The tree that the result's links belong to, and the result's own path in it. */
export function treeBelow(result: PageResult, config: CrawlConfig): TreePosition | undefined {
  return rootsTree(result, config) ? { id: result.request.id, path: '' } : result.request.tree;
}

/** A listing's pages are numbered side by side, after the first page's other links, so a long listing has short paths. */
export function positionInTree(
  { id, path }: TreePosition,
  position: number,
  listingPage: number | undefined,
): TreePosition {
  if (listingPage !== undefined) return { id, path: `${path.replace(/~[^~.]*$/, '')}~${sortable(listingPage)}` };
  return { id, path: path.length < LONGEST_PATH ? `${path}.${sortable(position)}` : path };
}

function hookFor(result: PageResult, depth: number, hook: CrawlRequest['hook']): CrawlRequest {
  const { id, url, options, tree, parent, parentUrl, referrer } = result.request;
  const hop = { url: finalUrlOf(result), options, count: 0 };
  return { id, url, options, depth, parent, parentUrl, referrer, tree, hook, hop };
}

export function treeStage({ draft, keys, config, frontier }: Dependencies): Stage {
  const save = (tree: Tree): void => {
    draft.putJson(keys.trees.key(tree.hook.id), tree);
    if (tree.pending === 0) frontier.push(tree.hook, 0);
  };

  return async (entries) => {
    for (const entry of entries) {
      const { result, admitted, depth } = entry;
      const { request } = result;
      const change = {
        pending: admitted - 1,
        succeeded: contentOf(result) ? 1 : 0,
        failed: result.kind === 'failed' ? 1 : 0,
      };

      if (rootsTree(result, config())) {
        save({ hook: hookFor(result, depth, { name: 'done' }), pending: admitted, succeeded: 0, failed: 0 });
        change.pending = 0;
      } else if (result.kind === 'failed' && config().step(request.options.step)?.hasFailed) {
        frontier.push(hookFor(result, depth, { name: 'failed', error: result.error }), 0);
        change.pending = 0;
      } else if (request.hook?.name === 'done') {
        const { succeeded, failed, partial, notFound = 0 } = await deleteTree(draft, keys, request.id);
        entry.partial = notFound >= Math.max(BROKEN.pages, BROKEN.forEachRead * succeeded) || partial;
        Object.assign(change, { succeeded, failed });
      }

      const tree = request.tree && (await draft.getJson<Tree>(keys.trees.key(request.tree.id)));
      if (!request.tree || !tree) continue;
      const reports = result.kind === 'hook' ? result.output?.reports : contentOf(result)?.reports;
      // A space sorts before the marks in paths, so a page's reports come before its children's.
      const path = `${request.tree.path} ${request.id} ${request.hook?.name ?? ''}`;
      if (reports?.length) draft.putJson(keys.reports.key(request.tree.id, path), reports);
      tree.pending += change.pending;
      tree.succeeded += change.succeeded;
      tree.failed += change.failed;
      const isMissed = result.kind === 'failed' || (result.kind === 'skipped' && result.unvisited);
      if (entry.partial || (isMissed && result.prior?.content)) tree.partial = true;
      if (result.kind === 'gone' && result.status === 404 && (result.prior?.content ?? result.prior?.former))
        tree.notFound = (tree.notFound ?? 0) + 1;
      save(tree);
    }
  };
}

async function* reportsOf(
  draft: Draft,
  keys: CrawlKeys,
  id: string,
): AsyncGenerator<readonly [string, Buffer | string]> {
  const range = under(keys.reports.key(id, ''));
  let from: string | undefined;
  do {
    const { entries, last } = await draft.scan(range, from, REPORTS_AT_ONCE);
    yield* entries;
    from = last;
  } while (from !== undefined);
}

/** What `done` is told, or why it can't run. */
export async function summariseTree(draft: Draft, keys: CrawlKeys, id: string): Promise<TreeSummary | string> {
  const { succeeded = 0, failed = 0 } = (await draft.getJson<Tree>(keys.trees.key(id))) ?? {};
  const reports: JsonValue[] = [];
  let size = 0;
  for await (const [, stored] of reportsOf(draft, keys, id)) {
    size += stored.length;
    if (size > LIMITS.pageOutput.value)
      return `its reports are over the limit of ${formatSize(LIMITS.pageOutput.value)}`;
    for (const report of parseStored<JsonValue[]>(stored)) reports.push(report);
  }
  return { reports, succeeded, failed };
}

/** Deletes a tree whose `done` has run, and gives its counts. */
async function deleteTree(
  draft: Draft,
  keys: CrawlKeys,
  id: string,
): Promise<Pick<Tree, 'succeeded' | 'failed' | 'partial' | 'notFound'>> {
  const tree = await draft.getJson<Tree>(keys.trees.key(id));
  draft.delete(keys.trees.key(id));
  for await (const [key] of reportsOf(draft, keys, id)) draft.delete(key);
  return tree ?? { succeeded: 0, failed: 0 };
}
