import { once } from 'node:events';
import http from 'node:http';
import { messageOf } from '../model/errors.js';
import { explainListenError, parseAddress } from '../model/address.js';
import { Metrics, type Readings } from './metrics.js';

export interface MetricsServer {
  readonly metrics: Metrics;
  close(): void;
}

/** `read` gives the state of the process at each scrape. */
export async function serveMetrics(address: string, read: () => Promise<Readings>): Promise<MetricsServer> {
  const { host, port } = parseAddress(address, '--metrics');
  const metrics = new Metrics();
  const server = http.createServer((request, response) => {
    const answer = (status: number, text: string, type = 'text/plain; charset=utf-8'): void =>
      void response.writeHead(status, { 'content-type': type }).end(text);
    if (request.url?.split('?')[0] !== '/metrics') return answer(404, 'The metrics are at /metrics.\n');
    read()
      .then(async (readings) => answer(200, await metrics.expose(readings), metrics.contentType))
      .catch((error: unknown) => answer(500, `${messageOf(error)}\n`));
  });
  function close(): void {
    metrics.close();
    server.close().closeAllConnections();
  }
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    close();
    throw explainListenError(error, address, '--metrics');
  }
  return { metrics, close };
}
