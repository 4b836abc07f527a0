// The most that an operator may ask for, in the settings by which one crawl can hold up others.
import { LIMITS } from './limits.js';
import type { LinkOptions } from './request.js';
import type { Settings } from './settings.js';
import { formatDuration, formatSize } from './units.js';

const wait = { most: LIMITS.operatorWait.value, format: formatDuration };

/** The daemon's own default is always allowed, so that an admin can raise each cap. */
const CAPS = {
  // A thread.
  stepTimeout: wait,
  // A host's turn, over all crawls. `retryPause` scales its back-off.
  delay: wait,
  retryPause: wait,
  connectTimeout: wait,
  timeout: { most: LIMITS.operatorTimeout.value, format: formatDuration },
  // Memory and the disk.
  maxBody: { most: 0, format: formatSize },
  maxDownload: { most: 0, format: formatSize },
  maxBacklog: { most: 0, format: formatSize },
  browserTabs: { most: 0, format: String },
} as const;

type Capped = keyof typeof CAPS;

const isCapped = (name: string): name is Capped => Object.hasOwn(CAPS, name);
const capOf = (name: Capped, allowed: Settings): number => Math.max(CAPS[name].most, allowed[name] ?? 0);

/** The cap as text, if the setting is above it. */
export function passedCap(name: string, settings: Settings, defaults: Settings): string | undefined {
  if (!isCapped(name)) return undefined;
  const cap = capOf(name, defaults);
  return (settings[name] ?? 0) > cap ? CAPS[name].format(cap) : undefined;
}

/** A request of an operator's crawl holds its host no longer than the cap, or than the crawl's setting. */
export function cappedOptions(options: LinkOptions, settings: Settings): LinkOptions {
  let capped = options;
  for (const name of ['timeout', 'connectTimeout'] as const)
    if ((options[name] ?? 0) > capOf(name, settings)) capped = { ...capped, [name]: capOf(name, settings) };
  return capped;
}
