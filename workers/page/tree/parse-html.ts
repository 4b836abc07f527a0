import { AS_BUILT, parseAsBuilt } from './as-built.js';
import { DocumentNode, Draft } from './document.js';
import { parseFully } from './full-parser.js';
import type { TreeNode } from './node.js';
import { HardMarkup } from './open-elements.js';
import { parseQuickly } from './quick-parser.js';

/** The tree that a browser builds. Ordinary pages take a quick parser; parse5 reads those that it gives up on. */
export function parseHtml(text: string): DocumentNode {
  const source = text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  if (source.endsWith(AS_BUILT)) return parseAsBuilt(source.slice(0, -AS_BUILT.length));
  let draft = new Draft();
  if (!triedQuickly(source, draft)) parseFully(source, (draft = new Draft()));
  for (const noscript of draft.noscripts) parseNoscript(noscript, draft);
  return new DocumentNode(draft, false);
}

function triedQuickly(source: string, draft: Draft, container?: TreeNode): boolean {
  try {
    parseQuickly(source, draft, container);
    return true;
  } catch (error) {
    if (error instanceof HardMarkup) return false;
    throw error;
  }
}

/**
 * A `noscript` is first read as text, so that the tree around it is that of a browser which runs scripts. But what it
 * holds is meant for readers like us, so that text then becomes elements.
 */
function parseNoscript(noscript: TreeNode, draft: Draft): void {
  const text = noscript.firstChild;
  if (!text) return;
  text.detach();
  if (triedQuickly(text.value, draft, noscript)) return;
  for (const child of noscript.children()) child.detach();
  parseFully(text.value, draft, noscript);
}

/** HTML that came inside other data. Rows and cells with no table round them would lose their tags. */
export function parseFragment(text: string): DocumentNode {
  return parseHtml(/^\s*<t(?:[rdh]|head|body|foot)[\s>]/i.test(text) ? `<table>${text}</table>` : text);
}
