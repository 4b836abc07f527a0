import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { Systemd } from '#src/daemon/systemd.js';
import { eventually, PROJECT, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { logged, startService } from '../support/service.js';
import { startSite } from '../support/site.js';

const skip = needs('systemd', 'perl');

// Node has no Unix datagram sockets.
const LISTENER = `$| = 1; socket(S, AF_UNIX, SOCK_DGRAM, 0) && bind(S, pack_sockaddr_un($ARGV[0])) or die $!;
  print "$text\\n" while defined recv(S, $text, 4096, 0);`;

/** A datagram socket of the test's own, as systemd would give. */
async function listen(t, folder) {
  const socket = { path: folder.path('notify'), heard: '', feeds: () => socket.heard.split('WATCHDOG=1').length - 1 };
  const listener = spawn('perl', ['-MSocket', '-e', LISTENER, socket.path]);
  t.after(() => listener.kill());
  listener.stdout.on('data', (text) => (socket.heard += text));
  await eventually('the socket exists', () => fs.existsSync(socket.path));
  return socket;
}

test('systemd-analyze accepts the unit and its drop-in without a word', { skip }, (t) => {
  const folder = scratchFolder(t);
  fs.cpSync(`${PROJECT}/deploy/crawld.service`, folder.path('crawld.service'));
  fs.cpSync(`${PROJECT}/deploy/render.conf`, folder.path('crawld.service.d/render.conf'));
  const { status, stderr } = spawnSync('systemd-analyze', ['verify', folder.path('crawld.service')], {
    encoding: 'utf8',
  });
  assert.deepEqual([status, stderr.split('\n').filter((line) => line.includes('crawld'))], [0, []]);
});

test('the service says that it is ready, reloading and stopping, and feeds the watchdog', { skip }, async (t) => {
  const folder = scratchFolder(t);
  const socket = await listen(t, folder);
  folder.write('crawld.yaml', 'crawls: {}');
  const service = await startService(folder, ['--config', 'crawld.yaml'], {
    NOTIFY_SOCKET: socket.path,
    WATCHDOG_USEC: '300000',
  });
  await eventually('it is fed again and again', () => socket.feeds() >= 3);
  service.child.kill('SIGHUP');
  await eventually('the reload ends', () => /RELOADING=1[^]*READY=1/.test(socket.heard));
  assert.equal((await service.kill('SIGTERM')).code, 0);
  await eventually('the stop is heard', () => socket.heard.includes('STOPPING=1'));
  assert.match(socket.heard, /^READY=1/);
  assert.doesNotMatch(service.stderr, /"error"/);
});

test('the watchdog starves while the store does not answer', { skip }, async (t) => {
  const socket = await listen(t, scratchFolder(t));
  Object.assign(process.env, { NOTIFY_SOCKET: socket.path, WATCHDOG_USEC: '30000' });
  const systemd = new Systemd({ error() {} });
  t.after(() => systemd.close());
  let probes = 0;
  systemd.feedWatchdog(() => (++probes <= 2 ? Promise.resolve() : Promise.reject(new Error('no answer'))));
  await eventually('many probes have failed', () => probes > 10);
  await systemd.notify('STATUS=last');
  await eventually('all is heard', () => socket.heard.includes('STATUS=last'));
  assert.equal(socket.feeds(), 2);
});

test('both units outlive a process that the kernel kills', () => {
  for (const unit of ['crawld', 'crawld-worker'])
    assert.match(fs.readFileSync(`${PROJECT}/deploy/${unit}.service`, 'utf8'), /^OOMPolicy=continue$/m);
});

test("the unit's reload command fails unless all of the config file is in force", async (t) => {
  const folder = scratchFolder(t);
  const [, command] = /^ExecReload=\S+ crawld (.*)/m.exec(fs.readFileSync(`${PROJECT}/deploy/crawld.service`, 'utf8'));
  const reload = async (config, code) => {
    folder.write('crawld.yaml', config);
    return (await folder.crawld(command.replace('/var/lib/crawld', 'state').split(' ')).expect(code)).stderr;
  };
  assert.match(await reload('crawls: {}', 1), /No daemon answers at .*state/);
  await startService(folder, ['--config', 'crawld.yaml', '--state', 'state']);
  assert.match(await reload('crawl: {}', 2), /old one stays in force.*crawld\.yaml:1: crawl: there is no such key/);
  const { origin } = await startSite(t, { '/': 'home' });
  const writingTo = (out) => `crawls: { a: { start: '${origin}/', out: ${out} } }`;
  assert.match(await reload(writingTo('crawld.yaml/a.csv'), 1), /crawls\.a is not in force.*Can't write/);
  await reload(writingTo('a.csv'), 0);
  await folder.ask('status', 'a', '--state', 'state');
});

test('a reload says which credentials it could not refresh', async (t) => {
  const folder = scratchFolder(t);
  fs.mkdirSync(folder.path('credentials'));
  folder.write('credentials/login', 'me:secret');
  folder.write('crawld.yaml', 'settings: { basicAuth: { file: login } }');
  const env = { CREDENTIALS_DIRECTORY: folder.path('credentials') };
  const service = await startService(folder, ['--config', 'crawld.yaml'], env);
  service.child.kill('SIGHUP');
  await logged(service, /a change to login needs a restart/);
});
