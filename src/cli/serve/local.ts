// `crawld serve` on one machine.
import { serveControl } from '../../control/server.js';
import { checkDeclared, Declarations } from '../../daemon/config/reconciler.js';
import { openLocal } from '../../daemon/local.js';
import { globalKeys } from '../../store/keys.js';
import { applyPlan, type Plan, type Service, type ServiceParts } from './service.js';

export async function serveAlone(plan: Plan, { pool, logs, meters, cleanup, turns }: ServiceParts): Promise<Service> {
  const { state: stateFolder, settings: defaults, listen, tls } = plan;
  const local = await openLocal({ mode: 'serve', stateFolder, defaults, logs, meters }, pool);
  cleanup.defer(() => local.close());
  const { daemon } = local;
  const orders = await checkDeclared(daemon, plan.crawls);
  const control = await serveControl(daemon, { stateFolder, listen, tls });
  cleanup.defer(() => control.close());
  cleanup.defer(() => daemon.close());
  const declarations = new Declarations(daemon);
  cleanup.defer(() => declarations.close());
  // With no file, the crawls that an earlier one declared go on as they were.
  void turns.run(() => (plan.hasFile ? declarations.apply(orders) : daemon.recover()));
  return {
    daemon: () => daemon,
    probe: () => daemon.store.getMany([globalKeys.format]),
    adopt: (next) => applyPlan(next, daemon, declarations),
  };
}
