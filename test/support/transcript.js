// Does what a page of the manual tells its reader to do, and holds the output to what the page shows.
//
// - In a `console` block, a line that starts with `$ ` is run, and the lines below it are its whole output. `…` stands
//   for any text in a line, or alone for any lines. Times, durations and the width of columns may differ.
// - A command must exit with 0, unless `echo $?` follows it.
// - The block after "Save this as `FILE`:" is written to that file.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROJECT, scratchFolder } from './folder.js';

const SHOWN_HOST = '127.0.0.1:8321';
const PATIENCE_MS = 60_000;
/** These stay running, in a terminal of their own. */
const SERVER = /^crawld (example|serve)$/;
/** A webhook comes in its own time, so the reader looks again. */
const LOOK_AT_WEBHOOK = /^curl \S+\/webhook$/;

/** Output goes to a pipe here, so the programs are told to write as they do to a terminal. */
const PROGRAMS = {
  crawld: `case $1 in run | serve) set -- "$@" --log-format text ;; example) set -- "$@" --port 0 ;; esac
exec "$NODE" "$PROJECT/dist/src/cli/crawld.js" "$@"`,
  crawlctl: 'exec "$NODE" "$PROJECT/dist/src/cli/crawlctl.js" "$@"',
  curl: 'PATH=${PATH#*:} exec curl --disable --no-progress-meter "$@"',
};

function actionsIn(markdown) {
  return [...markdown.matchAll(/(?:Save this as `(.+?)`:\n\n)?^```(\w+)\n(.*?)^```/gms)].flatMap(
    ([, file, language, text]) => {
      if (file) return { file, text };
      if (language !== 'console') return [];
      assert.match(text, /^\$ /, 'a console block begins with a command');
      return text
        .split(/^\$ /m)
        .slice(1)
        .map((part) => part.split(/\n(.*)/s))
        .map(([command, shown]) => ({ command, shown }));
    },
  );
}

const levelled = (text) =>
  text
    .replace(/[\uFEFF\r]/g, '')
    .replace(/(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d/g, 'TIME')
    .replace(/after [\d.]+s/g, 'after a while')
    .replace(/ +/g, ' ')
    .replace(/^ | $/gm, '')
    .replace(/(?<=[^\n])$/, '\n');

function fits(output, shown) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const lines = levelled(shown).split('\n').slice(0, -1);
  const pattern = lines.map((line) => (line === '…' ? '(?:.*\n)*' : `${literal(line).replaceAll('…', '.*')}\n`));
  return new RegExp(`^${pattern.join('')}$`).test(levelled(output));
}

/** Gives how many commands it ran. */
export async function followPage(t, markdown) {
  const started = [];
  t.after(() => Promise.all(started.map(({ child, closed }) => (child.kill('SIGKILL'), closed))));
  const [folder, bin] = [scratchFolder(t), scratchFolder(t)];
  for (const [name, script] of Object.entries(PROGRAMS)) bin.write(name, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const env = { PATH: `${bin.root}:${process.env.PATH}`, NODE: process.execPath, PROJECT };

  function start(command) {
    const child = spawn('sh', ['-c', `exec 2>&1; ${command}`], {
      cwd: folder.root,
      env,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const run = { child, output: '', closed: once(child, 'close').then(([code]) => (run.code = code)) };
    child.stdout.setEncoding('utf8').on('data', (chunk) => (run.output += chunk));
    started.push(run);
    return run;
  }

  let host = SHOWN_HOST;
  const here = (text) => text.replaceAll(SHOWN_HOST, host);
  let last;
  // Under a schedule, how many rounds have passed depends on the reader's pace.
  let scheduled = false;
  const paced = (text) => (scheduled ? text.replace(/round \d+/g, 'round N') : text);
  const agrees = (shown) => fits(paced(last.output), paced(here(shown)));

  async function type(command, shown) {
    if (command === 'echo $?') return void (last = { output: `${last.code}\n`, code: 0 });
    const deadline = Date.now() + PATIENCE_MS;
    if (SERVER.test(command)) {
      last = start(`exec ${command}`);
      while (!last.output.includes('\n') && last.code === undefined && Date.now() < deadline) await sleep(20);
      if (command === 'crawld example') host = last.output.match(/127\.0\.0\.1:\d+/)?.[0] ?? host;
      return;
    }
    for (;;) {
      await (last = start(here(command))).closed;
      if (!LOOK_AT_WEBHOOK.test(command) || agrees(shown) || Date.now() > deadline) return;
      await sleep(200);
    }
  }

  const actions = actionsIn(markdown);
  for (const [n, { file, text, command, shown }] of actions.entries()) {
    if (file) {
      folder.write(file, here(text));
      continue;
    }
    scheduled ||= command.includes('--schedule');
    await type(command, shown);
    assert.ok(agrees(shown), `$ ${command}\nThe page shows:\n${here(shown)}\nBut the output is:\n${last.output}`);
    if (actions[n + 1]?.command !== 'echo $?') assert.equal(last.code ?? 0, 0, `the exit code of: ${command}`);
  }

  for (const { child, closed } of started.filter(({ code }) => code === undefined).reverse()) {
    child.kill('SIGINT');
    assert.equal(await closed, 0, 'the exit code after Ctrl-C');
  }
  return actions.filter(({ command }) => command).length;
}
