// Digest authentication (RFC 7616), with the credentials that a request carries for Basic.
import { createHash, randomBytes } from 'node:crypto';
import { BoundedMap } from '../../../src/model/bounded-map.js';
import type { BodyReceiver } from './exchange.js';
import type { ResponseHead } from './head.js';
import type { Message } from './message.js';

type Parameters = Readonly<Record<string, string | undefined>>;

export interface Challenge {
  readonly parameters: Parameters;
  /** How many requests have used its nonce. */
  uses: number;
}

/** Node's names for the algorithms, the strongest first. */
const HASHES = new Map([
  ['SHA-512-256', 'sha512-256'],
  ['SHA-256', 'sha256'],
  ['MD5', 'md5'],
]);
/** A scheme, or a parameter of the scheme before it. */
const PART = /([^\s,="]+)(?:[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;
/** For one request: a change of scheme, and a nonce that went stale at once. */
const MOST_CHALLENGES = 3;

/** By origin, the challenge that was last answered with success. It saves later requests their 401. */
const accepted = new BoundedMap<string, Challenge>(1000);

const hashOf = ({ algorithm = 'MD5' }: Parameters): string | undefined =>
  HASHES.get(algorithm.toUpperCase().replace(/-SESS$/, ''));

const isTrue = (value: string | undefined): boolean => value?.toLowerCase() === 'true';

/** The Digest challenge of a `WWW-Authenticate` header that has the strongest known algorithm. */
export function digestChallenge(header: string): Challenge | undefined {
  const offers: Record<string, string>[] = [];
  let current: Record<string, string> = {};
  for (const [, name, quoted, bare] of header.matchAll(PART)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    if (value !== undefined) current[name!.toLowerCase()] = value;
    else if (name!.toLowerCase() === 'digest') offers.push((current = {}));
    else current = {};
  }
  for (const hash of HASHES.values()) {
    const parameters = offers.find((offer) => offer.nonce !== undefined && hashOf(offer) === hash);
    if (parameters) return { parameters, uses: 0 };
  }
  return undefined;
}

/** The `Authorization` header. `login` is `USER:PASSWORD`, with one character a byte like all header text. */
export function digestCredentials(
  challenge: Challenge,
  login: string,
  { method, path, body = '' }: Omit<Message, 'headers'>,
  cnonce = randomBytes(16).toString('hex'),
): string {
  const { realm = '', nonce, opaque, algorithm, qop: offered, userhash } = challenge.parameters;
  const hashBytes = (bytes: string | Uint8Array): string =>
    createHash(hashOf(challenge.parameters)!).update(bytes).digest('hex');
  const hash = (...parts: (string | undefined)[]): string => hashBytes(Buffer.from(parts.join(':'), 'latin1'));
  const [user, ...password] = login.split(':');
  // A proxy is sent the whole URL, but the server sees only its path.
  const uri = path.replace(/^http:\/\/[^/]*/, '');
  const qop = ['auth', 'auth-int'].find((known) =>
    offered
      ?.toLowerCase()
      .split(/[\s,]+/)
      .includes(known),
  );
  const nc = (++challenge.uses).toString(16).padStart(8, '0');
  const perSession = /-sess$/i.test(algorithm ?? '');

  const key = hash(user, realm, password.join(':'));
  const secret = perSession ? hash(key, nonce, cnonce) : key;
  const target = qop === 'auth-int' ? hash(method, uri, hashBytes(body)) : hash(method, uri);
  const response = qop ? hash(secret, nonce, nc, cnonce, qop, target) : hash(secret, nonce, target);

  const quote = (text: string | undefined): string | undefined =>
    text === undefined ? undefined : `"${text.replace(/["\\]/g, '\\$&')}"`;
  const fields = {
    username: quote(isTrue(userhash) ? hash(user, realm) : user),
    realm: quote(realm),
    nonce: quote(nonce),
    uri: quote(uri),
    algorithm,
    qop,
    nc: qop && nc,
    cnonce: qop || perSession ? quote(cnonce) : undefined,
    response: quote(response),
    opaque: quote(opaque),
    userhash: isTrue(userhash) ? 'true' : undefined,
  };
  const written = Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  return `Digest ${written.join(', ')}`;
}

/**
 * Sends a message whose header value at index `at` has Basic credentials, and again with Digest if the server asks
 * for that. `receiver` sees only the last response. A 401 means that the server did not act, so any method may go again.
 */
export async function sendAuthenticated(
  origin: string,
  message: Message,
  at: number,
  receiver: BodyReceiver,
  send: (message: Message, receiver: BodyReceiver) => Promise<ResponseHead>,
): Promise<ResponseHead> {
  const login = Buffer.from(message.headers[at]!.slice('Basic '.length), 'base64').toString('latin1');
  const setCookies: string[] = [];
  let challenge = accepted.get(origin);
  for (let challenges = 0; ; challenges++) {
    const used = challenge;
    let again = false;
    const headers = used ? message.headers.with(at, digestCredentials(used, login, message)) : message.headers;
    const head = await send(
      { ...message, headers },
      {
        head(response, length, flow) {
          if (response.status === 401 && challenges < MOST_CHALLENGES) {
            const asked = response.headers['www-authenticate'] ?? '';
            challenge = digestChallenge(asked);
            // A fresh challenge whose answer is refused means a wrong password, unless its nonce is called stale.
            if (challenge) again = challenges === 0 || !used || isTrue(challenge.parameters.stale);
            // Another part of the site may want Basic.
            else again = challenges === 0 && used !== undefined && /(^|,)\s*basic\b/i.test(asked);
          }
          return !again && receiver.head(response, length, flow);
        },
        data: (chunk) => receiver.data(chunk),
      },
    );
    setCookies.push(...head.setCookies);
    if (again) continue;
    if (used && challenges > 0 && head.status !== 401) accepted.set(origin, used);
    return { ...head, setCookies };
  }
}
