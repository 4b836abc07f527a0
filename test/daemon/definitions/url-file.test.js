import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { UrlFile } from '#src/bundle/url-file.js';
import { globalKeys } from '#src/store/keys.js';
import { daemonFolder } from '../../support/service.js';

const [A, B, C] = ['a', 'b', 'c'].map((name) => `http://127.0.0.1:1/${name}`);

/** No crawl is started. `define` gives the list that the crawl then has, and whether the file's URLs were checked. */
async function listRig(t) {
  const folder = daemonFolder(t);
  let local = await folder.open();
  const stored = async () => local.daemon.store.range(globalKeys.startLists.all, 100);
  return {
    folder,
    stored,
    remove: (name) => local.daemon.remove(name),
    async reopen() {
      await local.close();
      local = await folder.open();
    },
    async define(file, spec = { name: 'list' }) {
      const read = t.mock.method(file, 'read');
      const definition = await local.daemon.define(folder.spec([], { startUrls: file, ...spec }));
      const [chunk] = await local.daemon.store.getMany([globalKeys.startLists.key(definition.startList.hash, 0)]);
      return { definition, urls: chunk.toString().split('\n'), checked: read.mock.callCount() > 0 };
    },
  };
}

test('an unchanged file gives the same crawl after a restart, and is not checked again', async (t) => {
  const rig = await listRig(t);
  const path = rig.folder.path('urls.txt');
  fs.writeFileSync(path, Array.from({ length: 12_000 }, (_, n) => `${A}/${n}\n`).join(''));
  const first = await rig.define(new UrlFile([B], path), {});
  await rig.reopen();
  assert.equal(first.checked, true);
  assert.deepEqual(await rig.define(new UrlFile([B], path), {}), { ...first, checked: false });

  await rig.remove(first.definition.name);
  assert.deepEqual(await rig.stored(), []);
  assert.deepEqual(await rig.define(new UrlFile([B], path), {}), first);
});

test('a change is noticed, though the size and the time stamp stay', async (t) => {
  const rig = await listRig(t);
  const path = rig.folder.path('urls.txt');
  async function urlsOf(text, given = []) {
    fs.writeFileSync(path, text);
    fs.utimesSync(path, 1e9, 1e9);
    return (await rig.define(new UrlFile(given, path))).urls;
  }
  assert.deepEqual(await urlsOf(`${A}\n${B}`), [A, B]);
  assert.deepEqual(await urlsOf(`${A}\n${C}`), [A, C]);
  assert.deepEqual(await urlsOf(`${A}\n${B}`), [A, B]);
  assert.deepEqual(await urlsOf(`${A}\n${B}`, [C]), [C, A, B]);
  await assert.rejects(urlsOf(`${A}\n${B.replace('http', 'sftp')}`, [C]), /urls\.txt:2/);
  fs.rmSync(path);
  await assert.rejects(rig.define(new UrlFile([C], path)), /there is no such file/);
});

test('the same bytes are read anew under a name that gives them another meaning', async (t) => {
  const rig = await listRig(t);
  const urlsOf = async (name) => {
    fs.writeFileSync(rig.folder.path(name), `${A},1\n${B},2\n`);
    return (await rig.define(new UrlFile([], rig.folder.path(name)))).urls;
  };
  assert.deepEqual(await urlsOf('urls.txt'), [`${A},1`, `${B},2`]);
  assert.deepEqual(await urlsOf('urls.csv'), [A, B]);
});

test('a file that changes between its digest and its reading is not mistaken later', async (t) => {
  const rig = await listRig(t);
  const path = rig.folder.path('urls.txt');
  fs.writeFileSync(path, A);
  await rig.define(new UrlFile([], path));
  fs.writeFileSync(path, B);
  const changing = new UrlFile([], path);
  changing.digest = () => new UrlFile([], path).digest().finally(() => fs.writeFileSync(path, C));
  assert.deepEqual((await rig.define(changing)).urls, [C]);
  fs.writeFileSync(path, B);
  assert.deepEqual((await rig.define(new UrlFile([], path))).urls, [B]);
});

test('a pipe is read once, and whole, each time', async (t) => {
  const rig = await listRig(t);
  const path = rig.folder.path('pipe');
  execFileSync('mkfifo', [path]);
  for (const urls of [[A, B], [A, B], [C]]) {
    const [defined] = await Promise.all([
      rig.define(new UrlFile([], path)),
      fs.promises.writeFile(path, urls.join('\n')),
    ]);
    assert.deepEqual(defined.urls, urls);
  }
});
