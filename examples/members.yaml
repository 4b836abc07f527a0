# yaml-language-server: $schema=../spider.schema.json
# Pages behind a login. Run it with: -p password=teapot
name: members
params:
  site: http://127.0.0.1:8321
  user: guest
login:
  url: ${site}/login
  fields: { user: '${user}', password: '${password}' }
  expired: { css: 'form#login' }
start: ${site}/members
steps:
  orders:
    each: '#orders tr'
    key: order
    fields:
      order: { xpath: 'td[1]', type: number }
      sku: { xpath: 'td[2]' }
      quantity: { xpath: 'td[3]', type: number }
