// Websites on loopback that log the requests they get.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const page = (title, body = '') => `<!doctype html><title>${title}</title>${body}`;
export const anchors = (hrefs) => hrefs.map((href) => `<a href="${href}">to ${href}</a>`).join('\n');

/**
 * Serves `routes` until the test ends: an object by path, or a function of the visit.
 * A route is HTML, `{status, headers, body}`, or a function of the visit that gives one. Anything else is a 404.
 */
export async function startSite(t, routes, { address = '127.0.0.1', latency = 0 } = {}) {
  const visits = [];
  let open = 0;
  const site = {
    visits,
    peak: 0,
    paths: () => visits.map(({ path }) => path).filter((path) => path !== '/robots.txt'),
  };

  const server = http.createServer(async (request, response) => {
    const visit = { path: request.url, method: request.method, headers: request.headers, began: performance.now() };
    visits.push(visit);
    response.once('close', () => (visit.closed = performance.now()));
    site.peak = Math.max(site.peak, ++open);
    visit.body = await text(request).catch(() => '');
    if (latency > 0) await sleep(latency);
    const route = typeof routes === 'function' ? routes : routes[visit.path];
    const answer = (typeof route === 'function' ? await route(visit) : route) ?? { status: 404 };
    const { status = 200, headers, body } = typeof answer === 'string' ? { body: answer } : answer;
    Object.assign(visit, { status, ended: performance.now() });
    open--;
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(body);
  });
  await once(server.listen(0, address), 'listening');
  t.after(() => server.close().closeAllConnections());
  return Object.assign(site, { origin: `http://${address}:${server.address().port}` });
}

/** Routes for `size` pages, /n/0 and up, each linked from one page only. */
export function branching(size, width = 4) {
  return ({ path }) => {
    const n = Number(path.match(/^\/n\/(\d+)$/)?.[1]);
    if (!(n < size)) return undefined;
    const below = Array.from({ length: width }, (_, i) => n * width + i + 1).filter((child) => child < size);
    return page(`Node ${n}`, anchors(below.map((child) => `/n/${child}`)));
  };
}

export async function unusedPort() {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
