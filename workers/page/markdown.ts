import type { Selection } from '../../src/spider/selection.js';
import { DomCopy } from './markdown/dom.js';
import { mainContentOf } from './markdown/main-content.js';
import { writeMarkdown } from './markdown/writer.js';
import { openSelection } from './selection.js';
import { TreeNode } from './tree/node.js';

/** The selection's matches as Markdown with absolute links or, with `mainContent`, the main content of their page. */
export function toMarkdown(selection: Selection, baseUrl: string, { mainContent }: { mainContent: boolean }): string {
  const { document, matches } = openSelection(selection);
  if (mainContent) return writeMarkdown(mainContentOf(document, baseUrl));
  const nodes = matches.map((match) => (typeof match === 'string' ? new TreeNode('text', '', match) : match));
  return writeMarkdown(new DomCopy(document, baseUrl).of(nodes));
}
