// One HTTP request: who asks and for what, then the answer back onto the wire.
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Store } from '../model/backend.js';
import { messageOf } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import { mask } from '../model/secrets.js';
import { findRoute } from '../protocol/addressing.js';
import { ERROR_TRAILER, headerText, jsonReply, type Call, type Reply } from '../protocol/call.js';
import { Problem, problemOf, problemReply } from '../protocol/problem.js';
import { hasRole, LOCAL_CALLER } from '../protocol/roles.js';
import { hasBody, routeNamed } from '../protocol/routes.js';
import { readBody } from './body.js';
import { consoleFile } from './console-files.js';
import { refuseCrossSite, SignIns } from './sign-in.js';

/** What answers the calls. A node of a cluster gives its own, which takes each call to the leader. */
export interface ControlTarget {
  /** Rejects while the store takes no writes. A cluster's leader that can't write loses its lease instead. */
  checkReady?(): Promise<void>;
  /** Where the users are. */
  readonly store: Store;
  readonly log: Log;
  /** If it rejects, the client is told to ask again. */
  pass(call: Call, signal: AbortSignal): Promise<Reply>;
}

/** A standby that finds no leader in this time is not ready. */
const READY_WITHIN_MS = 2000;

// No answer of the API may ever act as a page, whatever a crawled site put in it.
const SECURITY_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'; sandbox",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

async function send(
  reply: Reply,
  request: IncomingMessage,
  response: ServerResponse,
  gone: AbortSignal,
): Promise<void> {
  response.writeHead(reply.status, {
    ...SECURITY_HEADERS,
    ...(reply.status === 401 && { 'www-authenticate': 'Bearer' }),
    ...reply.headers,
  });
  response.flushHeaders();
  try {
    for await (const chunk of reply.body) {
      if (!response.write(chunk)) await once(response, 'drain', { signal: gone });
    }
  } catch (error) {
    // A client that reads no trailers must not take half a list for the whole.
    if (!request.headers.te?.includes('trailers')) return void response.destroy();
    const { kind, message } = problemOf(error);
    response.addTrailers({ [ERROR_TRAILER]: `${kind} ${headerText(message)}` });
  }
  response.end();
}

export function requestListener(
  control: ControlTarget,
  transport: 'socket' | 'tcp',
  closing: AbortSignal,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const signIns = new SignIns(control.store, control.log);

  async function readiness(): Promise<Reply> {
    const call = { route: 'overview', input: {}, caller: LOCAL_CALLER } as const;
    try {
      await control.checkReady?.();
      const { status, body } = await control.pass(call, AbortSignal.timeout(READY_WITHIN_MS));
      for await (const chunk of body) void chunk;
      if (status === 200 && !closing.aborted) return jsonReply({ ready: true });
    } catch {
      // Why not is in the log; this route needs no token.
    }
    return jsonReply({ ready: false }, 503);
  }

  async function replyTo(request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<Reply> {
    const url = URL.parse(`http://control${request.url}`);
    if (!url) throw new Problem('usage', 'The path is malformed.');
    const method = request.method === 'HEAD' ? 'GET' : request.method!;
    if (method === 'GET' && url.pathname === '/healthz') return jsonReply({ alive: true });
    if (method === 'GET' && url.pathname === '/readyz') return readiness();
    if (method === 'GET' && !url.pathname.startsWith('/v1/')) return consoleFile(url.pathname);

    refuseCrossSite(request.headers);
    const caller = transport === 'socket' ? LOCAL_CALLER : await signIns.callerOf(request);
    if (transport === 'tcp') signIns.watch(request, response);
    const { name, fields } = findRoute(method, url.pathname);
    const route = routeNamed(name);
    // A caller whose role is too low goes on, to be refused and audited, but gets no body into memory.
    const wanted = hasBody(route) && hasRole(caller.role, route.role);
    const given = wanted ? await readBody(request, route) : {};
    const input = { ...Object.fromEntries(url.searchParams), ...given, ...fields };
    return control.pass({ route: name, input, caller }, signal).catch((error: unknown) => {
      throw new Problem('unavailable', messageOf(error));
    });
  }

  return async (request, response) => {
    const [gone, over] = [new AbortController(), new AbortController()];
    const abort = (): void => over.abort();
    if (closing.aborted) abort();
    closing.addEventListener('abort', abort);
    response.once('close', () => {
      closing.removeEventListener('abort', abort);
      gone.abort();
      abort();
    });
    // A connection that is kept alive would hold the closing server open.
    const { socket } = request;
    response.once('finish', () => closing.aborted && socket.end());

    const reply = await replyTo(request, response, over.signal).catch((error: unknown) => {
      const { kind, message, status } = problemOf(error);
      return problemReply(new Problem(kind, mask(message), status));
    });
    await send(reply, request, response, gone.signal);
  };
}
