import type { CDPSession } from 'playwright-core';
import type { HttpResponse } from '../fetch/fetch.js';

/** Of the DevTools protocol's `Fetch.requestPaused`. */
interface PauseEvent {
  readonly requestId: string;
  readonly frameId: string;
  readonly resourceType: string;
  readonly request: {
    readonly url: string;
    readonly urlFragment?: string;
    readonly method: string;
    readonly headers: Readonly<Record<string, string>>;
    readonly hasPostData?: boolean;
    readonly postDataEntries?: readonly { readonly bytes?: string }[];
  };
}

/** They describe the body as it was sent, or would make the browser act by itself. */
const WITHHELD = /^(content-(length|encoding|disposition)|transfer-encoding|connection|keep-alive|alt-svc)$/;

/** A request that the browser holds until it is told what to do. The page may be gone by then, which is no error. */
export class PausedRequest {
  readonly url: string;
  /** With its `#`, or empty. */
  readonly fragment: string;
  readonly method: string;
  /** Names in lower case. The browser's cookies are among them. */
  readonly headers: Record<string, string>;
  /** `document`, `script`, `image` and so on. */
  readonly type: string;
  /** It would replace the tab's page. */
  readonly isNavigation: boolean;
  readonly body: Buffer | undefined;
  /** The body is a file or a stream, which only the browser can read. */
  readonly hasHiddenBody: boolean;

  readonly #session: CDPSession;
  readonly #requestId: string;

  constructor(session: CDPSession, { requestId, frameId, resourceType, request }: PauseEvent, mainFrameId: string) {
    this.#session = session;
    this.#requestId = requestId;
    this.url = request.url;
    this.fragment = request.urlFragment ?? '';
    this.method = request.method;
    this.headers = Object.fromEntries(
      Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value]),
    );
    this.type = resourceType.toLowerCase();
    this.isNavigation = this.type === 'document' && frameId === mainFrameId;
    const parts = request.postDataEntries;
    this.hasHiddenBody = request.hasPostData === true && !parts?.every(({ bytes }) => bytes !== undefined);
    this.body = parts && Buffer.concat(parts.map(({ bytes = '' }) => Buffer.from(bytes, 'base64')));
  }

  answer({ status, headers, setCookies, body }: HttpResponse): void {
    const fields = [
      ...Object.entries(headers)
        .filter(([name]) => !WITHHELD.test(name))
        .map(([name, value]) => `${name}: ${value}`),
      ...setCookies.map((cookie) => `set-cookie: ${cookie}`),
    ];
    this.#session
      .send('Fetch.fulfillRequest', {
        requestId: this.#requestId,
        responseCode: status,
        responsePhrase: 'OK',
        binaryResponseHeaders: Buffer.from(fields.join('\0'), 'latin1').toString('base64'),
        body: body.toString('base64'),
      })
      .catch(() => this.refuse());
  }

  /** The browser sends it itself, through the tab's gateway. */
  release(): void {
    this.#session.send('Fetch.continueRequest', { requestId: this.#requestId }).catch(() => {});
  }

  /** An aborted navigation leaves the page as it is. */
  refuse(): void {
    const errorReason = this.isNavigation ? 'Aborted' : 'Failed';
    this.#session.send('Fetch.failRequest', { requestId: this.#requestId, errorReason }).catch(() => {});
  }
}
