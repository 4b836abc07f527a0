import { describeSpider } from '../bundle/describe.js';
import type { TrialResult } from '../trial/trial.js';
import { checkNoProcessSettings, checkOperatorSettings } from '../daemon/definitions/permission.js';
import type { Bundle } from '../model/outline.js';
import type { WrittenSettings } from '../model/settings.js';
import type { Request } from '../protocol/routes.js';
import type { Context } from './handler.js';
import { isAdmin } from './permission.js';
import { LIMITS } from '../model/limits.js';
import { Problem } from '../protocol/problem.js';
import type { Caller } from '../protocol/roles.js';

const openTrials = new Map<string, number>();

/** Runs work that takes the pool's time for no crawl, so that no one user can fill the pool with it. */
export async function asTrial<Result>({ name }: Caller, work: () => Promise<Result>): Promise<Result> {
  const open = openTrials.get(name) ?? 0;
  if (open >= LIMITS.trials.value) {
    throw new Problem(
      'limit',
      `You have ${open} checks, tries or replays open (the limit trials). Wait for one to end.`,
      429,
    );
  }
  openTrials.set(name, open + 1);
  try {
    return await work();
  } finally {
    openTrials.set(name, openTrials.get(name)! - 1);
  }
}

export function checkSettings(
  { caller, daemon }: Pick<Context, 'caller' | 'daemon'>,
  settings: WrittenSettings,
  where: string,
): void {
  checkNoProcessSettings(settings, where);
  if (!isAdmin(caller)) checkOperatorSettings(settings, daemon.defaults);
}

export async function tryOnPage(
  bundle: Bundle,
  trial: Omit<Request<'Trial'>, 'spider'> & { from?: string },
  { daemon, caller }: Context,
): Promise<TrialResult> {
  const { params = {}, settings = {} } = trial;
  checkSettings({ caller, daemon }, settings, 'A try');
  const { tryPage } = await import('../trial/trial.js');
  return daemon.withBundle(bundle, async () => {
    const outline = await describeSpider(bundle, params, daemon.run, { lenient: true });
    checkSettings({ caller, daemon }, outline.settings, bundle.file);
    const layered = { ...daemon.defaults, ...outline.settings, ...settings };
    return tryPage({ ...trial, bundle, params, settings: layered, trusted: isAdmin(caller) }, daemon.run, daemon.gate);
  });
}
