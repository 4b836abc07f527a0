// An entry for a step's `done` or `failed` fetches nothing, so no other check applies to it.
import type { CrawlRequest } from '../../model/request.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';
import type { CrawlConfig } from '../config.js';
import { summariseTree } from '../pipeline/trees.js';
import { type Check, type Decision, end } from './check.js';

export function hookCheck(draft: Draft, keys: CrawlKeys, config: () => CrawlConfig): Check {
  async function decideDone(request: CrawlRequest): Promise<Decision> {
    const summary = await summariseTree(draft, keys, request.id);
    return typeof summary === 'string' ? end({ kind: 'hook', request, error: summary }) : { kind: 'hook', summary };
  }

  return ({ request }) => {
    if (!request.hook) return undefined;
    const step = config().step(request.options.step);
    const isDone = request.hook.name === 'done';
    // An edit of the spider may have taken the hook away.
    if (!(isDone ? step?.hasDone : step?.hasFailed)) return end({ kind: 'hook', request });
    return isDone ? decideDone(request) : { kind: 'hook' };
  };
}
