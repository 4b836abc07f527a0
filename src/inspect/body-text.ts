// A stored page must read here exactly as its step read it, so this one pure module of the workers is shared.
// eslint-disable-next-line no-restricted-syntax
import { Content } from '../../workers/page/content.js';

/** Nothing for a body that is no text. */
export function bodyAsText({
  body,
  headers,
  url,
}: {
  body: Buffer;
  headers: Record<string, string>;
  url: string;
}): string | undefined {
  const content = new Content(body, headers, url);
  return content.kind === 'binary' ? undefined : content.text;
}
