// How long it takes to read all current items in the site's order, and how much memory.
//
//   node bench/order.js [ITEMS] [ITEMS_A_PAGE]
//
// It fills a store as a crawl of a shop would: a listing whose pages link 50 pages each, which give the items.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { digest, requestId } from '#src/model/identity.js';
import { packLinks } from '#src/model/links.js';
import { CurrentItems } from '#src/sinks/current-items.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openScratchStore } from '#src/store/level.js';

const LINKS_A_PAGE = 50;
const keys = keysOfCrawl('shop');
const [LIST, NEXT, DETAIL] = [{ step: 'list' }, { step: 'list', role: 'next' }, { step: 'product' }];
const linkTo = (url, options, anchor) => ({ id: requestId(url, options), url, options, anchor });
const listPage = (n, options) => linkTo(`https://shop.test/all?page=${n + 1}`, options, 'Next');

async function fill(store, count, perPage) {
  const first = listPage(0, LIST);
  await store.batch([
    { key: keys.progress, value: JSON.stringify({ round: 1, ledgerSize: count }) },
    { key: keys.startIds.key(0), value: Buffer.from(first.id, 'base64url') },
    { key: keys.pages.key(first.id), value: JSON.stringify({ ...first, round: 1 }) },
  ]);
  for (let [list, n] = [0, 0]; n < count; list++) {
    const links = [listPage(list + 1, NEXT)];
    const writes = [];
    while (links.length <= LINKS_A_PAGE && n < count) {
      const link = linkTo(`https://shop.test/product/${n}`, DETAIL, `Product ${n}`);
      links.push(link);
      for (let place = 0; place < perPage && n < count; place++, n++) {
        const item = { n, title: `Product ${n}`, price: n / 100, inStock: n % 3 > 0, sku: digest(`${n}`) };
        const entry = { addition: [1, n], key: `${n}`, kind: 'product', json: JSON.stringify(item), url: link.url };
        const value = JSON.stringify({ ...entry, page: link.id, place, round: 1, changedAt: Date.now() });
        writes.push({ key: keys.ledger.key(digest(entry.key)), value });
      }
    }
    await store.batch([...writes, { key: keys.links.key(listPage(list, NEXT).id), value: packLinks(links) }]);
  }
}

/** Without the tables that LevelDB maps, which the system may take back at any time. */
const ownMemory = () => Number(/RssAnon:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]) / 1024;

async function read(store) {
  const delay = monitorEventLoopDelay();
  const [cpu, before] = [process.cpuUsage(), ownMemory()];
  const seconds = () => ((process.cpuUsage(cpu).user + process.cpuUsage(cpu).system) / 1e6).toFixed(1);
  let [count, peak, ordering] = [0, before, undefined];
  const timer = setInterval(() => (peak = Math.max(peak, ownMemory())), 50);
  delay.enable();
  for await (const batch of new CurrentItems(store, keys).inOrder()) {
    ordering ??= seconds();
    for (const json of batch) if (!json.startsWith(`{"n":${count++},`)) throw new Error(`${json} is out of place.`);
  }
  clearInterval(timer);
  console.log(
    `${count} items: ${seconds()} s of CPU, of which ${ordering} s to order them; ` +
      `${Math.round(peak - before)} MB more memory; longest pause ${Math.round(delay.max / 1e6)} ms`,
  );
}

const [count = 1e6, perPage = 1] = process.argv.slice(2).map(Number);
const folder = process.env.ORDER_STORE ?? fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-order-'));
const store = await openScratchStore(folder);
const isFilled = (await store.getMany([keys.progress]))[0] !== undefined;
await (isFilled ? read(store) : fill(store, count, perPage));
await store.close();
if (!process.env.ORDER_STORE) {
  // A process of its own reads, so that filling the store is not in its figures.
  execFileSync(process.execPath, [import.meta.filename], {
    stdio: 'inherit',
    env: { ...process.env, ORDER_STORE: folder },
  });
  fs.rmSync(folder, { recursive: true });
}
