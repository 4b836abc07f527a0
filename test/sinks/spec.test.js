import assert from 'node:assert/strict';
import test from 'node:test';
import { resolveFeed, resolveSink, sinkName, touchesFiles } from '#src/sinks/spec.js';

test('paths become absolute, and stdout has one spelling', () => {
  const written = ['a.jsonl', '../b.CSV', 'hook.ts', '-', '/dev/stdout', '/dev/null'];
  assert.deepEqual(
    written.map((sink) => resolveSink(sink, '/x/y')),
    ['/x/y/a.jsonl', '/x/b.CSV', '/x/y/hook.ts', '-', '-', '/dev/null'],
  );
  assert.deepEqual([resolveFeed('feed.log', '/x'), resolveFeed('/dev/stdout', '/x')], ['/x/feed.log', '-']);
  assert.throws(() => resolveFeed('feed.csv', '/x'), /JSON lines/);
});

test('a wrong sink is refused, without showing its password', () => {
  const wrong = {
    'items.json': /name the file \*\.jsonl/,
    '': /no sink for ""/,
    'redis://u:hunter2@db.test/0': /no sink for redis:\/\/ URLs/,
    'postgres:/u:hunter2@db.test/d?table=t': /no sink for/,
    'postgres://u:hunter2@db.test/d': /names no table/,
    'postgres://u:hunter2/x@db.test/d?table=t': /%2F/,
    'postgres://u:12/hunter2@db.test/d?table=t': /%2F/,
    'postgres://u:12#hunter2@db.test/d?table=t': /%23/,
    'postgres://u:hunter2%@db.test/d?table=t': /%25/,
    'postgres://u:hunter2@db.test/d?table=a;b': /bad table name/,
    'postgres://u:hunter2@db.test/d?table=crawld_sinks': /holds the cursors/,
    'mysql://u:hunter2@db.test?table=t': /names no database/,
  };
  for (const [sink, message] of Object.entries(wrong)) {
    assert.throws(() => resolveSink(sink, '/x'), { name: 'UsageError', message }, sink);
    assert.throws(
      () => resolveSink(sink, '/x'),
      (error) => !error.message.includes('hunter2'),
      sink,
    );
  }
});

test('a name holds no password', () => {
  assert.equal(sinkName('postgres://u:p%40ss@db.test:5/d?password=x&table=s.t'), 'postgres://u@db.test:5/d?table=s.t');
});

test("a database URL that names this machine's files counts as touching them", () => {
  const sinks = [
    '-',
    'postgres://db.test/d?table=t',
    'postgres://db.test/d?table=t&sslkey=/k',
    'postgres:///d?table=t',
    '/a.csv',
  ];
  assert.deepEqual(sinks.map(touchesFiles), [false, false, true, true, true]);
});
