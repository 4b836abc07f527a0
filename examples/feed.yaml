# yaml-language-server: $schema=../spider.schema.json
# An RSS feed: several items on one page.
name: feed
params:
  site: http://127.0.0.1:8321
start: ${site}/feed.xml
steps:
  feed:
    each: { xpath: //item }
    key: url
    fields:
      title: { xpath: title }
      url: { xpath: link, type: url }
      published: { xpath: pubDate, type: date }
