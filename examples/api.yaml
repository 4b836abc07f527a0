# yaml-language-server: $schema=../spider.schema.json
# A JSON API that is read page by page, and a picture for each record.
name: api
params:
  site: http://127.0.0.1:8321
start: ${site}/api/products
steps:
  products:
    each: { path: products }
    key: sku
    fields:
      sku: { path: sku }
      name: { path: name }
      price: { path: price }
    download: { path: 'products[*].sku', url: '/images/${value}.svg' }
    next: { path: next }
