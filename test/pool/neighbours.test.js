import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { eventually } from '../support/folder.js';
import { startRig, threadOf } from './rig.js';

const settings = { stepTimeout: '1d' };

// They mostly wait for the pool's limits.
describe('steps that run on', { concurrency: true }, () => {
  test("another crawl's request leaves the thread that a step holds, and the two don't meet again", async (t) => {
    const { once, finish, site, release, isLooping, pool } = await startRig(t, { settings });
    const trapped = finish('/plain/held', { crawl: 'other' });
    await eventually('its request is open', () => site.paths().length === 1);
    const looping = once('/announceLoop');
    await eventually('the step loops', isLooping);
    release();
    assert.equal((await looping).kind, 'lost');
    const { kind, losses } = await trapped;
    assert.deepEqual([kind, losses], ['page', 1]);

    const own = threadOf(await finish('/plain'));
    assert.notEqual(own, threadOf(await finish('/plain', { crawl: 'other' })));
    await pool.close();
  });

  test('an interrupted step that waits is given up, while open requests beside it finish', async (t) => {
    const { once, site, release, pool, threadCount } = await startRig(t, { settings });
    const [waiting, open] = [once('/never', { attempt: 'a' }), once('/plain/held', { attempt: 'b' })];
    await eventually('both are sent', () => site.paths().length === 2);
    pool.interrupt(['a', 'b']);
    assert.deepEqual(await waiting, { kind: 'lost', attempt: 'a' });
    release();
    assert.equal((await open).kind, 'page');
    await eventually("the step's thread ends", () => threadCount() === 0);
  });

  test('the step of a POST gets longer to end by itself', async (t) => {
    const { once, site, pool } = await startRig(t, { settings });
    const posted = once('/wait/3000', { attempt: 'a', method: 'POST' });
    await eventually('it is sent', () => site.paths().length === 1);
    pool.interrupt(['a']);
    assert.equal((await posted).kind, 'page');
  });
});
