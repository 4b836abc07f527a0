// The start of `run` and `images`: all that can be refused without the state, then a thread, then the rest.

import { splitSettings, type WrittenSettings } from '../../model/settings.js';
import { givenParams, givenSettings, stateFolderOf, type CrawlOptions } from '../options.js';
import { onStopSignal, STOPPED } from '../signals.js';
import { openStderr, type Stderr } from '../stderr.js';

export interface Target {
  readonly spider: { readonly file: string } | { readonly builtin: 'site' | 'images' };
  readonly urls: readonly string[];
}

export interface RunPlan extends Target, Stderr {
  readonly options: CrawlOptions;
  readonly stateFolder: string;
  readonly defaults: WrittenSettings;
  readonly settings: WrittenSettings;
  readonly params: Readonly<Record<string, string>>;
  readonly secrets: readonly string[];
  /** Says what a stop signal does from now on. */
  onStop(stop: () => void): void;
}

/** Gives the exit code. */
export async function runOnce(target: Target, options: CrawlOptions): Promise<number> {
  const { ofProcess: defaults, ofCrawl: settings } = splitSettings(givenSettings(options));
  // Until the round runs, nothing is open that a stop would have to wait for.
  let stop = (): void => process.exit(STOPPED);
  onStopSignal(() => stop(), STOPPED);
  const plan: RunPlan = {
    ...target,
    ...givenParams(options),
    ...openStderr(options, false),
    options,
    stateFolder: stateFolderOf(options.state),
    defaults,
    settings,
    onStop: (then) => (stop = then),
  };

  // A thread takes longer to start than all the rest, so the rest is loaded meanwhile.
  const { poolFor } = await import('../../daemon/pool-for.js');
  const pool = poolFor(plan.stateFolder, defaults, plan.logs);
  pool.warm();
  const { runRound } = await import('./round.js');
  return runRound(plan, pool);
}
