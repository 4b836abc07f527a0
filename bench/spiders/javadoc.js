import { defineSpider } from 'crawld';

export default defineSpider({
  start: ({ params }) => [params.start],
  steps: {
    page: {
      types: ['text/html'],
      run(page) {
        const { url, title, params } = page;
        const heading = page.xpath(params.heading).text();
        const summary = page.xpath(params.summary).text();
        page.emit({ url, title, heading, summary, members: page.xpath(params.members).texts() }, { key: url });
        page.follow(page.links());
      },
    },
  },
});
