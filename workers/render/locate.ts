import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';
import { FetchError } from '../fetch/error.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome', 'chrome', 'microsoft-edge'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
const HOW_TO_INSTALL =
  'Install it (Debian: `apt install chromium`; Ubuntu: `snap install chromium`; Fedora: `dnf install chromium`; ' +
  'macOS: `brew install --cask google-chrome`), or give its path with -s browser=PATH';

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, process.platform === 'win32' ? `${name}.exe` : name));
}

/** `setting` is a path, or the name of a program on PATH. */
export function locateChromium(setting: string | null): string {
  if (setting === null) {
    const found = [...NAMES.flatMap(onPath), ...MAC_APPS].find(isProgram);
    if (found) return found;
    throw new FetchError('setup', `Rendering needs Chromium, and there is none on PATH. ${HOW_TO_INSTALL}`, {
      unsent: true,
    });
  }
  const found = (setting === path.basename(setting) ? onPath(setting) : [setting]).find(isProgram);
  if (found) return found;
  throw new FetchError('setup', `Setting "browser": there is no Chromium at ${setting}. ${HOW_TO_INSTALL}`, {
    unsent: true,
  });
}
