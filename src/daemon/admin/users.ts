// Who may use the API over TCP. Only a token's hash is stored. Tokens are 256 random bits, so the hash needs no salt.
import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Store } from '../../model/backend.js';
import { OperationError, UsageError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { Mutex } from '../../model/mutex.js';
import { didYouMean } from '../../model/suggest.js';
import { Problem } from '../../protocol/problem.js';
import type { Role } from '../../protocol/roles.js';
import { globalKeys } from '../../store/keys.js';
import { parseStored } from '../../store/reading.js';

interface User {
  readonly name: string;
  readonly role: Role;
  readonly tokenHash: string;
  readonly createdAt: number;
}

const USER_NAME = /^[\p{L}\p{N}][\p{L}\p{N}._@+-]{0,63}$/u;

/** Each change reads the users before it writes. */
const changes = new Mutex();

export const hashOfToken = (token: string): string => hash('sha256', token, 'hex');

export async function listUsers(store: Store): Promise<User[]> {
  return (await store.range(globalKeys.users.all, LIMITS.users.value)).map(([, stored]) => parseStored<User>(stored));
}

export async function userWithToken(store: Store, token: string): Promise<User | undefined> {
  const given = Buffer.from(hashOfToken(token));
  return (await listUsers(store)).find(({ tokenHash }) => timingSafeEqual(Buffer.from(tokenHash), given));
}

/** Gives the new user's token. */
export function addUser(store: Store, name: string, role: Role): Promise<string> {
  return changes.run(async () => {
    if (!USER_NAME.test(name)) {
      throw new UsageError(
        "A user's name has up to 64 letters, digits and . _ @ + -, and starts with a letter or digit.",
      );
    }
    const users = await listUsers(store);
    if (users.some((user) => user.name === name)) {
      throw new OperationError(`The user "${name}" exists. For a new token or role, remove the user and add it again.`);
    }
    if (users.length >= LIMITS.users.value) {
      throw new OperationError(`There are ${users.length} users (the limit users). Remove one first.`);
    }
    const token = `crawld_${randomBytes(32).toString('base64url')}`;
    const user: User = { name, role, tokenHash: hashOfToken(token), createdAt: Date.now() };
    await store.batch([{ key: globalKeys.users.key(name), value: JSON.stringify(user) }]);
    return token;
  });
}

/** The user's crawls and spiders stay, for a later user of that name. */
export function removeUser(store: Store, name: string): Promise<void> {
  return changes.run(async () => {
    const names = (await listUsers(store)).map((user) => user.name);
    if (!names.includes(name)) throw new Problem('missing', `There is no user "${name}".${didYouMean(name, names)}`);
    await store.batch([{ key: globalKeys.users.key(name) }]);
  });
}
