import type { StepOutput } from '../../src/model/outcome.js';
import type { Effects } from './effects.js';
import { runPipeline } from './pipeline.js';
import type { Requests } from './requests.js';
import { itemWithoutSessionIds } from './session-ids.js';

/** Runs a handler and then the pipeline, under `stepTimeout`. If it rejects, none of the handler's effects count. */
export async function perform(
  attempt: string,
  effects: Effects,
  requests: Requests,
  handler: () => unknown,
): Promise<StepOutput> {
  const { runtime } = effects;
  try {
    await runtime.watch(attempt, handler);
  } finally {
    effects.end();
  }
  effects.items = effects.items.map((item) => itemWithoutSessionIds(item, effects.sessionIds?.has));
  if (runtime.spider.pipeline && effects.items.length > 0) await runtime.watch(attempt, () => runPipeline(effects));
  return effects.output(requests.pack(), requests.referrerPolicies());
}
