// Listens for the control API. All that answers a request is loaded by the first one, so a short crawl never pays for it.
import { setMaxListeners } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Daemon } from '../daemon/daemon.js';
import { messageOf } from '../model/errors.js';
import { socketIn } from '../protocol/socket.js';
import { globalKeys } from '../store/keys.js';
import { withReload } from './reload.js';
import type { ControlTarget } from './request-listener.js';
import { listenOnSocket } from './socket.js';
import type { TlsFiles } from './tcp.js';

/** How long answers that are under way get to finish when the server closes. */
const GRACE_MS = 3000;

interface ControlOptions {
  readonly stateFolder: string;
  /** `HOST:PORT`. */
  readonly listen?: string;
  readonly tls?: TlsFiles;
  /** Reads the config file again, or rejects with the reason. */
  readonly reload?: () => Promise<void>;
  /** A daemon's calls wait for it. */
  readonly configured?: Promise<unknown>;
}

interface ControlServer {
  close(): Promise<void>;
}

function localTarget(daemon: Daemon, configured?: Promise<unknown>): ControlTarget {
  let waiting: Promise<void> | undefined = configured?.then(() => void (waiting = undefined));
  return {
    store: daemon.store,
    log: daemon.log,
    checkReady: () => (waiting ? Promise.reject(new Error('crawls are being added')) : daemon.store.batch([])),
    async pass(call, signal) {
      const [{ answer }] = await Promise.all([import('./answer.js'), waiting]);
      return answer({ daemon }, call, signal);
    },
  };
}

async function closeGracefully(server: http.Server): Promise<void> {
  const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
  await new Promise((closed) => server.close(closed));
  clearTimeout(deadline);
}

export async function serveControl(target: Daemon | ControlTarget, options: ControlOptions): Promise<ControlServer> {
  const { stateFolder, listen, tls } = options;
  const control = 'pass' in target ? target : localTarget(target, options.configured);
  const { log, store } = control;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);

  function listenerFor(transport: 'socket' | 'tcp'): http.RequestListener {
    let loading: Promise<(request: http.IncomingMessage, response: http.ServerResponse) => Promise<void>> | undefined;
    return (request, response) => {
      loading ??= import('./request-listener.js').then(({ requestListener }) =>
        requestListener(control, transport, closing.signal),
      );
      loading
        .then((listener) => listener(request, response))
        .catch((error: unknown) => {
          log.error({}, `A control request failed: ${messageOf(error)}`);
          response.destroy();
        });
    };
  }

  const tcp =
    listen === undefined ? undefined : await (await import('./tcp.js')).listenOnTcp(listen, tls, listenerFor('tcp'));
  const local = http.createServer(withReload(listenerFor('socket'), options.reload));
  const servers = tcp ? [local, tcp.server] : [local];
  try {
    if (tcp) {
      log.info({}, `The console and the API are at ${tcp.url}`);
      if (tcp.exposed) log.warn({}, `${tcp.url} has no TLS, so tokens cross the network unencrypted.`);
      if ((await store.range(globalKeys.users.all, 1)).length === 0) {
        const command = `crawlctl user add admin --role admin --state ${path.resolve(stateFolder)}`;
        log.info({}, `There are no users yet. For the first admin's token, run on this machine: ${command}`);
      }
    }
    await listenOnSocket(local, stateFolder);
  } catch (error) {
    tcp?.server.close();
    throw error;
  }
  for (const server of servers) server.on('error', (error) => log.warn({}, `The control server: ${error.message}`));

  return {
    async close() {
      fs.rmSync(socketIn(stateFolder), { force: true });
      // Those who wait for a crawl that has just come to rest get their answer first.
      await nextTurn();
      closing.abort();
      await Promise.all(servers.map(closeGracefully));
    },
  };
}
