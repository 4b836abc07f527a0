// A list, its detail pages, and the list's next page.
import { defineSpider } from 'crawld';

export default defineSpider({
  name: 'shop',
  params: { site: 'http://127.0.0.1:8321' },
  start: ({ params }) => [`${params.site}/catalog`],
  steps: {
    list(page) {
      for (const row of page.xpath('//table[@id="goods"]/tbody/tr')) {
        page.follow(row.css('a'), { step: 'product', data: { shelf: row.xpath('td[2]').text() } });
      }
      page.next(page.css('a.next'));
    },
    product(page) {
      const sku = page.css('[data-sku]').attr('data-sku');
      const price = Number(page.css('.price').text()?.replace(/[$,]/g, ''));
      page.emit({ sku, name: page.css('h1').text(), price, shelf: page.data.shelf }, { key: sku });
    },
  },
});
