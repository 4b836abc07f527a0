// A request as it goes on a connection, and what hears of its response.
import { pathOf } from '../../../src/model/url-parts.js';
import { userinfoOf } from '../net/userinfo.js';
import { basicCredentials, type HttpRequest } from '../request.js';
import { isForwarded, type SendOptions } from '../send-options.js';
import type { ResponseHead } from './head.js';

export interface Message {
  readonly method: string;
  readonly path: string;
  /** Names in lower case and values in turn, with one character a byte. */
  readonly headers: string[];
  readonly body?: string | Uint8Array;
}

export interface ResponseHandler {
  /** HTTP/1 only: the request is being written. */
  onSent(): void;
  /** HTTP/2 only: the server has not acted on the request, and will not (RFC 9113 section 8.7). */
  onRefused(cause: string): void;
  /** `length` is that of the body as it is sent, where the head tells it. */
  onHead(head: ResponseHead, length: number | undefined, resume: () => void): void;
  /** Returns false to pause. What has been read already may still follow. */
  onData(chunk: Buffer): boolean;
  onComplete(): void;
  onError(error: Error): void;
}

/** They describe the connection, which is not the caller's to manage. Headers copied from a browser often have them. */
const CONNECTION_FIELDS = new Set([
  'connection',
  'keep-alive',
  'proxy-connection',
  'transfer-encoding',
  'te',
  'upgrade',
  'expect',
  'content-length',
]);

export function messageFor({ url, method, headers, body }: HttpRequest, options: SendOptions): Message {
  const fields: string[] = [];
  let authorized = false;
  for (const written in headers) {
    const name = written.toLowerCase();
    if (name === 'authorization') authorized = true;
    if (!CONNECTION_FIELDS.has(name)) fields.push(name, asBytes(headers[written]!));
  }
  const path = pathOf(url);
  const hasUserinfo = url.length - path.length > options.origin.length;
  if (hasUserinfo && !authorized) fields.push('authorization', basicCredentials(userinfoOf(new URL(url))));
  if (!isForwarded(options)) return { method, path, headers: fields, body };

  const proxy = new URL(options.proxy);
  if (proxy.username || proxy.password) fields.push('proxy-authorization', basicCredentials(userinfoOf(proxy)));
  return { method, path: options.origin + path, headers: fields, body };
}

/** A value goes out with one byte a character. Text that doesn't fit is sent as UTF-8. */
const asBytes = (value: string): string =>
  /[\u0100-\uffff]/.test(value) ? Buffer.from(value).toString('latin1') : value;

/** The index of a header's value, or -1. */
export const valueIndex = ({ headers }: Message, name: string): number =>
  headers.findIndex((_, at) => at % 2 === 1 && headers[at - 1] === name);
