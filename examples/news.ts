// Three levels: the front page, its sections, and their stories, which are routed by URL.
import { defineSpider } from 'crawld';

export default defineSpider({
  name: 'news',
  params: { site: 'http://127.0.0.1:8321' },
  start: ({ params }) => [`${params.site}/news`],
  steps: {
    front: (page) => page.follow(page.css('a.section'), { step: 'section' }),
    section: (page) => page.follow(page.css('h2 a'), { data: { section: page.title } }),
    story: {
      match: '/news/*/*',
      refresh: 'never',
      run(page) {
        const date = page.css('time').attr('datetime');
        page.emit({ section: page.data.section, title: page.title, date, text: page.markdown() }, { key: page.url });
      },
    },
  },
});
