import assert from 'node:assert/strict';
import test from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Mailbox } from '#src/crawl/mailbox.js';
import { eventually } from '../support/folder.js';

function mailboxThatGathers(t, gatherMs) {
  const turns = [];
  const mailbox = new Mailbox({
    take: async (arrivals, commands) => (turns.push([...arrivals, ...commands]), commands.map(() => ({ count: 0 }))),
    mostArrivals: () => 100,
    nextIn: () => Infinity,
    gatherMs,
    failed: assert.fail,
  });
  t.after(() => mailbox.shut());
  async function deliver(...arrivals) {
    for (const arrival of arrivals) {
      mailbox.deliver(arrival);
      await nextTurn().then(nextTurn);
    }
  }
  return { mailbox, turns, deliver };
}

test('arrivals gather until there are enough, and a command does not wait', async (t) => {
  const { mailbox, turns, deliver } = mailboxThatGathers(t, (arrivals) => (arrivals < 3 ? 60_000 : 0));
  await deliver(1, 2, 3, 4, 5);
  await mailbox.send('stop');
  assert.deepEqual(turns, [[1], [2, 3, 4], [5, 'stop']]);
});

test('an arrival that stays alone gets its turn after the wait', async (t) => {
  const { turns, deliver } = mailboxThatGathers(t, () => 50);
  await deliver(1, 2);
  await eventually('both have had a turn', () => turns.flat().join() === '1,2');
});
