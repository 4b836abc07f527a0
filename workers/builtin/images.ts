// The spider behind `crawld images`: saves the pictures that a site's pages show or link to.
import { defineSpider } from '../../src/spider/spider.js';
import { HTML_TYPES } from '../page/media-type.js';
import { imageFilter, isOn } from './params.js';

export default defineSpider({
  params: { types: '', minSize: '0', largest: 'false' },
  settings: { variants: 'skip' },
  // The URLs come from the command. Reading the params here refuses a wrong one before anything is fetched.
  start({ params }) {
    imageFilter(params);
    isOn(params, 'largest');
    return [];
  },
  steps: {
    page: {
      types: HTML_TYPES,
      save: ({ params }) => imageFilter(params),
      run(page) {
        page.download(page.images({ largest: isOn(page.params, 'largest') }), imageFilter(page.params));
        // A link that answers with a picture gives an item too, whose `page` comes from here.
        page.follow(page.links(), { data: { page: page.url } });
      },
    },
  },
});
