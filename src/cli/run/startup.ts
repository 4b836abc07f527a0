// The start of `run` and `images`: all that can be refused without the state, then a thread, then the rest.
import { splitSettings } from '../../model/settings.js';
import { givenParams, givenSettings, stateFolderOf, type CrawlOptions } from '../options.js';
import { onStopSignal, STOPPED } from '../signals.js';
import { openStderr } from '../stderr.js';
import type { RunSetup, Target } from './round.js';

/** Gives the exit code. */
export async function runOnce(target: Target, options: CrawlOptions): Promise<number> {
  const { ofProcess: defaults, ofCrawl: settings } = splitSettings(givenSettings(options));
  // Until the round runs, nothing is open that a stop would have to wait for.
  let stop = (): void => process.exit(STOPPED);
  onStopSignal(() => stop(), STOPPED);
  const setup: RunSetup = {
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
  const pool = poolFor(setup.stateFolder, defaults, setup.logs);
  pool.warm();
  const { runRound } = await import('./round.js');
  return runRound(setup, pool);
}
