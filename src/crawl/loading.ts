// Reads a crawl's state from the store. Starting after a crash is this same code.
import { Archive } from '../archive/archive.js';
import { Jar } from '../cookies/jar.js';
import { Frontier } from '../frontier/frontier.js';
import { SeenSet } from '../frontier/seen.js';
import type { CrawlDefinition } from '../model/definition.js';
import { UsageError } from '../model/errors.js';
import { readStartHosts } from '../politeness/scope.js';
import { Alarm } from '../rounds/alarm.js';
import { Plan } from '../rounds/plan.js';
import { readProgress } from '../rounds/progress.js';
import type { Workspace } from '../rounds/workspace.js';
import { Draft } from '../store/draft.js';
import { keysOfCrawl } from '../store/keys.js';
import type { CrawlEnvironment } from './environment.js';
import { Login } from './login.js';

export interface Loaded {
  readonly workspace: Workspace;
  readonly alarm: Alarm;
  readonly login: Login;
  readonly jar: Jar;
}

/** Refuses a spider that would leave queued requests with no step to go to. */
export function checkStepsRemain({ progress }: Workspace, plan: Plan): void {
  if (!progress.open || progress.hold || progress.cancelling) return;
  const [step, count] =
    Object.entries(progress.queuedSteps).find(([name, queued]) => queued > 0 && !plan.step(name)) ?? [];
  if (step === undefined) return;
  throw new UsageError(
    `${plan.definition.bundle.file}: step "${step}" is gone, but ${count} of the requests in round ${progress.round} still need it. ` +
      'Keep the step until the round has ended, give the round up with "crawlctl cancel", or start over with --fresh.',
  );
}

export async function loadCrawl(definition: CrawlDefinition, env: CrawlEnvironment): Promise<Loaded> {
  const { backend, log, observer } = env;
  const { store } = backend;
  const keys = keysOfCrawl(definition.name);
  const draft = new Draft(store);
  const progress = await readProgress(store, definition.name);
  const startHosts = await readStartHosts(store, definition.name, progress.round);
  const plan = new Plan(definition, env.defaults, startHosts);
  const frontier = await Frontier.load(store, draft, keys, progress.queuedSteps);
  const archive = new Archive(env.archiveFolder);
  const workspace = {
    store,
    draft,
    keys,
    progress,
    frontier,
    startHosts,
    archive,
    log,
    observer,
    plan,
    seen: new SeenSet(),
  };
  checkStepsRemain(workspace, plan);
  const jar = await Jar.load(store, keys, plan.settings.cookieFile);
  return { workspace, jar, alarm: await Alarm.load(workspace), login: await Login.load(workspace) };
}
