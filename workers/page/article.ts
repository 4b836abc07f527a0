// An article's title, author, date, description and language.
import type { Article } from '../../src/spider/extracted.js';
import { innerTextOf } from './inner-text.js';
import { type ParsedPage, structuredOf, textIn } from './structured.js';
import { readDate } from './values.js';

export type ArticleMetadata = Omit<Article, 'markdown'>;

export const NO_METADATA: ArticleMetadata = {
  title: null,
  author: null,
  date: null,
  description: null,
  language: null,
};

export function metadataOf(page: ParsedPage): ArticleMetadata {
  const { document } = page;
  const { jsonLd, openGraph } = structuredOf(page);
  const first = (name: string) => document.nodes.find((node) => node.name === name);
  const heading = first('h1') ?? first('title');
  const stated = jsonLd.find((thing) => thing.datePublished);
  const date = readDate(textIn(stated?.datePublished ?? openGraph['article:published_time']) ?? '', { data: true });
  return {
    title: (heading && innerTextOf(heading, document)) || null,
    author: textIn(stated?.author),
    date: 'value' in date ? date.value : null,
    description: textIn(openGraph.description),
    language: first('html')?.attribute('lang') || null,
  };
}
