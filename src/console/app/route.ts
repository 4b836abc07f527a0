// Where the user is, kept in the URL's fragment so that reloading and the back button work.
import { Shared } from './shared.js';

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

const read = (): string[] => location.hash.split('/').slice(1).filter(Boolean).map(decode);

export const route = new Shared(read());
export const linkTo = (...parts: string[]): string => `#/${parts.map(encodeURIComponent).join('/')}`;
export const goTo = (...parts: string[]): void => location.assign(linkTo(...parts));

addEventListener('hashchange', () => route.set(read()));
