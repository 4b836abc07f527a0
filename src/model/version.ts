import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const MANIFEST = require.resolve('crawld/package.json');

export const VERSION = (require(MANIFEST) as { version: string }).version;

/** A file of the package. Code moves when it is bundled, so it can't find files by its own place. */
export const packageFile = (path: string): URL => new URL(path, pathToFileURL(MANIFEST));
