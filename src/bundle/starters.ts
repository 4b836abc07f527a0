// The spiders that `crawld new` writes. Each runs as it is, on any site.

const quoted = (text: string): string => JSON.stringify(text);

const yaml = (name: string, url: string): string => `name: ${quoted(name)}
start: [${quoted(url)}]
steps:
  # Start URLs go to the first step.
  list:
    follow:
      - { css: 'a[href]', step: detail } # narrow this to the links that you want
    next: { css: 'a[rel=next]' }
  detail:
    types: [text/html]
    # each: { css: .row } # for several items on one page
    key: url
    fields:
      url: { from: url }
      title: { css: h1 }
      # price: { css: .price, type: number }
      # tags: { css: .tag, many: true }
`;

const code = (name: string, url: string): string => `import { defineSpider } from 'crawld';

export default defineSpider({
  name: ${quoted(name)},
  start: [${quoted(url)}],
  steps: {
    // Start URLs go to the first step.
    list(page) {
      // Narrow this to the links that you want.
      page.follow(page.css('a[href]'), { step: 'detail' });
      page.next(page.css('a[rel=next]'));
    },
    detail: {
      types: ['text/html'],
      run(page) {
        page.emit({ url: page.url, title: page.css('h1').text() ?? null }, { key: page.url });
      },
    },
  },
});
`;

function json(name: string, url: string): string {
  const list = { follow: [{ css: 'a[href]', step: 'detail' }], next: { css: 'a[rel=next]' } };
  const detail = { types: ['text/html'], key: 'url', fields: { url: { from: 'url' }, title: { css: 'h1' } } };
  return `${JSON.stringify({ name, start: [url], steps: { list, detail } }, null, 2)}\n`;
}

export function starterFor(ending: string, name: string, url: string): string {
  if (ending === '.json') return json(name, url);
  return ending.startsWith('.y') ? yaml(name, url) : code(name, url);
}
