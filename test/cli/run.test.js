import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import test, { describe } from 'node:test';
import { promisify } from 'node:util';
import { hostsFor } from '#src/cli/run/images.js';
import { eventually, IMPOLITE, parseLines, PROJECT, scratchFolder } from '../support/folder.js';
import { needs } from '../support/programs.js';
import { logged } from '../support/service.js';
import { anchors, branching, page, startSite } from '../support/site.js';

const TEXT = ['--log-format', 'text'];
const png = (bytes) => ({
  headers: { 'content-type': 'image/png' },
  body: Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.alloc(bytes)]),
});

function saysOnly(run, pattern) {
  assert.match(run.stderr, pattern);
  assert.doesNotMatch(run.stderr, /\n\s+at |Unexpected error/);
}

describe('crawld run', { concurrency: 2 }, () => {
  test('the command line is the whole truth, and headers add up', async (t) => {
    const site = await startSite(t, branching(6));
    const folder = scratchFolder(t);
    const run = (...args) => folder.crawld(['run', `${site.origin}/n/0`, ...IMPOLITE, ...args]).expect(0);
    await run('-o', 'out.jsonl', '-s', 'maxDepth=0', '-s', 'headers=X-A: 1', '-s', 'headers={"X-B": "2"}');
    assert.deepEqual(
      [folder.rows('out.jsonl').length, site.visits.at(-1).headers['x-a'], site.visits.at(-1).headers['x-b']],
      [1, '1', '2'],
    );
    const second = await run('--summary', 's.json');
    assert.deepEqual([parseLines(second.stdout).length, site.visits.at(-1).headers['x-a']], [6, undefined]);
    assert.deepEqual([folder.rows('out.jsonl').length, JSON.parse(folder.read('s.json')).round], [1, 2]);
    assert.ok(parseLines(second.stderr).every(({ level, msg }) => level && msg));
  });

  test('a usage error fetches nothing and spoils no state, even with --fresh', async (t) => {
    const site = await startSite(t, branching(3));
    const folder = scratchFolder(t);
    const run = (...args) => folder.crawld(['run', '--name', 'a', '--summary', 's.json', ...IMPOLITE, ...args]);
    const url = `${site.origin}/n/0`;
    await run(url).expect(0);
    const visits = site.visits.length;
    folder.write('urls.txt', `${url}\nno such thing\n`);
    folder.write('bad.yaml', 'start: [example.com]\nstesp: {}');
    const mistakes = [
      [['--frsh', url], /--fresh/],
      [[url, '-s', 'maxDeph=1'], /maxDepth/],
      [['ftp://example.com/'], /not an http/],
      [['urls.txt'], /--urls urls\.txt/],
      [['--urls', 'urls.txt'], /urls\.txt:2/],
      [['bad.yaml'], /bad\.yaml:\d/],
      [[url, '-o', 'urls.txt/out.jsonl'], /Can't write/],
      [[url, '--summary', 'urls.txt/s.json'], /--summary/],
      [[url, '--param-env', 'NO_SUCH_VARIABLE'], /NO_SUCH_VARIABLE is not set/],
    ];
    for (const [args, message] of mistakes) saysOnly(await run('--fresh', ...args).expect(2), message);
    saysOnly(await run('http://127.0.0.2:1/').expect(2), /--name/);
    assert.equal(site.visits.length, visits);
    await run(url).expect(0);
    assert.equal(JSON.parse(folder.read('s.json')).round, 2);
    await run(url, '--fresh').expect(0);
    assert.equal(JSON.parse(folder.read('s.json')).round, 1);
  });

  test('a signal stops it cleanly, a second at once, and no other crawl is touched', async (t) => {
    const gate = {};
    gate.promise = new Promise((resolve) => (gate.resolve = resolve));
    const slow = await startSite(t, { '/': page('Home', anchors(['/slow'])), '/slow': () => gate.promise });
    const other = await startSite(t, branching(40), { latency: 20 });
    const folder = scratchFolder(t);
    const stuck = folder.crawld(['run', `${slow.origin}/`, '-o', 'slow.jsonl', ...IMPOLITE]);
    await eventually('a request hangs', () => slow.paths().includes('/slow'));
    saysOnly(await folder.crawld(['run', `${other.origin}/n/0`]).expect(1), /in use/);
    stuck.child.kill('SIGINT');
    await logged(stuck, /second signal/);
    await eventually('it exits', () => stuck.code !== undefined || void stuck.child.kill('SIGINT'));
    assert.equal(stuck.code, 4);
    gate.resolve(page('Slow'));

    const args = ['run', `${other.origin}/n/0`, '-o', 'other.jsonl', '-s', 'delay=20ms'];
    const stopped = folder.crawld([...args, ...TEXT]);
    await eventually('it is under way', () => other.paths().length > 2);
    assert.match((await stopped.kill('SIGTERM')).stderr, /is stopped[^]*The same command resumes/);
    assert.equal(stopped.code, 4);
    await folder.crawld([...args, ...IMPOLITE]).expect(0);
    assert.deepEqual([folder.rows('other.jsonl').length, other.paths().length, slow.paths().length], [40, 40, 2]);
  });

  test('a closed pipe ends it quietly, a full disk with one message, and a long state path works', async (t) => {
    const site = await startSite(t, branching(200), { latency: 5 });
    const folder = scratchFolder(t);
    const args = ['run', `${site.origin}/n/0`, '--state', 'deep/'.repeat(40), ...IMPOLITE];
    const piped = folder.crawld(args);
    piped.child.stdout.destroy();
    assert.doesNotMatch((await piped.expect(4)).stderr, /EPIPE|"error"|\n\s+at /);
    if (fs.existsSync('/dev/full')) saysOnly(await folder.crawld([...args, '-o', '/dev/full']).expect(1), /full|space/);
    await folder.crawld([...args, '-o', 'out.jsonl']).expect(0);
    assert.equal(folder.rows('out.jsonl').length, 200);
    saysOnly(await folder.crawld([...args, '--state', 'out.jsonl']).expect(1), /state folder.*is a file/);
  });

  test('--urls replaces the start, and params from the environment and credentials are masked', async (t) => {
    const site = await startSite(t, { '/listed': page('Listed') });
    const folder = scratchFolder(t);
    fs.mkdirSync(folder.path('credentials'));
    folder.write('credentials/pin', 'from-a-file\n');
    folder.write('urls.txt', `${site.origin}/listed`);
    folder.write(
      's.js',
      `export default { start: ['${site.origin}/own'], steps: { any(page) {
      page.log.warn(page.params.code + ' ' + page.params.pin); page.emit({ ...page.params }); } } };`,
    );
    const args = ['run', 's.js', '--urls', 'urls.txt', '--param-env', 'code=CODE', '--param-file', 'pin=pin'];
    const run = await folder
      .crawld(args, { CODE: 'from-the-air', CREDENTIALS_DIRECTORY: folder.path('credentials') })
      .expect(0);
    assert.deepEqual(
      [site.paths(), parseLines(run.stdout)],
      [['/listed'], [{ code: 'from-the-air', pin: 'from-a-file' }]],
    );
    assert.match(run.stderr, /\*\*\* \*\*\*/);
    assert.doesNotMatch(run.stderr, /from-/);
  });

  test('a second signal exits at once, and still leaves a summary, in a new folder', async (t) => {
    const site = await startSite(t, { '/': () => new Promise(() => {}) });
    const folder = scratchFolder(t);
    const run = folder.crawld(['run', site.origin, '--summary', 'new/s.json', ...IMPOLITE]);
    await eventually('a request is open', () => site.paths().length > 0);
    const signals = setInterval(() => run.kill('SIGTERM'), 200);
    await run.expect(4).finally(() => clearInterval(signals));
    const { state, round } = JSON.parse(folder.read('new/s.json'));
    assert.deepEqual([state, round], ['stopped', 1]);
  });

  test('the summary explains a round that gave nothing', async (t) => {
    const site = await startSite(t, {
      '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /private' },
      '/': page('Home', `${anchors(['/private', '/broken', '/app'])}<p>${'Some words. '.repeat(50)}`),
      '/app': page('App', '<div id="root"></div><script src="/app.js"></script>'),
      '/broken': { status: 403 },
    });
    const folder = scratchFolder(t);
    folder.write(
      's.yaml',
      `name: s\nstart: [${site.origin}/]\nsteps:
  list: { follow: [{ css: a }, { css: a.product, step: product }], next: a.next }
  product: { fields: { name: { css: h1 } } }`,
    );
    const { stderr } = await folder.crawld(['run', 's.yaml', ...TEXT, ...IMPOLITE]).expect(3);
    const wanted = [
      /Round 1 of s ended partial/,
      /1 failed: .*403.*\/broken/,
      /1 skipped by robots\.txt.*Disallow: \/private/,
    ];
    wanted.push(
      /"product" was never reached/,
      /matched nothing: steps\.list\.follow\[1\]\n/,
      /matched nothing: steps\.list\.next\. That is right only if the list has a single page/,
      /no item: 2 pages were read/,
      /-s render=true/,
    );
    for (const pattern of wanted) assert.match(stderr, pattern);
  });

  test('on a terminal, the progress line makes way for items', { skip: needs('script') }, async (t) => {
    const site = await startSite(t, branching(4, 1), { latency: 300 });
    const command = `"${process.execPath}" "${PROJECT}/dist/src/cli/crawld.js" run ${site.origin}/n/0`;
    const options = { cwd: scratchFolder(t).root, env: { PATH: process.env.PATH, TERM: 'xterm' } };
    const { stdout } = await promisify(execFile)('script', ['-qec', command, '/dev/null'], options);
    const shown = stdout.split('\r\n').map((line) => line.split('\r\x1b[2K').at(-1));
    assert.match(stdout, /round 1: \d pages?, [\d.]+\/s, \d queued, 0 failed/);
    assert.equal(shown.filter((line) => line.startsWith('{"url"')).length, 4);
    assert.doesNotMatch(shown.join('\n'), /queued/);
    assert.match(stdout, /Round 1 of \S+ is complete/);
  });

  test('images keeps to its depth, types and size, and follows links into its domains', async (t) => {
    const partner = await startSite(
      t,
      { '/': page('Partner', '<img src="/p.png"><a href="/deep">on</a>'), '/p.png': png(3000) },
      { address: '127.0.0.2' },
    );
    const site = await startSite(t, {
      '/': page(
        'Home',
        `<img src="/big.png"><img src="/small.png"><img src="/x.gif">${anchors([`${partner.origin}/`])}`,
      ),
      '/big.png': png(3000),
      '/small.png': png(10),
      '/x.gif': { headers: { 'content-type': 'image/gif' }, body: `GIF89a${'x'.repeat(3000)}` },
    });
    const folder = scratchFolder(t);
    const options = ['--dir', 'pics', '--depth', '1', '--domains', '127.0.0.2', '--types', 'png', '--min-size', '1KB'];
    const rows = parseLines(
      (await folder.crawld(['images', `${site.origin}/`, ...options, ...IMPOLITE]).expect(0)).stdout,
    );
    assert.deepEqual(rows.map(({ url }) => url).sort(), [`${site.origin}/big.png`, `${partner.origin}/p.png`]);
    for (const { path } of rows) assert.equal(fs.statSync(folder.path(`pics/${path}`)).size, 3008);
    assert.ok(!partner.paths().includes('/deep'));
    assert.deepEqual(hostsFor(['a.example'], ['https://www.b.example/']), [
      'a.example:*',
      '*.a.example',
      'www.b.example',
      'b.example',
    ]);
  });
});
