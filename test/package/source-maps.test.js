import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { PROJECT } from '../support/folder.js';

test("with source maps on, a crash's stack names the source's file and line", () => {
  const fault = 'data:text/javascript,process.stdout.on = () => { throw new Error("planted"); };';
  const flags = ['--enable-source-maps', '--import', fault];
  const { stderr } = spawnSync(process.execPath, [...flags, 'dist/src/cli/crawld.js'], {
    cwd: PROJECT,
    encoding: 'utf8',
  });
  const lines = fs.readFileSync(path.join(PROJECT, 'src/cli/crawld.ts'), 'utf8').split('\n');
  const line = lines.findIndex((text) => text.includes("stream.on('error'")) + 1;
  assert.match(stderr, new RegExp(`at .*/src/cli/crawld\\.ts:${line}:`));
});
