// An article over several pages becomes one item: each later page reports its text, and `done` joins them.
import { defineSpider } from 'crawld';

export default defineSpider({
  name: 'article',
  params: { site: 'http://127.0.0.1:8321' },
  start: ({ params }) => [`${params.site}/guide`],
  steps: {
    article: {
      // A report goes to an ancestor, so the first page is read once more, as a part.
      run: (page) => page.follow(page.url, { step: 'part' }),
      done: (tree) =>
        tree.emit({ url: tree.url, pages: tree.succeeded, text: tree.reports.join('\n') }, { key: tree.url }),
    },
    part(page) {
      page.report(page.css('article').text());
      page.next(page.css('a[rel=next]'));
    },
  },
});
