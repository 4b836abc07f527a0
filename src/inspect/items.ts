// All the items that a query asks for, as JSON lines.
import { CurrentItems } from '../sinks/current-items.js';
import { type ItemQuery, selectionOf } from './item-query.js';
import type { Subject } from './subject.js';

export async function* exportLines({ store, keys }: Subject, query: ItemQuery): AsyncGenerator<string> {
  for await (const items of new CurrentItems(store, keys).inOrder(selectionOf(query)))
    yield items.map((json) => `${json}\n`).join('');
}
