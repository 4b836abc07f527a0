// The site in examples/site, which is plain JavaScript and not part of the build.
import { packageFile } from '../model/version.js';

export interface ExampleSite {
  readonly origin: string;
  close(): void;
}

/** Port 0 takes any that is free. With `admin`, a visitor can change the site and post webhooks to it. */
export async function serveExampleSite(port = 0, options: { admin?: boolean } = {}): Promise<ExampleSite> {
  const site = (await import(packageFile('examples/site/server.js').href)) as {
    serveExampleSite: typeof serveExampleSite;
  };
  return site.serveExampleSite(port, options);
}
