// The spider behind `crawld run URL`: one item for each HTML page of a site.
import { defineSpider } from '../../src/spider/spider.js';
import { HTML_TYPES } from '../page/media-type.js';
import { readSitemap } from '../page/sitemap.js';
import { isOn } from './params.js';

const LINKED = { step: 'page' } as const;
/** They wait until the links are followed, so that a page gets the depth that its links give it. */
const LISTED = { step: 'page', priority: -1 } as const;

export default defineSpider({
  params: { markdown: false },
  // The URLs come from the command. Reading the params here refuses a wrong one before anything is fetched.
  start({ params }) {
    isOn(params, 'markdown');
    return [];
  },
  sitemapStep: 'sitemap',
  steps: {
    page: {
      types: HTML_TYPES,
      run(page) {
        const { url, status, title = null, depth } = page;
        // A browser stays where it is on "no content".
        if (status === 204 || status === 205) return;
        const item = { url, status, title, depth };
        page.emit(isOn(page.params, 'markdown') ? { ...item, markdown: page.markdown() } : item, { key: url });
        page.follow(page.links(), LINKED);
      },
    },
    sitemap: {
      render: false,
      async run(page) {
        const hrefs = { page: [] as string[], sitemap: [] as string[] };
        await readSitemap(page.bytes, page.headers['content-type'], ({ kind, href }) => hrefs[kind].push(href));
        page.follow(hrefs.sitemap, { step: 'sitemap' });
        page.follow(hrefs.page, LISTED);
      },
    },
  },
});
