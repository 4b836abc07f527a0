// `crawld serve --cluster`. The control server stays up from term to term; the daemon is there only during one.
import { Coordinator } from '../../cluster/coordinator.js';
import { answer } from '../../control/answer.js';
import { serveControl } from '../../control/server.js';
import { joinCluster } from '../../daemon/cluster.js';
import type { Daemon } from '../../daemon/daemon.js';
import { Reconciler } from '../../daemon/config/reconciler.js';
import { messageOf } from '../../model/errors.js';
import { resolveSettings } from '../../model/settings.js';
import {
  applyConfig,
  checkConfig,
  type ServeConfig,
  type Service,
  type ServiceOptions,
  whenConfigured,
} from './service.js';

export async function serveInCluster(first: ServeConfig, options: ServiceOptions): Promise<Service> {
  const { pool, logs, meters, cleanup, configLock, reload, stopped } = options;
  const { state: stateFolder, listen, tls } = first;
  const log = logs.process;
  let config = first;
  let leading: { readonly daemon: Daemon; readonly reconciler: Reconciler } | undefined;
  let configured: Promise<unknown> | undefined;

  function attend(daemon: Daemon): () => void {
    const reconciler = new Reconciler(daemon);
    leading = { daemon, reconciler };
    // Crawls must go on after a takeover even if a spider's file has been broken since the config was read.
    const fallBack = (error: unknown): Promise<void> | undefined => {
      if (daemon.closing) return undefined;
      log.error({}, `The config file is not in force, so the crawls go on as stored. ${messageOf(error)}`);
      return daemon.recover();
    };
    // A coordinator with no config file must not retire those that another's has declared.
    const begin = (): Promise<unknown> => (config.hasFile ? applyConfig(config, daemon, reconciler) : daemon.recover());
    const beginning = configLock.run(() => begin().catch(fallBack));
    configured = config.hasFile ? whenConfigured(beginning) : undefined;
    return () => {
      leading = undefined;
      reconciler.close();
    };
  }

  const coordinator = new Coordinator({ url: first.cluster!, leaseMs: resolveSettings(first.settings).lease, log });
  cleanup.defer(() => coordinator.close());
  if (first.crawls.length > 0) await checkConfig(first, logs);
  const member = await joinCluster({
    coordinator,
    stateFolder,
    pool,
    logs,
    meters,
    attend,
    defaults: () => config.settings,
    async answer(daemon, call, signal) {
      await configured;
      return answer({ daemon, nodes: () => coordinator.nodes() }, call, signal);
    },
  });
  cleanup.defer(() => member.close());

  if (await Promise.race([member.joined.then(() => true), stopped.then(() => false)])) {
    const { store } = coordinator;
    const control = await serveControl({ store, log, pass: coordinator.pass }, { stateFolder, listen, tls, reload });
    cleanup.defer(() => control.close());
    cleanup.defer(() => member.close());
  }
  return {
    daemon: () => leading?.daemon,
    // Waiting for the database is no reason for systemd to start it again.
    probe: () => Promise.resolve(),
    async reload(next) {
      const problems = await (leading
        ? applyConfig(next, leading.daemon, leading.reconciler)
        : checkConfig(next, logs));
      config = next;
      return problems ?? [];
    },
    cluster: () => coordinator.readings(),
    failure: member.ended,
  };
}
