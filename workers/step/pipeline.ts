import type { JsonObject } from '../../src/model/json.js';
import type { EmittedItem } from '../../src/model/outcome.js';
import { Mistake, within } from '../../src/spider/mistake.js';
import { errorText } from './error-text.js';
import { itemText, type Effects } from './effects.js';

/** Each function gets a copy, so one that throws halfway leaves the item as it was. */
async function pass(emitted: EmittedItem, effects: Effects): Promise<EmittedItem | undefined> {
  const { spider, loaded } = effects.runtime;
  let { json } = emitted;
  for (const [index, stage] of spider.pipeline!.entries()) {
    try {
      const item: unknown = await stage(JSON.parse(json) as JsonObject);
      if (item === null) return undefined;
      if (item === undefined)
        throw new Mistake('this function gave nothing. Return the item, or null to drop it', ['pipeline', index]);
      json = within('pipeline', () => within(index, () => itemText(item)));
    } catch (error) {
      if (spider.failFast !== false) throw error;
      effects.note(`pipeline[${index}] failed and was passed over`);
      effects.log('warn', `pipeline[${index}] was passed over: ${errorText(error, loaded)}`);
    }
  }
  effects.grow(json.length - emitted.json.length);
  return { ...emitted, json };
}

export async function runPipeline(effects: Effects): Promise<void> {
  const kept: EmittedItem[] = [];
  for (const emitted of effects.items) {
    const item = await pass(emitted, effects);
    if (item) kept.push(item);
  }
  effects.items = kept;
}
