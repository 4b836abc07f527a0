// The example site's pages, by path. The shop, the blog and the wiki have files of their own.
import { blogPages } from './blog.js';
import { account, guide, orders, sections, stories } from './data.js';
import { all, layout, redirect, typed } from './html.js';
import { shopPages } from './shop.js';
import { wikiPages } from './wiki.js';

const SESSION = 'session=example';

const home = () =>
  layout(
    'The tea shop',
    `<p>It also has <a href="/blog">a blog</a>, <a href="/wiki/Special:AllPages">a wiki</a>,
<a href="/feed.xml">a feed</a> and <a href="/api/products">an API</a>.`,
  );

function feed({ origin }) {
  const entry = ({ title, path, date }) =>
    `<item><title>${title}</title><link>${origin}${path}</link><pubDate>${new Date(date).toUTCString()}</pubDate></item>`;
  return typed(
    'application/rss+xml',
    `<?xml version="1.0"?>\n<rss version="2.0"><channel><title>Tea news</title>${all(stories, entry)}</channel></rss>`,
  );
}

function sectionPage(section) {
  const own = stories.filter((story) => story.section === section);
  return layout(
    section,
    all(own, ({ path, title }) => `<h2><a href="${path}">${title}</a></h2>`),
  );
}

const storyPage = ({ title, section, date }) =>
  layout(
    title,
    `<time datetime="${date}">${date}</time><article><p>This week's news of <b>${section}</b>.</p></article>`,
  );

function guidePage(index) {
  const more = index + 1 < guide.length ? `<a rel="next" href="/guide/${index + 2}">Read on</a>` : '';
  return layout('How to brew', `<article><p>${guide[index]}</p></article>${more}`);
}

function login({ method, form }) {
  const fits =
    form.get('user') === account.user && form.get('password') === account.password && form.get('check') === 'ok';
  if (method === 'POST') return fits ? redirect('/members', { 'set-cookie': `${SESSION}; HttpOnly` }) : { status: 403 };
  return layout(
    'Log in',
    `<form id="login" method="post"><input type="hidden" name="check" value="ok">
<input name="user"> <input name="password" type="password"> <button>Log in</button></form>`,
  );
}

function members({ cookie }) {
  if (!cookie.includes(SESSION)) return redirect('/login');
  const row = ({ number, sku, quantity }) => `<tr><td>${number}<td>${sku}<td>${quantity}`;
  return layout('Your orders', `<table id="orders">${all(orders, row)}</table>`);
}

export const sitePages = (content) => [
  ['/', home],
  ['/robots.txt', () => typed('text/plain', 'User-agent: *\nDisallow: /basket\n')],
  ...shopPages(content),
  ...blogPages(content),
  ...wikiPages(content),
  ['/feed.xml', feed],
  [
    '/news',
    () =>
      layout(
        'News',
        all(sections, (name) => `<a class="section" href="/news/${name}">${name}</a>`),
      ),
  ],
  ...sections.map((section) => [`/news/${section}`, () => sectionPage(section)]),
  ...stories.map((story) => [story.path, () => storyPage(story)]),
  ...guide.map((_, index) => [index === 0 ? '/guide' : `/guide/${index + 1}`, () => guidePage(index)]),
  ['/login', login],
  ['/members', members],
];
