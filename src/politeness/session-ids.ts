// Some sites put a new session id into their links on every visit, so that each page has endless URLs.
const NAME = String.raw`[\w.-]*(?:sess(?:ion)?(?:[_-]?(?:id|key))?|sid|token|zenid)|s`;
const SESSION_ID = new RegExp(String.raw`([?&;](?:${NAME})=)[^&;?/]{6,}|(/\(S\()\w{16,}`, 'gi');

/** Nothing, if the URL has no part that looks like one. Only the page's text can tell whether it is one. */
export function withoutSessionId(url: string): string | undefined {
  const bare = url.replace(SESSION_ID, '$1$2');
  return bare === url ? undefined : bare;
}
