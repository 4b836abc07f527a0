import { defineSpider } from 'crawld';

export default defineSpider({
  start: ({ params }) => [params.start],
  steps: {
    page: {
      types: ['text/html'],
      run(page) {
        const { url, title, params } = page;
        const heading = page.xpath(params.heading).text();
        page.emit({ url, title, heading, description: page.xpath(params.description).text() }, { key: url });
        page.follow(page.xpath('//a/@href'));
      },
    },
  },
});
