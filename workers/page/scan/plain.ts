// Patterns for plainly written markup, which is most of a page. They pass it faster than a loop over its bytes does, and
// need no warming up. Whatever they don't match is left to the `TagCursor`. The bounds keep their stacks small.
import { TAG_NAMES } from './tags.js';

const ATTRIBUTE = '[a-z-]+="[^"]*"';
/** A start or end tag that has no `TagName`. */
const OTHER_TAG = `</?(?!(?:${TAG_NAMES.join('|')})[ >])[a-z][a-z1-6]*(?:>|(?: ${ATTRIBUTE}){1,16}>)`;

/** Text, and tags that mean nothing to a scan. */
const UNEVENTFUL = `[^<]*(?:${OTHER_TAG}[^<]*){0,256}`;

/** ASCII with no reference, and single spaces between its words. */
const TIDY_TEXT = "[!-%'-;=-~]+(?: [!-%'-;=-~]+){0,32}";
/** A whole `a` element with no `rel` and one run of text. */
const LINK =
  `<a(?: (?!href=|rel=)${ATTRIBUTE}){0,8} href="([ !#-%'-~]*)"(?: (?!rel=)${ATTRIBUTE}){0,8}>` +
  `(?:${OTHER_TAG}){0,4}(?:(${TIDY_TEXT})|([^<]+))(?:</a>|(?:${OTHER_TAG}){1,4}</a>)`;

/**
 * Always matches. If it ends with a link, it captures the href, which needs no decoding, and then either the text that
 * needs no tidying or the text that does.
 */
export const THROUGH_NEXT_LINK = new RegExp(`${UNEVENTFUL}(?:${LINK})?`, 'y');
