// Starts Chromium. It is driven through a pipe and exits when that closes, so it can't outlive its thread, however that ends.
import { spawn } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Browser } from 'playwright-core';
import { messageOf } from '../../src/model/errors.js';
import { isUnderSystemd } from '../../src/model/service-sandbox.js';
import { FetchError } from '../fetch/error.js';

const START_MS = 120_000;

// Playwright's own flags turn off background networking, sync and updates.
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-domain-reliability',
  '--no-pings',
  // The browser looks up no name and connects to nothing but its tabs' gateways.
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
];
/** No preloading: a page could otherwise have others fetched that the coordinator never saw. No flag turns it off. */
const PREFERENCES = { net: { network_prediction_options: 2 } };

export async function launchChromium(executablePath: string): Promise<Browser> {
  const { chromium } = await import('playwright-core');
  const folder = await mkdtemp(path.join(tmpdir(), 'crawld-browser-'));
  const removeFolder = removerOf(folder);
  try {
    const profile = path.join(folder, 'profile');
    await mkdir(path.join(profile, 'Default'), { recursive: true });
    await writeFile(path.join(profile, 'Default', 'Preferences'), JSON.stringify(PREFERENCES));
    const context = await chromium.launchPersistentContext(profile, {
      executablePath,
      args: FLAGS,
      artifactsDir: folder,
      env: { ...process.env, TMPDIR: folder, XDG_CONFIG_HOME: folder, XDG_CACHE_HOME: folder },
      // Chromium refuses to start its sandbox as root.
      chromiumSandbox: process.getuid?.() !== 0,
      timeout: START_MS,
      // A stop lets open pages finish.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
    return context.browser()!.once('disconnected', removeFolder);
  } catch (error) {
    removeFolder();
    throw launchFailure(executablePath, stripVTControlCharacters(messageOf(error)));
  }
}

/** A shell waits for a pipe of ours to close, and so removes the folder even if this process is killed. */
function removerOf(folder: string): () => void {
  if (process.platform === 'win32') {
    return () => void rm(folder, { recursive: true, force: true, maxRetries: 10 }).catch(() => {});
  }
  const script = 'read -r _; for pause in 1 2; do command -p sleep $pause; command -p rm -rf "$1"; done';
  const shell = spawn('/bin/sh', ['-c', script, 'sh', folder], { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  shell.on('error', () => {}).unref();
  (shell.stdin as Socket).on('error', () => {}).unref();
  return () => shell.stdin.destroy();
}

function launchFailure(executablePath: string, log: string): FetchError {
  if (/signal=SIG(KILL|TERM)|Timeout \d+ms/.test(log))
    return new FetchError('browser', 'Chromium was stopped or hung while it started');
  if (/sandboxing failed|No usable sandbox|SUID sandbox/i.test(log)) {
    const advice = isUnderSystemd()
      ? "Under systemd, copy crawld's deploy/render.conf to the unit's drop-in folder, and allow unprivileged user namespaces"
      : "Allow unprivileged user namespaces, or install Chromium's sandbox helper (Debian: `apt install chromium-sandbox`)";
    return new FetchError('setup', `Chromium can't start its sandbox. ${advice}`);
  }
  const cause = [...log.matchAll(/\[err\] (.+)/g)].at(-1)?.[1] ?? 'it exited at once';
  return new FetchError(
    'setup',
    `${executablePath} did not start as Chromium (${cause}). Name a working one with -s browser=PATH`,
  );
}
