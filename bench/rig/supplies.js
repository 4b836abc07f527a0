// Installs sites, peers and nginx on demand, into the cache and nowhere else.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { BenchError } from './failure.js';
import { progress } from './report.js';

const CACHE = path.resolve(process.env.CRAWLD_BENCH_CACHE || path.join(import.meta.dirname, '../.cache'));

/** The handbook has no front page, so its crawl starts at nginx's listing of its languages. */
const SITES = {
  jdk: { deb: 'openjdk-17-doc', root: 'openjdk-17-jre-headless/api', start: '/index.html' },
  postgresql: { deb: 'postgresql-doc-15', root: 'postgresql-doc-15/html', start: '/index.html' },
  python: { deb: 'python3.11-doc', root: 'python3.11/html', start: '/index.html' },
  handbook: { deb: 'debian-handbook', root: 'debian-handbook/html', start: '/' },
};

export function execute(command, args, cwd, advice = '') {
  const { error, status, stderr } = spawnSync(command, args, {
    cwd,
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  if (error) throw new BenchError(`Cannot run ${command} (${error.code}). Install it. ${advice}`);
  if (status !== 0) throw new BenchError(`${command} ${args.join(' ')} failed. ${advice}\n${stderr.slice(-2000)}`);
}

/** The mark is written last, so an interrupted install is done again. */
function supply(name, install) {
  const folder = path.join(CACHE, name);
  const mark = `${folder}.installed`;
  if (fs.existsSync(mark) && fs.existsSync(folder)) return folder;
  progress(`installing ${name} in ${CACHE}`);
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(CACHE, { recursive: true });
  install(folder);
  fs.writeFileSync(mark, '');
  return folder;
}

function unpacked(deb) {
  return supply(deb, (folder) => {
    const find = () => fs.readdirSync(CACHE).find((file) => file.startsWith(`${deb}_`) && file.endsWith('.deb'));
    const advice = `Run apt-get update, or put Debian 12's ${deb}_*.deb in ${CACHE}.`;
    if (!find()) execute('apt-get', ['download', deb], CACHE, advice);
    execute('dpkg-deb', ['-x', find(), folder], CACHE);
  });
}

export function site(name) {
  const { deb, root, start } = SITES[name];
  const folder = unpacked(deb);
  return { folder, root: path.join(folder, 'usr/share/doc', root), start };
}

export function nginxProgram() {
  const installed = ['nginx', '/usr/sbin/nginx'].find((program) => spawnSync(program, ['-v']).status === 0);
  return installed ?? path.join(unpacked('nginx'), 'usr/sbin/nginx');
}

export function scrapyPython() {
  const create = (folder) => ['create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', 'scrapy'];
  const advice = 'To go without Scrapy, pass --peers crawlee,spider-rs.';
  return path.join(
    supply('scrapy', (folder) => execute('micromamba', create(folder), CACHE, advice)),
    'bin/python',
  );
}

export function nodePeersFolder() {
  return supply('node-peers', (folder) => {
    fs.mkdirSync(folder);
    fs.writeFileSync(path.join(folder, 'package.json'), '{"private":true}');
    const packages = ['@crawlee/cheerio@3', '@spider-rs/spider-rs@0.0.157'];
    execute('npm', ['install', '--prefix', folder, '--no-audit', '--no-fund', '--ignore-scripts', ...packages], folder);
  });
}
