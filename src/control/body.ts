import type { IncomingMessage } from 'node:http';
import { parseExact } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { formatSize } from '../model/units.js';
import { Problem } from '../protocol/problem.js';
import type { Route } from '../protocol/routes.js';

function parseObject(text: string): object {
  try {
    const value: unknown = parseExact(text);
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value;
  } catch {
    // The parser's message would quote the body, which may hold a secret.
  }
  throw new Problem('usage', 'The body must be one JSON object.');
}

/** The request's JSON object. No body counts as an empty one. */
export async function readBody(request: IncomingMessage, route: Route): Promise<object> {
  const limit = route.upload ? 'uploadSize' : 'requestSize';
  const most = LIMITS[limit].value;
  const tooLarge = (): Problem => {
    request.resume();
    return new Problem('limit', `The request is larger than ${formatSize(most)} (the limit ${limit}).`);
  };
  if (Number(request.headers['content-length']) > most) throw tooLarge();

  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > most) break;
    chunks.push(chunk);
  }
  if (size > most) throw tooLarge();
  if (size === 0) return {};
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    throw new Problem('usage', 'Send the body with "Content-Type: application/json".', 415);
  }
  return parseObject(Buffer.concat(chunks).toString());
}
