// `node examples/serve.js [PORT]` serves the site that the example spiders crawl.
import { serveExampleSite } from './site/server.js';

try {
  const { origin } = await serveExampleSite(Number(process.argv[2] ?? 8321));
  console.log(`The example site is at ${origin}. In another terminal: crawld run examples/shop.js -p site=${origin}`);
} catch (error) {
  console.error(`${error.message}. Give another port, as in: node examples/serve.js 8322`);
  process.exitCode = 1;
}
