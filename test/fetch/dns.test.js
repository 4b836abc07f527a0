// The system's own resolver, in a namespace whose only name server is the test's.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import test from 'node:test';
import { eventually, scratchFolder } from '../support/folder.js';
import { findProgram, needs } from '../support/programs.js';

const mayMakeNamespaces = spawnSync('unshare', ['--net', '--mount', 'true']).status === 0;
const skip = needs('iproute2') || (!mayMakeNamespaces && 'needs root, to make a network namespace');
const URLS = Array.from({ length: 12 }, (_, n) => `http://broken${n}.test/`);
const [NO_ERROR, SERVFAIL] = [0, 2];

/** It answers SERVFAIL for every domain, and `rootCode` for the root. */
const nameServer = (rootCode) => `
  if (require('node:worker_threads').isMainThread) {
    const server = require('node:dgram').createSocket('udp4', (query, { port, address }) => {
      const reply = query.subarray(0, query.indexOf(0, 12) + 5).fill(0, 6, 12);
      reply.writeUInt16BE(0x8180 | (query[12] === 0 ? ${rootCode} : ${SERVFAIL}), 2);
      server.send(reply, port, address);
    });
    server.bind(53, '127.0.0.1').unref();
  }`;

function run(t, server) {
  const folder = scratchFolder(t);
  folder.write('resolv.conf', 'nameserver 127.0.0.1\n');
  folder.write('dns.cjs', server);
  const script = `${findProgram('ip')} link set lo up && mount --bind resolv.conf /etc/resolv.conf && exec "$@"`;
  const args = ['run', ...URLS, '-o', 'out.jsonl', '-s', 'retryPause=10ms', '-s', 'delay=0'];
  return folder.crawld(args, { NODE_OPTIONS: '--require ./dns.cjs' }, [
    'unshare',
    '--net',
    '--mount',
    'sh',
    '-c',
    script,
    'sh',
  ]);
}

test('domains that give SERVFAIL fail, and are no outage', { skip }, async (t) => {
  for (const [rootCode, cause] of [
    [NO_ERROR, /its name servers fail/],
    [SERVFAIL, /DNS fails for this name and for others/],
  ]) {
    const { stderr } = await run(t, nameServer(rootCode)).expect(3);
    assert.match(stderr, cause);
    assert.doesNotMatch(stderr, /network seems to be down/);
  }
});

test('with no name server the crawl waits, and says so once', { skip }, async (t) => {
  const crawl = run(t, '');
  await eventually('it says so', () => /network seems to be down.*for up to 1d/.test(crawl.stderr));
  assert.match(crawl.stderr, /DNS does not answer/);
  assert.equal(crawl.code, undefined);
  await crawl.kill('SIGTERM');
  assert.equal(crawl.stderr.match(/for up to 1d/g).length, 1);
});
