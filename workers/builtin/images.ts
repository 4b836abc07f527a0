// The spider behind `crawld images`: saves the pictures that a site's pages show or link to.
import { defineSpider } from '../../src/spider/spider.js';
import { HTML_TYPES, imageFilter } from './params.js';

export default defineSpider({
  params: { types: '', minSize: '0' },
  steps: {
    page: {
      types: HTML_TYPES,
      save: ({ params }) => imageFilter(params),
      run(page) {
        if (!HTML_TYPES.includes(page.type)) return;
        page.download(page.images(), imageFilter(page.params));
        page.follow(page.links());
      },
    },
  },
});
