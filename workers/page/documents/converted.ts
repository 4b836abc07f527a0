import type { Article } from '../../../src/spider/extracted.js';

export interface ConvertedDocument {
  readonly metadata: Omit<Article, 'markdown'>;
  readonly html: string;
}
