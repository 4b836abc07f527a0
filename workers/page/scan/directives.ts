// What a page can say to a crawler in a `meta` element or in a header alike.

const REFRESH =
  /^[\t\n\f\r ]*[\d.]+(?=[\t\n\f\r ;,])[\t\n\f\r ]*[;,]?[\t\n\f\r ]*(?:url[\t\n\f\r ]*=[\t\n\f\r ]*)?(.*)$/is;
const TAKES_A_VALUE = /^(?:max-[a-z-]+|unavailable_after)$/;

/** Where a refresh such as `5; url=/next` leads, as it is written. */
export function refreshTarget(value: string): string | undefined {
  const target = REFRESH.exec(value)?.[1];
  if (!target) return undefined;
  return /^["']/.test(target) ? target.slice(1).split(target[0]!, 1)[0] : target;
}

/** Reads a robots meta tag or `X-Robots-Tag`. What follows `otherbot:` is for that crawler only. */
function hasDirective(value: string, wanted: RegExp): boolean {
  let forUs = true;
  for (const directive of value.toLowerCase().split(',')) {
    const [prefix = '', name] = /^\s*([\w-]+)\s*:/.exec(directive) ?? [];
    if (name !== undefined && !TAKES_A_VALUE.test(name)) forUs = name === 'crawld';
    if (forUs && wanted.test(directive.slice(prefix.length))) {
      if (name === undefined || !TAKES_A_VALUE.test(name)) return true;
    }
  }
  return false;
}

export const forbidsFollowing = (value: string): boolean =>
  hasDirective(value, /(?:^|[\s;])(?:nofollow|none)(?:$|[\s;])/);
export const forbidsIndexing = (value: string): boolean =>
  hasDirective(value, /(?:^|[\s;])(?:noindex|none)(?:$|[\s;])/);
