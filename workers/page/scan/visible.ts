import { TagCursor } from './tags.js';
import { walkElements } from './walk.js';

export interface Visible {
  /** The text as it is written, in UTF-8 bytes as Latin-1. */
  readonly text: string;
  readonly imageSources: string;
}

/** What a reader sees of a page, less its links' targets. `bytes` are UTF-8. */
export function visibleParts(bytes: Buffer, xhtml: boolean): Visible {
  const tag = new TagCursor(bytes);
  let text = '';
  let imageSources = '';
  tag.onText = (start, end) => {
    // Most runs are a line end between two tags.
    if (end - start > 1 || bytes[start]! > 0x20) text += tag.source.slice(start, end);
  };
  walkElements(tag, xhtml, {
    open(_isHtml, rawText) {
      if (tag.name === 'img') imageSources += `\n${tag.attribute('src')} ${tag.attribute('data-src')}`;
      else if (['title', 'textarea', 'xmp', 'plaintext'].includes(tag.name)) text += rawText ?? '';
    },
  });
  return { text, imageSources };
}
