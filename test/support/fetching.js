// Calls the fetcher as a worker does, and serves it bytes that no HTTP library would write.
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { resolveSettings } from '#src/model/settings.js';
import { fetchOrSave, requestForFile } from '#workers/fetch/download.js';
import { fetchResponse } from '#workers/fetch/fetch.js';
import { requestFor } from '#workers/fetch/request.js';

for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

export const contextWith = (settings = {}, crawl = 'test') => ({
  crawl,
  settings: resolveSettings(settings),
  params: {},
  secrets: [],
});

export const pageJob = (url, { route, options, ...rest } = {}) => ({
  kind: 'page',
  attempt: 'a1',
  id: url,
  url,
  requestUrl: url,
  depth: 0,
  options: { step: 'page', ...options },
  route: { allowPrivate: true, sendCredentials: true, ...route },
  ...rest,
});

export function get(url, { settings: written, wantsBody, ...rest } = {}) {
  const { settings } = contextWith(written);
  const job = pageJob(url, rest);
  return fetchResponse(requestFor(job, settings), job, settings, wantsBody);
}

export async function download(url, { settings, ...rest } = {}) {
  const context = contextWith(settings);
  const job = pageJob(url, rest);
  const request = await requestForFile(job, context.settings);
  return fetchOrSave(request, job, context, (status) => (status === 200 ? 'save' : 'skip'));
}

export const textAt = async (url, how) => (await get(url, how)).body.toString();

/** Listens on loopback until the test ends, and keeps the sockets that it has accepted. */
export async function listen(t, server, address = '127.0.0.1') {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, address), 'listening');
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address();
  const host = `${address.includes(':') ? `[${address}]` : address}:${port}`;
  return { port, host, url: `http://${host}/`, sockets };
}

/** `answer(socket, number)` runs for each request, counted from 1. Text is sent as Latin-1, and then the socket closes. */
export async function startRaw(t, answer) {
  const requests = [];
  const server = net.createServer({ noDelay: true }, (socket) => {
    socket.on('data', (bytes) => {
      requests.push(bytes.toString('latin1'));
      if (typeof answer === 'function') answer(socket, requests.length);
      else socket.end(answer, 'latin1');
    });
  });
  return { ...(await listen(t, server)), requests };
}

export async function trickle(socket, text) {
  for (const character of text) {
    socket.write(character, 'latin1');
    await sleep(1);
  }
}
