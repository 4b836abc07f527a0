// A converted file as an article. It has no furniture, so all of it is main content.
import type { Article } from '../../../src/spider/extracted.js';
import type { ConvertedDocument } from './converted.js';
import { innerTextOf } from '../inner-text.js';
import { markdownOf } from '../markdown.js';
import { parseHtml } from '../tree/parse-html.js';

/** With no title of its own, a file has that of the heading that it begins with. */
const FIRST_BLOCKS = 3;

export interface DocumentText {
  readonly metadata: ConvertedDocument['metadata'];
  readonly markdown: () => string;
  /** Without the title. */
  readonly body: () => Article['markdown'];
}

export function documentText({ html, metadata }: ConvertedDocument, url: string): DocumentText {
  const document = parseHtml(html);
  const first =
    document.nodes
      .find(({ name }) => name === 'body')
      ?.children()
      .slice(0, FIRST_BLOCKS) ?? [];
  const heading = first.find(({ name }) => /^h[12]$/.test(name));
  const shown = heading ? innerTextOf(heading, document) : null;
  const title = metadata.title ?? shown;
  return {
    metadata: { ...metadata, title },
    markdown: () => markdownOf([document.root], document, url),
    body: () =>
      markdownOf([document.root], document, url, new Set(heading && shown === title ? [heading] : [])) || null,
  };
}
