// An article's title, author, date, description and language.
import type { Article } from '../../src/spider/extracted.js';
import { findAuthor } from './article/author.js';
import { bylineOf } from './article/byline.js';
import { findDate } from './article/date.js';
import { findTitle, likenessTo } from './article/title.js';
import type { ParsedPage } from './structured.js';
import { Statements, textIn, type Thing } from './structured/statements.js';
import { VisiblePage } from './visible.js';

export type ArticleMetadata = Omit<Article, 'markdown'>;

export const NO_METADATA: ArticleMetadata = {
  title: null,
  author: null,
  date: null,
  description: null,
  language: null,
};

const ARTICLE = /Article|Posting|Report|Recipe|HowTo$|Question|^Review$|CreativeWork/i;
const PAGE = /Page\b/;
/** Properties that lead to what the page is about. Any other leads to comments, lists and so on. */
const OWN_PATH = /^(?:mainEntity(?:OfPage)?|blogPosts?)?$/;

const headlineOf = ({ values }: Thing): string | undefined => textIn(values.headline ?? values.name)?.slice(0, 500);

/** The tag as the standard spells it. */
function languageTag(written: string | undefined): string | undefined {
  const tag = written?.trim().replaceAll('_', '-');
  if (!tag || !/^(?!und|zxx)[a-z]{2,3}(?:-|$)/i.test(tag)) return undefined;
  try {
    return Intl.getCanonicalLocales(tag)[0];
  } catch {
    return undefined;
  }
}

/** The language that the page states. */
export function pageLanguage(page: ParsedPage): string | undefined {
  const statements = Statements.of(page);
  const html = page.document.root.children().find(({ name }) => name === 'html');
  return [
    html?.attribute('lang'),
    html?.attribute('xml:lang'),
    ...statements.metas('content-language', 'og:locale', 'dc.language', 'language'),
    textIn(statements.things.find(({ values }) => values.inLanguage)?.values.inLanguage),
    page.headers['content-language'],
  ]
    .map(languageTag)
    .find(Boolean);
}

export function metadataOf(page: ParsedPage): ArticleMetadata {
  const statements = Statements.of(page);
  const own = statements.things.filter(({ path }) => OWN_PATH.test(path));
  const posts = own.filter(({ types }) => ARTICLE.test(types)).slice(0, 100);
  const names = [...new Set(posts.flatMap((post) => headlineOf(post) ?? []))];
  const title = findTitle(page, names);
  // Where teasers are stated too, the page's own article is the one with its title.
  const likeness = likenessTo(title ? [title.text] : []);
  const articles = [
    ...posts.filter((post) => names.length <= 1 || likeness(headlineOf(post) ?? '') > 0.7),
    ...own.filter(({ types }) => PAGE.test(types)),
  ].slice(0, 8);
  const isArticle =
    statements.meta('og:type') === 'article' ||
    articles.some(({ values }) => values.headline) ||
    Boolean(title?.element?.closest('article'));
  const byline = bylineOf(VisiblePage.of(page.document), title?.element, isArticle);
  const language = pageLanguage(page);
  return {
    title: title?.text ?? null,
    author: findAuthor(page, articles, byline) ?? null,
    date: findDate(page, articles, byline, language) ?? null,
    description:
      statements.meta('description', 'og:description', 'twitter:description', 'dc.description') ??
      textIn(articles.map(({ values }) => values.description ?? null)) ??
      null,
    language: language ?? null,
  };
}
