// Reads a crawl's state from the store, and connects its parts. Starting after a crash is this same code.
import { Archive } from '../archive/archive.js';
import { Jar } from '../cookies/jar.js';
import { Frontier } from '../frontier/frontier.js';
import type { Write } from '../model/backend.js';
import type { CrawlDefinition } from '../model/definition.js';
import { LIMITS } from '../model/limits.js';
import type { Progress } from '../model/progress.js';
import type { CrawlStatus } from '../model/status.js';
import { formatDuration } from '../model/units.js';
import { readStartHosts } from '../politeness/scope.js';
import { Draft } from '../store/draft.js';
import { keysOfCrawl } from '../store/keys.js';
import { Actor } from './actor.js';
import { Alarm } from './alarm/alarm.js';
import { commandRunner } from './commands.js';
import { CrawlConfig } from './config.js';
import type { CrawlEnvironment } from './environment.js';
import { Fetcher } from './fetcher.js';
import { Finalizer } from './finalize/finalizer.js';
import { History } from './history/history.js';
import { InFlight } from './in-flight.js';
import { Lifecycle } from './lifecycle.js';
import { Announcer } from './notify/announcer.js';
import { Outputs } from './outputs.js';
import { Admission } from './pipeline/admission.js';
import { Ledger } from './pipeline/ledger.js';
import { PageLedger } from './pipeline/page-ledger.js';
import { createPipeline } from './pipeline/pipeline.js';
import { PageRecords } from './pipeline/records.js';
import { Tally } from './pipeline/tally.js';
import { readProgress, statusOf } from './progress.js';
import { QueueEditor } from './queue-editor.js';
import { AutoRefresh } from './refresh/auto.js';
import { StartUrls } from './start-urls.js';
import { decodeState, encodeState, isCrawling, type Round } from './state.js';
import { checkStepsRemain, Updater } from './updater.js';
import { Variants } from './variants/variants.js';

/** What `Crawl` sees of a running crawl. It changes it only through commands. */
export interface Assembled {
  readonly actor: Actor;
  readonly lifecycle: Pick<Lifecycle, 'state' | 'atRest'>;
  readonly inFlight: Pick<InFlight, 'size'>;
  readonly config: () => CrawlConfig;
  readonly status: () => CrawlStatus;
  /** Call this once the actor is shut. */
  readonly close: () => Promise<unknown>;
}

interface Listeners {
  readonly onCommit: () => void;
  readonly onCrash: (error: unknown) => void;
}

