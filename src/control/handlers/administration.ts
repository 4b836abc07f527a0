import os from 'node:os';
import path from 'node:path';
import { readAudit } from '../../daemon/admin/audit.js';
import { Mutex } from '../../model/mutex.js';
import { addUser, listUsers, removeUser } from '../../daemon/admin/users.js';
import { UsageError } from '../../model/errors.js';
import { VERSION } from '../../model/version.js';
import { isoOf, parsePeriod } from '../../protocol/moment.js';
import { hasRole } from '../../protocol/roles.js';
import { ROUTES } from '../../protocol/routes.js';
import type { Handlers } from '../handler.js';
import { logLines } from '../log-lines.js';

const userChanges = new Mutex();

export const administration = {
  logs: (filter, { daemon, signal }) => logLines(daemon.logs, filter, signal),

  nodes(_, { daemon, nodes }) {
    if (nodes) return nodes();
    const [host, alive] = [os.hostname(), daemon.mode !== 'offline'];
    return [{ id: host, role: 'coordinator' as const, alive, leader: alive, host, version: VERSION }];
  },

  backup({ folder }, { daemon }) {
    if (!path.isAbsolute(folder)) throw new UsageError("Name the backup's folder by an absolute path.");
    return daemon.backup(folder);
  },

  whoami: (_, { caller: { name, role } }) => ({
    name,
    role,
    version: VERSION,
    routes: Object.entries(ROUTES).flatMap(([route, declared]) => (hasRole(role, declared.role) ? [route] : [])),
  }),

  users: async (_, { daemon }) =>
    (await listUsers(daemon.store)).map(({ name, role, createdAt }) => ({ name, role, createdAt: isoOf(createdAt) })),
  addUser: async ({ name, role }, { daemon }) => ({
    name,
    role,
    token: await userChanges.run(() => addUser(daemon.store, name, role)),
  }),
  async removeUser({ name }, { daemon }) {
    await userChanges.run(() => removeUser(daemon.store, name));
    return { removed: name };
  },

  async *audit({ user, crawl, ...period }, { daemon }) {
    for await (const entry of readAudit(daemon.store, parsePeriod(period))) {
      if ((user ?? entry.user) === entry.user && (crawl ?? entry.crawl) === entry.crawl) yield entry;
    }
  },

  openapi: async () => ({
    type: 'application/json',
    body: [(await import('../../protocol/openapi.js')).openApiText()],
  }),
} satisfies Partial<Handlers>;
