import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { hashOfToken, userWithToken } from '../daemon/admin/users.js';
import type { Store } from '../model/backend.js';
import { BoundedMap } from '../model/bounded-map.js';
import { messageOf } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { Log } from '../model/observer.js';
import { Problem } from '../protocol/problem.js';
import type { Caller } from '../protocol/roles.js';

/** The most entries of each table below. The oldest goes first. */
const REMEMBERED = 10_000;
const RECHECK_MS = 1000;

/** Tokens travel in a header, which no other site can make a browser send. This is a second guard behind that one. */
export function refuseCrossSite({ origin, host, 'sec-fetch-site': site }: IncomingHttpHeaders): void {
  const ownSite =
    site === undefined
      ? origin === undefined || URL.parse(origin)?.host === host
      : site === 'same-origin' || site === 'none';
  if (!ownSite) throw new Problem('forbidden', "Other sites' pages may not call this API.");
}

const tokenIn = ({ authorization = '' }: IncomingHttpHeaders): string | undefined =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1];

/** Turns tokens into callers, and shuts out an address that keeps sending wrong ones. */
export class SignIns {
  readonly #failures = new BoundedMap<string, { count: number; readonly until: number }>(REMEMBERED);
  /** Pairs of address and token that have worked. They get through, so one bad client behind a proxy locks nobody out. */
  readonly #proven = new BoundedMap<string, true>(REMEMBERED);

  constructor(
    private readonly store: Store,
    private readonly log: Log,
  ) {}

  async callerOf({ headers, socket }: IncomingMessage): Promise<Caller> {
    const address = socket.remoteAddress ?? 'unknown';
    const token = tokenIn(headers);
    if (token === undefined) {
      throw new Problem(
        'unauthenticated',
        'A token is needed: set CRAWLD_TOKEN, or send "Authorization: Bearer TOKEN".',
      );
    }
    const pair = `${address} ${hashOfToken(token)}`;
    const proven = this.#proven.has(pair);
    if (!proven) this.#refuseIfLockedOut(address);
    const user = await userWithToken(this.store, token).catch((error: unknown) => {
      this.log.warn({}, `Can't read the users: ${messageOf(error)}`);
      throw new Problem('unavailable', "The daemon can't reach its store. Try again shortly.");
    });
    // Again, or tokens sent side by side would all be judged before the first had counted.
    if (!proven) this.#refuseIfLockedOut(address);
    if (!user) {
      this.#proven.delete(pair);
      this.#countFailure(address);
      throw new Problem(
        'unauthenticated',
        'The token is wrong, or its user was removed. An admin can give you a new one.',
      );
    }
    this.#proven.set(pair, true);
    return { name: user.name, role: user.role, address };
  }

  /** Breaks a long answer off once its user is removed. It asks the store, as another node may have done that. */
  watch({ headers }: IncomingMessage, response: ServerResponse): void {
    if (response.destroyed) return;
    const timer = setTimeout(() => {
      userWithToken(this.store, tokenIn(headers)!).then(
        (user) => (user ? timer.refresh() : response.destroy()),
        () => timer.refresh(),
      );
    }, RECHECK_MS).unref();
    response.once('close', () => clearTimeout(timer));
  }

  #refuseIfLockedOut(address: string): void {
    const { count = 0, until = 0 } = this.#failures.get(address) ?? {};
    const seconds = Math.ceil((until - performance.now()) / 1000);
    if (seconds > 0 && count >= LIMITS.failedSignIns.value) {
      throw new Problem('limit', `Too many wrong tokens came from ${address}. Try again in ${seconds}s.`, 429);
    }
  }

  #countFailure(address: string): void {
    let failures = this.#failures.get(address);
    if (!failures || failures.until <= performance.now()) {
      failures = { count: 0, until: performance.now() + LIMITS.signInWindow.value };
      this.#failures.set(address, failures);
    }
    if (++failures.count === LIMITS.failedSignIns.value) {
      this.log.warn({ address }, `Shutting out ${address} for a while, after ${failures.count} wrong tokens.`);
    }
  }
}
