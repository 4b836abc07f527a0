import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { registerReceiver } from '#src/sinks/receiver.js';
import { eventually, scratchFolder } from '../support/folder.js';
import { item, items, Outbox } from '../support/outbox.js';

test('a named pipe is waited for, and its reader may leave and come back', async (t) => {
  const folder = scratchFolder(t);
  const sinks = [folder.path('pipe.csv')];
  execFileSync('mkfifo', sinks);
  const listen = () => fs.openSync(sinks[0], fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  function takeAndLeave(reader) {
    const buffer = Buffer.alloc(100);
    const text = buffer.toString('utf8', 0, fs.readSync(reader, buffer));
    fs.closeSync(reader);
    return text;
  }

  const outbox = new Outbox(t).beginRound(item('a'));
  const delivery = await outbox.open({ sinks });
  await eventually('it shows as down', () => delivery.status()[0].state === 'retrying');
  const first = listen();
  await delivery.settled();
  assert.equal(takeAndLeave(first), '\ufeffkey\na\n');
  await assert.rejects(delivery.settled(outbox.add(item('b')).span), { code: 'EPIPE' });
  await delivery.close();

  const second = listen();
  await outbox.deliver({ sinks });
  assert.equal(takeAndLeave(second), '\ufeffkey\nb\n');
});

test('/dev/null takes everything', async (t) => {
  const delivery = await new Outbox(t).beginRound(item('a')).open({ sinks: ['/dev/null'] });
  await delivery.settled();
  assert.deepEqual(delivery.status(), [{ name: '/dev/null', state: 'ok', backlog: 0, error: null }]);
});

test(
  'a full disk is fatal, with a message that says so',
  { skip: !fs.existsSync('/dev/full') && 'needs Linux' },
  async (t) => {
    const delivery = new Outbox(t).beginRound(item('a')).deliver({ sinks: ['/dev/full'] });
    await assert.rejects(delivery, { name: 'OperationError', message: /^Can't write \/dev\/full: the disk is full/ });
  },
);

test('a slow receiver builds a backlog, holds no other sink up, and its successor resumes', async (t) => {
  const folder = scratchFolder(t);
  const outbox = new Outbox(t).beginRound(item('a'));
  const received = [];
  const slow = registerReceiver(async (batch) => {
    if (received.push(...batch) > 1) await new Promise(() => {});
  });
  const delivery = await outbox.open({ sinks: [slow.spec, folder.path('out.jsonl')] });
  await delivery.settled();
  const { size } = outbox.span;
  delivery.committed(outbox.add(...items('b', 'c')).span);
  await eventually('both get the batch', () => delivery.status()[1].backlog === 0 && received.length === 3);
  assert.deepEqual(
    [delivery.drained, delivery.backlog, folder.rows('out.jsonl').length],
    [false, outbox.span.size - size, 3],
  );
  slow.unregister();
  await delivery.close();

  const next = registerReceiver(async (batch) => received.push(...batch));
  await outbox.deliver({ sinks: [next.spec] });
  assert.deepEqual([received.map(({ key }) => key).join(''), outbox.logs], ['abcbc', []]);
});
