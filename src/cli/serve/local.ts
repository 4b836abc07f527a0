// `crawld serve` on one machine.
import { serveControl } from '../../control/server.js';
import { checkDeclared, Reconciler } from '../../daemon/config/reconciler.js';
import { openLocal } from '../../daemon/local.js';
import { globalKeys } from '../../store/keys.js';
import { applyConfig, type ServeConfig, type Service, type ServiceOptions, whenConfigured } from './service.js';

export async function serveLocally(
  config: ServeConfig,
  { pool, logs, meters, cleanup, configLock, reload }: Omit<ServiceOptions, 'stopped'>,
): Promise<Service> {
  const { state: stateFolder, settings: defaults, listen, tls } = config;
  const local = await openLocal({ mode: 'serve', stateFolder, defaults, logs, meters }, pool);
  cleanup.defer(() => local.close());
  const { daemon } = local;
  const specs = await checkDeclared(daemon, config.crawls);
  let onApplied = (): void => undefined;
  const configured = config.hasFile ? whenConfigured(new Promise<void>((resolve) => (onApplied = resolve))) : undefined;
  const control = await serveControl(daemon, { stateFolder, listen, tls, reload, configured });
  cleanup.defer(() => control.close());
  cleanup.defer(() => daemon.close());
  // Not sooner, as a start that is refused must leave the stored ones as they were.
  await daemon.saveDefaults();
  await daemon.exampleShop.reopenFor(daemon.names().flatMap((name) => daemon.definition(name).startHosts));
  const reconciler = new Reconciler(daemon);
  cleanup.defer(() => reconciler.close());
  // With no file, the crawls that an earlier one declared go on as they were.
  void configLock.run<unknown>(() => (config.hasFile ? reconciler.apply(specs).finally(onApplied) : daemon.recover()));
  return {
    daemon: () => daemon,
    probe: () => daemon.store.getMany([globalKeys.format]),
    reload: (next) => applyConfig(next, daemon, reconciler),
  };
}
