// Stops the file sinks at each of their writes in turn, as a kill or a freeze would, and lets another process go on.
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import fs from 'node:fs';
import test from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { scratchFolder } from '../support/folder.js';
import { items, Outbox } from '../support/outbox.js';

const SEED = Number(process.env.SEED ?? 1);
const FOREIGN = '{"mine":true}\n';

/** The simulated process that a call belongs to. */
const running = new AsyncLocalStorage();
const kindsStopped = new Set();

const handle = await fs.promises.open(import.meta.filename);
const fileHandle = Object.getPrototypeOf(handle);
await handle.close();

// Nothing here loses power, and real syncs would only slow the hundreds of runs down.
fileHandle.datasync = fileHandle.sync = async () => {};
for (const [owner, kind] of [
  ...['link', 'rename', 'writeFile', 'rm'].map((name) => [fs.promises, name]),
  [fileHandle, 'write'],
  [fileHandle, 'datasync'],
]) {
  const real = owner[kind];
  owner[kind] = async function (...args) {
    const tear = () => kind === 'write' && real.call(this, args[0], args[1], args[2] >> 1, args[3]);
    await running.getStore()?.reach(kind, tear);
    return real.apply(this, args);
  };
}

/** Delivers until the `stopAt`th write. Then gives a function that lets the process go on, or `undefined` if it finished. */
function runUntil(outbox, outputs, stopAt) {
  return new Promise((resolve, reject) => {
    let writes = 0;
    let replaced = false;
    async function reach(kind, tear) {
      if (++writes !== stopAt) return;
      kindsStopped.add(kind);
      await tear?.();
      await nextTurn();
      replaced = true;
      await new Promise((wake) =>
        resolve((how) => (wake(how === 'die' ? Promise.reject(new Error('killed')) : undefined), ended)),
      );
    }
    async function batch(batched) {
      await reach('cursor');
      if (replaced) throw new Error('fenced');
      await outbox.store.batch(batched);
      await reach('after cursor');
    }
    const ended = running
      .run({ reach }, () => outbox.deliver({ ...outputs, store: { ...outbox.store, batch } }))
      .then(() => resolve(undefined), reject);
  });
}

/** Plays the rounds. `stops` says at which write each run stops, counted from its start. Tells how many were stopped. */
async function play(t, { file, rounds, stops, keepRounds = 'all', stale }) {
  const folder = scratchFolder(t);
  const outbox = new Outbox(t);
  const isFeed = file === 'feed.jsonl';
  const outputs = {
    [isFeed ? 'changes' : 'sinks']: isFeed ? folder.path(file) : [folder.path(file)],
    settings: { keepRounds },
  };
  const numbered = (number) => file.replace('.', `.${number}.`);
  const frozen = [];
  let stopped = 0;
  folder.write(file, FOREIGN);

  for (const chunks of rounds) {
    outbox.beginRound();
    for (const keys of chunks) outbox.add(...items(...keys));
    for (const stopAt of stops) {
      const goOn = await runUntil(outbox, outputs, stopAt);
      if (!goOn) continue;
      stopped++;
      if (stale) frozen.push(goOn);
      else await goOn('die');
    }
    await outbox.deliver(outputs);
  }
  for (const goOn of frozen) await goOn();

  const line = (key, round) => {
    if (isFeed) return `${JSON.stringify({ change: 'added', key, round, item: { key }, before: null })}\n`;
    return file.endsWith('.csv') ? `${key}\n` : `{"key":"${key}"}\n`;
  };
  const texts = rounds.map((chunks, index) => {
    const text = chunks
      .flat()
      .map((key) => line(key, index + 1))
      .join('');
    return file.endsWith('.csv') && text ? `\ufeffkey\n${text}` : text;
  });
  const names = fs.readdirSync(folder.root).filter((name) => !name.startsWith('.'));
  if (isFeed) assert.deepEqual([names, folder.read(file)], [[file], FOREIGN + texts.join('')]);
  else {
    const earlier = texts.slice(0, -1).slice(keepRounds === 'all' ? 0 : -keepRounds);
    const numbers = names.flatMap((name) => /\d+/.exec(name)?.map(Number) ?? []).sort((a, b) => a - b);
    assert.deepEqual([...numbers.map(numbered), file].map(folder.read), [FOREIGN, ...earlier, texts.at(-1)]);
  }
  return stopped;
}

const ROUNDS = [[['a', 'b'], ['c']], [], [['a', 'b'], ['c']], [['a', 'd']]];

for (const file of ['out.jsonl', 'out.csv', 'feed.jsonl']) {
  for (const stale of [false, true]) {
    test(`${file} has each item once when ${stale ? 'a frozen leader wakes up' : 'the process is killed'} at any write`, async (t) => {
      let stopAt = 1;
      while (await play(t, { file, rounds: ROUNDS, stops: [stopAt], stale })) stopAt++;
      assert.ok(stopAt > 5);
    });
  }
}

test('a leader that sleeps through several rounds touches neither an empty file nor a number that is free again', async (t) => {
  const rounds = [[['a']], [['b']], [['c']], []];
  for (let stopAt = 1; await play(t, { file: 'out.jsonl', rounds, stops: [stopAt], keepRounds: 1, stale: true });)
    stopAt++;
});

test('random rounds survive several kills in a row', async (t) => {
  const keys = fc.array(fc.constantFrom('a', 'é', '茶'), { minLength: 1, maxLength: 3 });
  const scenario = fc.record({
    file: fc.constantFrom('out.jsonl', 'out.csv', 'feed.jsonl'),
    rounds: fc.array(fc.array(keys, { maxLength: 2 }), { minLength: 2, maxLength: 4 }),
    stops: fc.array(fc.integer({ min: 1, max: 14 }), { minLength: 2, maxLength: 4 }),
    keepRounds: fc.constantFrom('all', 1, 2),
    stale: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(scenario, async (given) => void (await play(t, given))),
    { seed: SEED, numRuns: 40 },
  );
  assert.deepEqual([...kindsStopped].sort(), [
    'after cursor',
    'cursor',
    'datasync',
    'link',
    'rename',
    'rm',
    'write',
    'writeFile',
  ]);
});
