# yaml-language-server: $schema=../spider.schema.json
# The shop without code. A later round pages on only as far as there is news, and leaves products alone for 15 days.
name: shop-yaml
params:
  site: http://127.0.0.1:8321
start: ${site}/catalog
steps:
  list:
    follow:
      - { each: '#goods tr', css: a, step: product, data: { shelf: { xpath: 'td[2]' } } }
    next: { css: a.next, dates: '#goods time' }
  product:
    refresh: 15d
    key: sku
    fields:
      sku: { css: '[data-sku]', attr: data-sku, required: true }
      name: h1
      price: { css: .price, type: number }
      shelf: { from: data.shelf }
      tags: { css: .tag, many: true }
