// Content security policies that are added to a document's own, for what interception can't reach.
import type { Settings } from '../../src/model/settings.js';
import type { HttpResponse } from '../fetch/fetch.js';

/** It holds for the page's frames too. A popup would load a page that the coordinator never saw. */
export const NO_POPUPS = 'sandbox allow-scripts allow-same-origin allow-forms allow-modals allow-top-navigation';

const DIRECTIVES = { image: 'img-src', font: 'font-src', media: 'media-src', stylesheet: "style-src 'unsafe-inline'" };

/** For a frame: one of another site runs in another process, whose requests are not intercepted. */
export function blocking(kinds: Settings['browserBlock']): string {
  return kinds.map((kind) => `${DIRECTIVES[kind]} data: blob:`).join('; ');
}

export function withPolicy(response: HttpResponse, policy: string): HttpResponse {
  const policies = [response.headers['content-security-policy'], policy].filter(Boolean).join(', ');
  return { ...response, headers: { ...response.headers, 'content-security-policy': policies } };
}
