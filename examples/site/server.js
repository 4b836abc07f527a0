// Serves the example site on loopback.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { adminPages } from './admin.js';
import { newContent } from './data.js';
import { sitePages } from './pages.js';

/** Port 0 takes any that is free. Only with `admin` can a visitor change the site, as a daemon's users share theirs. */
export async function serveExampleSite(port = 0, { admin = false } = {}) {
  const content = newContent();
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams: query } = URL.parse(request.url, origin) ?? {};
    const sent = await text(request).catch(() => '');
    const {
      method,
      headers: { cookie = '' },
    } = request;
    const visit = { origin, method, query, cookie, body: sent, form: new URLSearchParams(sent) };
    const pages = new Map([...sitePages(content), ...(admin ? adminPages(content) : [])]);
    const answer = pages.get(pathname)?.(visit) ?? { status: 404, body: 'Not found\n' };
    const { status = 200, headers, body } = typeof answer === 'string' ? { body: answer } : answer;
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, close: () => server.close().closeAllConnections() };
}
