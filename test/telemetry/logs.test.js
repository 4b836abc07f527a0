import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { noCounts, noFindings } from '#src/crawl/progress.js';
import { jsonLog } from '#src/telemetry/json-log.js';
import { Logs } from '#src/telemetry/logs.js';
import { logProgress } from '#src/telemetry/progress.js';
import { logRest } from '#src/telemetry/remarks.js';
import { Terminal } from '#src/telemetry/terminal.js';

test("a crawl's last lines are kept, and a follower gets the new ones", () => {
  const logs = new Logs(() => {});
  for (let n = 0; n < 5000; n++) logs.of('a').info({ n }, 'line');
  const followed = [];
  const stop = logs.follow(({ message }) => followed.push(message));
  logs.of('b').warn({}, 'seen');
  logs.of('b').debug({}, 'below the level');
  stop();
  logs.of('b').warn({}, 'x'.repeat(100_000));
  assert.deepEqual([logs.recent('a').length, logs.recent('a')[0].fields.n, followed], [1000, 4000, ['seen']]);
  assert.equal(logs.recent().at(-1).message.length, 4097);
});

test('secrets are masked in messages and nested fields, for the crawl and the process', () => {
  const lines = [];
  const logs = new Logs(jsonLog((line) => lines.push(line), false));
  logs.hide('a', ['sesame']);
  logs
    .of('a')
    .error({ error: new Error('no sesame'), at: { urls: ['http://me:pw@x.example/?k=sesame'] } }, 'open sesame');
  logs.process.warn({}, 'stray sesame');
  const [{ time, ...first }, second] = lines.map((line) => JSON.parse(line));
  assert.deepEqual(first, {
    level: 'error',
    crawl: 'a',
    error: 'no ***',
    at: { urls: ['http://me:***@x.example/?k=***'] },
    msg: 'open ***',
  });
  assert.deepEqual([Number.isNaN(Date.parse(time)), second.msg], [false, 'stray ***']);
});

test('for the journal a line has its priority and no time', () => {
  const lines = [];
  new Logs(jsonLog((line) => lines.push(line), true)).of('a').warn({}, '100%s sure');
  assert.deepEqual(lines, ['<4>{"level":"warn","crawl":"a","msg":"100%s sure"}\n']);
});

test('no crawled text can steer a terminal or forge a line', () => {
  const text = fc.string({ unit: fc.constantFrom('\x1b', '[2J', '\r', '\n', '\x07', '\x9b', '\u202e', 'a', '书') });
  const property = fc.property(text, text, (message, url) => {
    let [shown, json] = ['', ''];
    new Logs(new Terminal({ write: (part) => (shown += part) }, false).log).process.warn({ url }, message);
    new Logs(jsonLog((line) => (json += line), false)).process.warn({ url }, message);
    for (const written of [shown, json])
      assert.doesNotMatch(written.slice(0, -1).replaceAll('\n    ', ''), /[\p{Cc}\u202e]/u);
    assert.equal(JSON.parse(json).url, url);
  });
  fc.assert(property, { seed: 3 });
});

test("the terminal shows a hold's message once, and JSON has it as a message and as the reason", () => {
  const hold = { message: 'The site looks redesigned.' };
  const status = { name: 'a', round: 2, state: 'held', hold, counts: noCounts(), findings: noFindings(), sinks: [] };
  let shown = '';
  const lines = [];
  for (const write of [new Terminal({ write: (part) => (shown += part) }, false).log, (entry) => lines.push(entry)])
    logRest(new Logs(write).of('a'), status, { outline: { steps: [] } });
  assert.equal(shown.split(hold.message).length, 2);
  assert.deepEqual(
    lines.map(({ message, fields }) => [message, fields.reason]),
    [
      [hold.message, undefined],
      ['round held', hold.message],
    ],
  );
});

test('progress is logged only when something has changed', async (t) => {
  t.mock.timers.enable({ apis: ['setInterval'] });
  const logs = new Logs(() => {});
  const status = { name: 'a', state: 'running', round: 1, reason: null, counts: { fetched: 0 } };
  t.after(
    logProgress(
      async () => [status, { ...status, name: 'b', state: 'idle' }],
      (name) => logs.of(name),
    ),
  );
  for (const fetched of [5, 5, 5, 9]) {
    status.counts.fetched = fetched;
    t.mock.timers.tick(60_000);
    await new Promise(setImmediate);
  }
  assert.deepEqual(
    logs.recent().map(({ crawl, fields }) => [crawl, fields.fetched]),
    [
      ['a', 5],
      ['a', 9],
    ],
  );
});