export async function assemble(
  definition: CrawlDefinition,
  env: CrawlEnvironment,
  listeners: Listeners,
): Promise<Assembled> {
  const { backend, gate, log, observer, now = () => Date.now() } = env;
  const { store } = backend;
  const keys = keysOfCrawl(definition.name);
  const draft = new Draft(store);
  const stored = await readProgress(store, definition.name);
  const startHosts = await readStartHosts(store, definition.name, stored.round);
  const firstConfig = new CrawlConfig(definition, env.defaults, startHosts);
  const frontier = await Frontier.load(store, draft, keys, stored.queuedSteps);
  checkStepsRemain(firstConfig, decodeState(stored), frontier.steps);
  const jar = await Jar.load(store, keys, firstConfig.settings.cookieFile);
  const [alarmState, session] = await Promise.all([Alarm.read(store, keys), Fetcher.readLogin(store, keys)]);
  const announcerState = await Announcer.read(store, keys);
  const historyState = await History.read(store, keys, stored);

  // The parts read these, and only their owners below write them.
  const config = (): CrawlConfig => updater.config;
  const round = (): Round => lifecycle.state.round;
  const endingRound = (): number | undefined =>
    isCrawling(lifecycle.state) && finalizer.done ? round().number : undefined;
  const nudge = (): void => actor.nudge();
  const crash = (error: unknown): void => actor.crash(error);

  const archive = new Archive(env.archiveFolder);
  const inFlight = new InFlight(env.capacity.join(nudge));
  const outputs = new Outputs(stored.outbox, { store, log, endingRound, onProgress: nudge, onFatal: crash });
  const tally = new Tally(stored);
  const records = new PageRecords({ store, draft, keys, round, now, tally, observer, log });
  const history = new History(historyState, { draft, keys, config, round, now });
  const announcer = new Announcer(announcerState, { draft, keys, config, round, now, tally, notifier: env.notifier });
  const ledger = new Ledger(stored, { announcer, draft, keys, config, round, now, tally, history, observer });
  const pageLedger = new PageLedger({ draft, keys, config, ledger });
  const alarm = new Alarm(alarmState, { draft, keys, config, round, now, tally, ledger });
  const admission = new Admission(stored.scope, startHosts, {
    store,
    draft,
    keys,
    config,
    round,
    frontier,
    records,
    tally,
    onFatal: crash,
  });
  const autoRefresh = new AutoRefresh({ draft, keys, config, round, now, log, tally });
  const variants = new Variants({ store, draft, keys, config, round, admission, records, tally });
  const pipeline = createPipeline({
    pageLedger,
    autoRefresh,
    variants,
    draft,
    keys,
    config,
    round,
    now,
    frontier,
    admission,
    ledger,
    alarm,
    records,
  });
  const finalizer = new Finalizer({
    pageLedger,
    variants,
    draft,
    keys,
    config,
    round,
    frontier,
    admission,
    records,
    ledger,
    history,
    alarm,
    tally,
  });
  const lastResponseAgoMs = stored.open ? 0 : Math.max(0, now() - (stored.endedAt ?? -Infinity));
  const fetcher = new Fetcher(
    { session, spent: stored.spent, lastResponseAgoMs },
    {
      ...{ draft, keys, config, round, now, gate, log, observer, frontier, inFlight, jar, archive, admission, nudge },
      tally,
      autoRefresh,
      variants,
      hasRead: () => tally.hasRead,
      redesignAt: () => alarm.redesignAt,
      startUrlsRead: () => startUrls.done,
      loginTries: LIMITS.loginTries.value,
      onLoginFailure: (why) => lifecycle.loginFailed(why),
    },
  );
  const startUrls: StartUrls = new StartUrls(stored.start, {
    store,
    draft,
    keys,
    config,
    round,
    frontier,
    inFlight,
    admission,
    fetcher,
    tally,
  });
  const lifecycle: Lifecycle = new Lifecycle(decodeState(stored), {
    ...{ draft, keys, config, now, log, archive, frontier, inFlight, startUrls, fetcher, admission, ledger, tally },
    alarm,
    announcer,
    finalizer,
    drained: () => !ledger.unsaved && outputs.hasDelivered(ledger.span),
  });
  const updater: Updater = new Updater(firstConfig, { store, state: () => lifecycle.state, frontier, jar, outputs });
  const editor = new QueueEditor({ store, draft, keys, config, frontier, admission, records, pipeline, lifecycle });

  const progress = (): Progress => ({
    // Open requests count as queued: that is what they are after a crash.
    counts: { ...tally.counts, queued: frontier.size },
    findings: tally.findings,
    cutShort: tally.cutShort,
    spider: tally.spider,
    scope: admission.scope,
    spent: fetcher.pagesSpent,
    queuedSteps: frontier.steps,
    ledgerSize: ledger.size,
    outbox: ledger.span,
    outboxTrimmed: ledger.trimmed,
    start: startUrls.position,
    // Last, or V8 would make new hidden classes in every turn.
    ...encodeState(lifecycle.state),
  });

  let storedProgress = JSON.stringify(progress());
  function takeWrites(): Write[] {
    for (const owner of [frontier, fetcher, alarm, ledger, history]) owner.save();
    announcer.save(!isCrawling(lifecycle.state) && inFlight.size === 0);
    variants.save(isCrawling(lifecycle.state));
    const json = JSON.stringify(progress());
    if (json !== storedProgress) draft.put(keys.progress, (storedProgress = json));
    return draft.take().concat(jar.takeWrites());
  }

  const actor: Actor = new Actor({
    ...{ backend, log, observer, config, archive, lifecycle, inFlight, startUrls, fetcher, pipeline, admission },
    ...{ ledger, outputs, announcer, takeWrites, ...listeners },
    clock: gate.clock,
    run: commandRunner(lifecycle, updater, editor),
  });

  function waitsFor(): string | null {
    if (lifecycle.state.kind !== 'running') return null;
    const { outage } = fetcher.network;
    if (outage) return outage;
    const sinkDown = outputs.status().some(({ state }) => state === 'retrying');
    if (actor.backedUp || (sinkDown && (!isCrawling(lifecycle.state) || frontier.size === 0)))
      return 'It waits for a sink to catch up.';
    const slower = gate.slowedBy(definition.name);
    if (slower)
      return `At ${slower.hostname} it waits for the delay of the crawl "${slower.crawl}" (${formatDuration(slower.spacingMs)}).`;
    return fetcher.loggingIn ? 'It is logging in.' : fetcher.network.delay;
  }

  function status(): CrawlStatus {
    const known = statusOf(definition.name, progress());
    const counts = { ...known.counts, queued: frontier.size - inFlight.requests, inFlight: inFlight.requests };
    const running = known.state === 'running' && { network: fetcher.network.status };
    return { ...known, counts, reason: known.reason ?? waitsFor(), sinks: outputs.status(), ...running };
  }

  try {
    await fetcher.restoreHolds(store);
    await outputs.open(firstConfig);
  } catch (error) {
    await actor.shut(error);
    throw error;
  }
  const close = (): Promise<unknown> => Promise.all([admission.close(), outputs.close(), archive.close()]);
  return { actor, lifecycle, inFlight, status, close, config };
}
