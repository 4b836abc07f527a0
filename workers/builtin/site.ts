// The spider behind `crawld run URL`: one item for each HTML page of a site.
import { defineSpider } from '../../src/spider/spider.js';
import { DOCUMENT_TYPES } from '../page/documents.js';
import { HTML_TYPES } from '../page/media-type.js';
import { readSitemap } from '../page/sitemap.js';
import { LivePage } from '../step/page.js';
import { isOn } from './params.js';

const PAGES_AND_DOCUMENTS = [...HTML_TYPES, ...DOCUMENT_TYPES];
const LINKED = { step: 'page' } as const;
/** They wait until the links are followed, so that a page gets the depth that its links give it. */
const LISTED = { step: 'page', priority: -1 } as const;

export default defineSpider({
  params: { markdown: false, metadata: false },
  settings: { variants: 'skip' },
  // The URLs come from the command. Reading the params here refuses a wrong one before anything is fetched.
  start({ params }) {
    isOn(params, 'markdown');
    isOn(params, 'metadata');
    return [];
  },
  sitemapStep: 'sitemap',
  steps: {
    page: {
      types: ({ params }) => (isOn(params, 'markdown') ? PAGES_AND_DOCUMENTS : HTML_TYPES),
      run(page) {
        const { url, status, depth, params } = page;
        // A browser stays where it is on "no content".
        if (status === 204 || status === 205) return;
        const title = (HTML_TYPES.includes(page.type) ? page.title : LivePage.metadataOf(page).title) ?? null;
        const item: Record<string, string | number | null> = { url, status, title, depth };
        if (isOn(params, 'metadata')) {
          const { title: headline, ...others } = LivePage.metadataOf(page);
          Object.assign(item, { headline }, others);
        }
        if (isOn(params, 'markdown')) item.markdown = page.markdown();
        page.emit(item, { key: url });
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
