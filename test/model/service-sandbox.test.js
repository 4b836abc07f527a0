import assert from 'node:assert/strict';
import test from 'node:test';
import { privateMountOf } from '#src/model/service-sandbox.js';
import { refusal } from '#src/sinks/files/paths.js';

test('a path is private if the nearest mount above it is', () => {
  const mounts = `20 1 8:1 / / ro - ext4 /dev/sda1 rw
21 20 0:30 / /tmp rw - tmpfs tmpfs rw
22 21 0:30 /systemd-private-1f-crawld.service-Ab/tmp /tmp rw - tmpfs tmpfs rw
23 20 8:1 /var/tmp/systemd-private-1f-crawld.service-Cd/tmp /var/tmp rw - ext4 /dev/sda1 rw
24 22 8:1 /srv/out /tmp/our\\040files rw - ext4 /dev/sda1 rw
`;
  const paths = ['/tmp', '/tmp/x.jsonl', '/var/tmp/a/b', '/tmp/our files/x', '/tmpx/y', '/var/lib/crawld'];
  assert.deepEqual(
    paths.map((path) => privateMountOf(path, mounts)),
    ['/tmp', '/tmp', '/var/tmp', undefined, undefined, undefined],
  );
});

test("a refused output names the unit's setting, but only under systemd", () => {
  const said = (file, code) => refusal(file, Object.assign(new Error(`${code}: no`), { code })).message;
  delete process.env.INVOCATION_ID;
  assert.doesNotMatch(said('/srv/x.csv', 'EROFS'), /systemd/);
  process.env.INVOCATION_ID = '1f';
  assert.match(said('/srv/x.csv', 'EROFS'), /ReadWritePaths=/);
  assert.match(said('/home/me/x.csv', 'EACCES'), /ProtectHome=/);
  assert.doesNotMatch(said('/srv/x.csv', 'EISDIR'), /systemd/);
});
