// The wiki. Its addresses and ids are those of MediaWiki, and so is its wealth of links that lead to no article.
import { all, layout, pageOf } from './html.js';

const PER_PAGE = 4;
/** A second title, which shows the article of the first. */
const REDIRECT = { from: 'Wulong', to: 'Oolong' };
const INDEX = '/wiki/Special:AllPages';

const pathOf = (title) => `/wiki/${title.replaceAll(' ', '_')}`;
const link = (title) => `<a href="${pathOf(title)}">${title}</a>`;

function articlePage({ title, text }, query) {
  if (query.has('action')) return layout(title, '<p>Log in to edit this page or to see its history.</p>');
  const edit = `<a href="${pathOf(title)}?action=edit">edit</a>`;
  return layout(
    title,
    `<p>${edit} <a href="${pathOf(title)}?action=history">history</a> <a href="${INDEX}">all pages</a></p>
<div id="mw-content-text"><div class="mw-parser-output">
<p>${text.replace(/\[\[(.*?)\]\]/g, (_, target) => link(target))}</p>
<div id="toc"><h2>Contents</h2><ul><li><a href="#Brewing">Brewing</a></ul></div>
<h2 id="Brewing">Brewing<span class="mw-editsection">[${edit}]</span></h2>
<p>Use two grams of leaf for each cup.</p>
</div></div>`,
  );
}

export function wikiPages({ articles }) {
  function index({ query }) {
    const { shown, next } = pageOf(articles, query, PER_PAGE);
    const more = next ? `<div class="mw-allpages-nav"><a href="${INDEX}?page=${next}">Next page</a></div>` : '';
    const last = next ? '' : `<li class="allpagesredirect">${link(REDIRECT.from)}`;
    const entries = all(shown, ({ title }) => `<li>${link(title)}`) + last;
    return shown.length > 0 ? layout('All pages', `${more}<ul class="mw-allpages-chunk">${entries}</ul>`) : undefined;
  }

  return [
    [INDEX, index],
    [
      pathOf(REDIRECT.from),
      ({ query }) =>
        articlePage(
          articles.find(({ title }) => title === REDIRECT.to),
          query,
        ),
    ],
    ...articles.map((article) => [pathOf(article.title), ({ query }) => articlePage(article, query)]),
  ];
}
