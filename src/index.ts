// The package's public API.
export { crawl, type CrawlOptions, type CrawlSpider } from './library/crawl.js';
export type { CrawlStatus } from './model/status.js';
export type * from './sinks/module-types.js';
export type * from './spider/index.js';
export { defineSpider } from './spider/spider.js';
