// Posts each batch of items to a URL, as JSON:
//
//   crawld run https://example.com/ -o examples/webhook-sink.ts -p webhook=https://hooks.example.com/items
//
// Add -p webhookToken=… to send a bearer token. After a crash a record may come again, with the same `id`.
import type { SinkModule, SinkSetup } from 'crawld';

let setup: SinkSetup;

async function post(message: object): Promise<void> {
  const { webhook, webhookToken } = setup.params;
  const response = await fetch(webhook, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(webhookToken && { authorization: `Bearer ${webhookToken}` }) },
    body: JSON.stringify({ crawl: setup.crawl, ...message }),
    // Following a redirect could turn the POST into a GET, and lose the batch.
    redirect: 'error',
  });
  await response.body?.cancel();
  // crawld tries the batch again after a throw, with longer and longer pauses.
  if (!response.ok) throw new Error(`the webhook answered ${response.status}`);
}

export default {
  open(given) {
    if (!URL.canParse(given.params.webhook)) throw new Error('give its URL with -p webhook=URL');
    setup = given;
  },
  write: (records) => post({ records }),
  remove: (removals) => post({ removals }),
} satisfies SinkModule;
