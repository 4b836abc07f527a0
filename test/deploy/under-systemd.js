// The project's own unit, installed as the manual says, under a real systemd. `npm run test:systemd` runs it, as root.
import assert from 'node:assert/strict';
import test from 'node:test';
import { bootContainer } from '../support/container.js';
import { eventually } from '../support/folder.js';

const SITE = 'http://127.0.0.1:8000';
const CONFIG = '/etc/crawld/crawld.yaml';
const DROP_INS = '/etc/systemd/system/crawld.service.d';
/** `/who` tells the login that it was given, and `/stuck` keeps a renderer busy the first time. */
const SERVER = `
  let stuck = 0;
  require('node:http').createServer(({ url, headers }, response) => {
    if (url === '/robots.txt') return response.writeHead(404).end();
    if (url === '/file') return response.end('bytes');
    const title = url === '/who' ? atob(headers.authorization?.slice(6) ?? '').split(':')[0] : 'plain';
    const hangs = url === '/stuck' && stuck++ === 0;
    if (url === '/busy') require('node:fs').writeFileSync('/run/busy', '');
    response.setHeader('content-type', 'text/html');
    response.end('<title>' + title + '</title><script>document.title = "rendered";' +
      (hangs ? 'const x = new XMLHttpRequest(); x.open("GET", "/busy", false); x.send(); for (;;);' : '') + '</script>');
  }).listen(8000, '127.0.0.1');`;
const SAVER = `export default { start: ['${SITE}/'], steps: { first(page) { page.download('${SITE}/file'); } } };`;

