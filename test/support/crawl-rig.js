// A crawl in this process, on a real store and a real pool, so that a test can run many rounds and crash it at will.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after } from 'node:test';
import { bundleText, installBundle } from '#src/bundle/bundle.js';
import { describeSpider } from '#src/bundle/describe.js';
import { Crawl } from '#src/crawl/crawl.js';
import { previewReplay } from '#src/crawl/replay/preview.js';
import { Capacity } from '#src/politeness/capacity.js';
import { HostGate } from '#src/politeness/gate.js';
import { localBackend } from '#src/pool/backend.js';
import { Pool } from '#src/pool/pool.js';
import { keysOfCrawl } from '#src/store/keys.js';
import { openLevelStore } from '#src/store/level.js';
import { scanJson, scanPages } from '#src/store/reading.js';
import { parseLines } from './folder.js';

const ignore = () => undefined;
const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
const observer = { request: ignore, response: ignore, items: ignore, commit: ignore };
const defaults = { delay: '0', hostConcurrency: 8, retryPause: '5ms' };

const bundleFolder = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-bundles-'));
const pool = new Pool({ threads: 1, threadIdle: 60_000, threadMemory: 2 ** 30, bundleFolder });
after(async () => {
  await pool.close();
  fs.rmSync(bundleFolder, { recursive: true });
});

export class Crash extends Error {}

/** Follows every link, and gives each page's title. */
export const titlesSpider = (...start) => `{ start: ${JSON.stringify(start)},
  steps: { any(page) { page.emit({ title: page.title }); page.follow(page.css('a')); } } }`;

export const titlesOf = (items) => items.map(({ title }) => title).sort();

/** `spider` is the text of a spider's object. Change `rig.spider`, `rig.settings` or `rig.params` between openings. */
export async function crawlRig(t, spider, settings = {}) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-rig-'));
  const store = await openLevelStore(path.join(root, 'store'));
  const archiveFolder = path.join(root, 'archive');
  const keys = keysOfCrawl('rig');
  const rows = (name) => parseLines(fs.readFileSync(path.join(root, name), 'utf8'));
  const described = new Map();
  let crawl;
  t.after(async () => {
    await crawl?.close();
    await store.close();
    fs.rmSync(root, { recursive: true });
  });

  async function describe(text, params) {
    const bundle = await bundleText(`export default ${text};`, 'spider.js');
    await installBundle(bundleFolder, bundle);
    return { bundle, outline: await describeSpider(bundle, params, pool.run) };
  }

  /** Batch number `crash.at` fails, before or after it is stored, and so does everything after it. */
  function crashing(crash) {
    let batches = 0;
    return {
      getMany: (wanted) => store.getMany(wanted),
      range: (range, limit) => store.range(range, limit),
      async batch(writes) {
        const number = ++batches;
        if (number < crash.at || (number === crash.at && crash.stored)) await store.batch(writes);
        if (number === crash.at) crash.onCrash?.(writes);
        if (number >= crash.at) throw new Crash();
      },
    };
  }

  const rig = {
    spider,
    settings,
    params: {},
    store,
    keys,
    /** Set `gate` and `capacity` to share them between openings, and `store` or `run` to come between the parts. `now` is the clock. */
    wiring: {},
    runJob: pool.run,
    archiveFolder,
    async definition() {
      const memo = JSON.stringify([rig.spider, rig.params]);
      if (!described.has(memo)) described.set(memo, await describe(rig.spider, rig.params));
      const { bundle, outline } = described.get(memo);
      return {
        name: 'rig',
        bundle: { hash: bundle.hash, behaviour: bundle.behaviour, file: bundle.file },
        outline,
        startHosts: [],
        params: rig.params,
        settings: rig.settings,
        sinks: [path.join(root, 'out.jsonl')],
        changes: path.join(root, 'changes.jsonl'),
        folder: root,
        trusted: true,
      };
    },
    /** Opens it anew, as a new process would. */
    async open(crash) {
      await crawl?.close();
      crawl = undefined;
      const { gate = new HostGate(), capacity = new Capacity(32), run = pool.run } = rig.wiring;
      const backend = localBackend(crash ? crashing(crash) : (rig.wiring.store ?? store), run);
      const shared = { gate, capacity, now: rig.wiring.now, defaults, log, observer };
      const env = { ...shared, backend, archiveFolder, onRest: ignore, onCrash: ignore };
      return (crawl = await Crawl.open(await rig.definition(), env));
    },
    /** What `crawld run` does. Gives the status that the crawl comes to rest with. */
    async run(crash) {
      await (await rig.open(crash)).start();
      const status = await crawl.settled();
      await crawl.close();
      return status;
    },
    /** Runs round number `round` to its end, through one crash for each member of `crashes`. */
    async runThrough(round, crashes) {
      for (const crash of [...crashes, undefined]) {
        try {
          const status = (await rig.open(crash)).status();
          if (status.round === round && status.state === 'idle') break;
          await crawl.start();
          await crawl.settled();
        } catch (error) {
          if (!(error instanceof Crash)) throw error;
        }
      }
      return crawl.status();
    },
    async preview() {
      const options = { store, run: pool.run, archiveFolder, scratchFolder: root, defaults, log };
      const changes = [];
      for await (const change of previewReplay(await rig.definition(), options)) changes.push(change);
      return changes;
    },
    items: () => rows('out.jsonl'),
    feed: () => rows('changes.jsonl'),
    /** The changes of one round, as sorted text. */
    changes: (round) =>
      rig
        .feed()
        .flatMap((row) => (row.round === round ? [`${row.change} ${row.key}`] : []))
        .sort(),
    async table(name) {
      const values = [];
      for await (const [, value] of scanJson(store, keys[name].all)) values.push(value);
      return values;
    },
    record: async (url) => (await rig.table('pages')).find((record) => record.url === url),
    async keyCount() {
      let count = 0;
      for await (const entries of scanPages(store, keys.all)) count += entries.length;
      return count;
    },
  };
  return rig;
}
