// Patterns for plainly written markup, which is most of a page. They pass it faster than a loop over its bytes does, and
// need no warming up. Whatever they don't match is left to the `TagCursor`. The bounds keep their stacks small.
import { TAG_NAMES } from './tags.js';

const ATTRIBUTE = '[a-z-]+="[^"]*"';
/** A start or end tag that has no `TagName`. */
const OTHER_TAG = `</?(?!(?:${TAG_NAMES.join('|')})[ >])[a-z][a-z1-6]*(?:>|(?: ${ATTRIBUTE}){1,16}>)`;

/** Text, and tags that mean nothing to a scan. It always matches. */
export const UNEVENTFUL = new RegExp(`[^<]*(?:${OTHER_TAG}[^<]*){0,256}`, 'y');

/** A whole `a` element with no `rel` and one run of text. It captures the href, which needs no decoding, and that text. */
export const PLAIN_LINK = new RegExp(
  `<a(?: (?!href=|rel=)${ATTRIBUTE}){0,8} href="([ !#-%'-~]*)"(?: (?!rel=)${ATTRIBUTE}){0,8}>` +
    `(?:${OTHER_TAG}){0,4}([^<]+)(?:</a>|(?:${OTHER_TAG}){1,4}</a>)`,
  'y',
);
