import { createRequire } from 'node:module';

export const VERSION = (createRequire(import.meta.url)('crawld/package.json') as { version: string }).version;
