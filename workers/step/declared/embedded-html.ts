// HTML that a JSON string or a feed's element holds as text.
import { rawTextOf } from '../../page/json.js';
import { isSelection, openSelection } from '../../page/selection.js';
import type { Match } from './select.js';

const MARKUP = /<\/?[a-z][^<>]*>|&#?\w+;/i;
const FEED_ROOT = /^(?:\w+:)?(?:rss|feed|RDF)$/;

/** Nothing, where the match is markup itself or only plain text. */
export function embeddedHtml(match: Match): string | undefined {
  if (!isSelection(match)) return typeof match === 'string' && MARKUP.test(match) ? match : undefined;
  const { document, matches } = openSelection(match);
  const root = document.root.children().find(({ kind }) => kind === 'element')?.name ?? '';
  if (!document.isXml || root === 'html') return undefined;
  const [node] = matches;
  // Atom says where its text is no HTML.
  const isLiteral = typeof node === 'object' && /^text(?:\/plain)?$/.test(node.attribute('type') ?? '');
  if (isLiteral || (typeof node === 'object' && node.children().some(({ kind }) => kind === 'element')))
    return undefined;
  const text = rawTextOf(match)?.trim() ?? '';
  return FEED_ROOT.test(root) || MARKUP.test(text) ? text : undefined;
}
