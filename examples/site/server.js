// Serves the example site on loopback.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { pages } from './pages.js';

/** Port 0 takes any that is free. */
export async function serveExampleSite(port = 0) {
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams: query } = URL.parse(request.url, origin) ?? {};
    const form = new URLSearchParams(await text(request).catch(() => ''));
    const visit = { origin, query, form, method: request.method, cookie: request.headers.cookie ?? '' };
    const answer = pages.get(pathname)?.(visit) ?? { status: 404, body: 'Not found' };
    const { status = 200, headers, body } = typeof answer === 'string' ? { body: answer } : answer;
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, close: () => server.close().closeAllConnections() };
}
