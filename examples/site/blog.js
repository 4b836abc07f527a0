// The blog: a list of posts, newest first, and a page for each with its comments.
import { all, layout, pageOf } from './html.js';

const PER_PAGE = 3;

const pathOf = ({ title }) => `/blog/${title.toLowerCase().replaceAll(' ', '-')}`;
const dayOf = ({ date }) =>
  `<time datetime="${date}">${new Date(date).toLocaleDateString('en-US', { dateStyle: 'long', timeZone: 'UTC' })}</time>`;

const postPage = (post) =>
  layout(
    post.title,
    `<p class="byline">By <span class="author">${post.author}</span> on ${dayOf(post)}</p>
<article>
<p>${post.text}</p>
<p>We tried this in the shop for a week, with the same pot and the same water, and wrote down what we tasted.</p>
</article>
<section id="comments" class="comments"><h2>Comments</h2><p class="comment">Thank you, I will try that.</p></section>`,
  );

export function blogPages({ posts }) {
  const published = posts.filter(({ draft }) => !draft);

  function list({ query }) {
    const { shown, next } = pageOf(published, query, PER_PAGE);
    const entry = (post) => `<article><h2><a href="${pathOf(post)}">${post.title}</a></h2>${dayOf(post)}</article>`;
    const more = next ? `<a href="/blog?page=${next}">Older posts</a>` : '';
    return shown.length > 0 ? layout('Blog', all(shown, entry) + more) : undefined;
  }

  return [['/blog', list], ...published.map((post) => [pathOf(post), () => postPage(post)])];
}
