import assert from 'node:assert/strict';
import test from 'node:test';
import { nextRunAt, parseSchedule } from '#src/daemon/scheduling/schedule.js';

const NEVER_HERE = { startedAt: 0, endedAt: 0 };

const NOW = Date.parse('2030-12-01T00:00:00Z');

async function next(written, timezone, status, lastRun = NEVER_HERE) {
  const at = nextRunAt(
    await parseSchedule(written, timezone),
    { state: 'idle', reason: null, ...status },
    lastRun,
    NOW,
  );
  return at && new Date(at).toISOString();
}

const ran = (startedAt, endedAt = startedAt) => ({ startedAt, endedAt });

test('an interval counts from the start of the last round', async () => {
  assert.equal(
    await next('6h', undefined, ran('2030-01-01T00:00:00Z', '2030-01-01T01:00:00Z')),
    '2030-01-01T06:00:00.000Z',
  );
});

test('cron follows its time zone over a change of the clocks, and leaves out times that pass during a round', async () => {
  assert.equal(await next('0 9 * * *', 'Europe/Berlin', ran('2030-03-29T08:00:00Z')), '2030-03-30T08:00:00.000Z');
  assert.equal(await next('0 9 * * *', 'Europe/Berlin', ran('2030-03-30T08:00:00Z')), '2030-03-31T07:00:00.000Z');
  assert.equal(
    await next('CRON_TZ=Asia/Tokyo 0 9 * * *', undefined, ran('2030-03-30T08:00:00Z')),
    '2030-03-31T00:00:00.000Z',
  );
  assert.equal(
    await next('@hourly', 'UTC', ran('2030-01-01T00:00:00Z', '2030-01-01T02:10:00Z')),
    '2030-01-01T03:00:00.000Z',
  );
});

test('an hour that the clocks repeat gives one round', async () => {
  assert.equal(
    await next('30 2 * * *', 'Europe/Berlin', ran('2030-10-27T00:30:00Z', '2030-10-27T01:10:00Z')),
    '2030-10-28T01:30:00.000Z',
  );
});

test('only an idle or held crawl, or one that has spent maxPages, is due', async () => {
  const round = ran('2030-01-01T00:00:00Z');
  for (const state of ['running', 'paused', 'stopped'])
    assert.equal(await next('1h', undefined, { ...round, state }), undefined);
  assert.ok(await next('1h', undefined, { ...round, state: 'stopped', outOfPages: true }));
  assert.equal(await next('1h', undefined, ran(null)), 0);
});

test('a held crawl is due at its usual times, and never at once after a look', async () => {
  const held = { state: 'held', startedAt: '2030-01-01T00:00:00Z', endedAt: null };
  const looked = (from, to) => ({
    startedAt: Date.parse(`2030-01-02T${from}Z`),
    endedAt: Date.parse(`2030-01-02T${to}Z`),
  });
  assert.equal(await next('1h', undefined, held), '2030-01-01T01:00:00.000Z');
  assert.equal(await next('1h', undefined, held, looked('05:00', '05:10')), '2030-01-02T06:00:00.000Z');
  assert.equal(await next('1h', undefined, held, looked('05:00', '07:10')), '2030-01-02T08:10:00.000Z');
  assert.equal(await next('@hourly', 'UTC', held, looked('05:00', '07:10')), '2030-01-02T08:00:00.000Z');
});

test('after a clock that was a year ahead one round is due at once, and the next as usual', async () => {
  const ahead = { state: 'held', ...ran('2031-12-01T00:00:00Z') };
  const [then, justNow] = [Date.parse(ahead.startedAt), NOW - 1000].map((at) => ({ startedAt: at, endedAt: at }));
  for (const [written, after] of [
    ['1h', '2030-12-01T00:59:59.000Z'],
    ['TZ=UTC 0 9 * * *', '2030-12-01T09:00:00.000Z'],
  ]) {
    assert.ok(Date.parse(await next(written, undefined, { ...ahead, state: 'idle' }, then)) < NOW);
    assert.equal(await next(written, undefined, ahead, justNow), after);
  }
});

test('a wrong schedule says what is wrong', async () => {
  const refusals = [
    ['5', undefined, /unit/],
    ['10ms', undefined, /shortest interval is 100ms/],
    ['02:30', undefined, /time of day/],
    ['61 * * * *', undefined, /61/],
    ['0 0 30 2 *', undefined, /never comes/],
    ['daily', undefined, /cron expression such as/],
    ['0 9 * * *', 'Mars/Olympus', /no time zone "Mars\/Olympus"/],
    ['TZ=UTC 0 9 * * *', 'UTC', /two time zones/],
    ['1h', 'UTC', /interval has no time zone/],
  ];
  for (const [written, timezone, message] of refusals)
    await assert.rejects(parseSchedule(written, timezone), { name: 'UsageError', message });
});
