// Who is signed in. The token lasts as long as the browser's tab.
import type { RouteName, Shape } from '../../protocol/routes.js';
import { ApiError, ask, token } from './api.js';
import { Shared } from './shared.js';

const KEY = 'crawld-token';

export const identity = new Shared<Shape<'Identity'> | null>(null);

export const may = (route: RouteName): boolean => identity.value?.routes.includes(route) ?? false;
export const mayWriteCode = (): boolean => identity.value?.role === 'admin';
export const signOut = (): void => token.set(null);

export async function signIn(typed: string): Promise<void> {
  const given = typed.trim();
  if (!/^[!-~]+$/.test(given)) throw new ApiError('usage', 'That is no token. Paste it whole, with no spaces in it.');
  token.set(given);
  const user = await ask('whoami', {});
  sessionStorage.setItem(KEY, given);
  identity.set(user);
}

/** If it fails, the sign-in form shows, and says why at the next try. */
export async function resumeSession(): Promise<void> {
  const kept = sessionStorage.getItem(KEY);
  if (kept !== null) await signIn(kept).catch(() => undefined);
}

token.watch((value) => {
  if (value !== null) return;
  sessionStorage.clear();
  identity.set(null);
});