test('the service under systemd', async (suite) => {
  const sh = await bootContainer(suite);
  const write = (file, text) => sh(`mkdir -p $(dirname ${file}); cat > ${file} <<'END'\n${text}\nEND`);
  const property = (name) => sh(`systemctl show crawld --value -p ${name}`);
  const shows = (script, pattern) =>
    eventually(
      `${script} shows ${pattern}`,
      async () => pattern.test(await sh(`sleep 0.5; ${script} || true`)),
      180_000,
    );
  const logs = (pattern) => shows('journalctl -u crawld -o cat', pattern);
  const restart = () => sh('systemctl daemon-reload; systemctl restart crawld');
  const add = (name, options, code) => sh(`crawlctl add ${SITE}/ --name ${name} ${options}`, code);

  await write('/opt/site.cjs', SERVER);
  await sh(`
    for bin in crawld crawlctl; do ln -s /opt/crawld/dist/src/cli/$bin.js /usr/local/bin/$bin; done
    systemd-run node /opt/site.cjs
    mkdir -p /etc/sysusers.d; cd /opt/crawld/deploy
    cp sysusers.conf /etc/sysusers.d/crawld.conf && systemd-sysusers
    install -D -m 640 -g crawld crawld.yaml ${CONFIG}
    cp crawld.service /etc/systemd/system/
    systemctl enable --now crawld
    crawlctl status`);

  await suite.test('what would vanish with its private folders is refused', async () => {
    await sh('ln -s /var/tmp /srv/link');
    for (const options of ['-o /tmp/x.jsonl', '-o /srv/link/new/x.csv', '--changes /var/tmp/x.jsonl'])
      assert.match(await add('private', options, 2), /PrivateTmp=.*ReadWritePaths=/);
    assert.match(await sh('crawlctl backup /var/tmp/x', 1), /PrivateTmp=.*ReadWritePaths=/);
    await write('/srv/saver.js', SAVER);
    await sh('crawlctl add /srv/saver.js --name saver -s downloads=/tmp/files');
    await logs(/can't save to the downloads folder \/tmp\/files.*PrivateTmp=/);
    await sh('crawlctl remove saver');
  });

  await suite.test('other folders are refused with the setting that opens them', async () => {
    await sh('install -d -o crawld /srv/crawls /home/me');
    for (const folder of ['/srv/crawls', '/srv/new', '/dev/shm', '/home/me']) {
      const advice = folder === '/home/me' ? /ProtectHome=/ : /ReadWritePaths=/;
      assert.match(await add('closed', `-o ${folder}/x.jsonl`, 2), advice);
      assert.match(await sh(`crawlctl backup ${folder}/backup`, 1), advice);
    }
    await write(`${DROP_INS}/paths.conf`, '[Service]\nReadWritePaths=/srv/crawls');
    await restart();
    await add('open', '-o /srv/crawls/x.jsonl');
    await shows('cat /srv/crawls/x.jsonl', /"title":"plain"/);
    await sh('crawlctl backup /srv/crawls/backup; test -d /srv/crawls/backup/store');
  });

  const declare = (name, more = '') =>
    write(CONFIG, `crawls:\n  ${name}: { start: '${SITE}/who', out: /var/lib/crawld/${name}.jsonl, ${more} }`);

  await suite.test('a reload fails for a broken config file, and the service goes on', async () => {
    const pid = await property('MainPID');
    await write(CONFIG, 'crawl: {}');
    await sh('systemctl reload crawld', 1);
    await logs(/crawld\.yaml:1: crawl: there is no such key/);
    await write(CONFIG, `crawls: { a: { start: '${SITE}/', out: /tmp/a.csv } }`);
    await sh('systemctl reload crawld', 1);
    await declare('declared');
    await sh('systemctl reload crawld');
    await shows('cat /var/lib/crawld/declared.jsonl', /"title"/);
    assert.equal(await property('MainPID'), pid);
  });

  await suite.test("a reload reads a secret's file again, and says that a credential needs a restart", async () => {
    async function loginAfter(command, user) {
      await sh(`echo ${user}:password > /etc/crawld/login`);
      await declare(`as-${user}`, 'settings: { basicAuth: { file: login } }');
      await sh(`systemctl daemon-reload; systemctl ${command} crawld`);
      await shows(`cat /var/lib/crawld/as-${user}.jsonl`, /"title"/);
      return JSON.parse(await sh(`cat /var/lib/crawld/as-${user}.jsonl`)).title;
    }
    await sh('install -m 640 -g crawld /dev/null /etc/crawld/login');
    assert.deepEqual([await loginAfter('reload', 'ann'), await loginAfter('reload', 'bob')], ['ann', 'bob']);

    await sh('chmod 600 /etc/crawld/login');
    await write(`${DROP_INS}/login.conf`, '[Service]\nLoadCredential=login:/etc/crawld/login');
    assert.deepEqual([await loginAfter('restart', 'cyd'), await loginAfter('reload', 'dee')], ['cyd', 'cyd']);
    await shows('systemctl status crawld', /Status: .*a change to login needs a restart/);
  });

  const renderer = (path) =>
    `export default { start: ['${SITE}${path}'], steps: { first: { render: true, run(page) { page.emit({ title: page.css('title').text() }); } } } };`;

  await suite.test('rendering names the drop-in that it needs, and works with it', async () => {
    await write('/srv/drawn.js', renderer('/'));
    await sh('crawlctl add /srv/drawn.js -o /srv/crawls/drawn.jsonl');
    await logs(/can't start its sandbox.*render\.conf/);
    await sh(`cp /opt/crawld/deploy/render.conf ${DROP_INS}`);
    await restart();
    await shows('cat /srv/crawls/drawn.jsonl', /"title":"rendered"/);
  });

  await suite.test('a renderer that is killed does not stop the service', async () => {
    const pid = await property('MainPID');
    await write('/srv/stuck.js', renderer('/stuck'));
    await sh('crawlctl add /srv/stuck.js -o /srv/crawls/stuck.jsonl');
    await shows('ls /run', /^busy$/m);
    const processes = await sh('systemd-cgls --full --unit crawld.service');
    const renderers = [...processes.matchAll(/(\d+) \S*chromium --type=renderer/g)].map(([, id]) => id);
    await sh(`kill -KILL ${renderers.join(' ')}`);
    await shows('cat /srv/crawls/stuck.jsonl', /"title":"rendered"/);
    assert.deepEqual([await property('MainPID'), await property('OOMPolicy')], [pid, 'continue']);
  });

  await sh('systemctl stop crawld');
  assert.equal(await property('Result'), 'success');
});
