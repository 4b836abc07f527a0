import type { Command } from 'commander';
import { codeOf, OperationError, UsageError } from '../model/errors.js';
import { onStopSignal } from './signals.js';

/** The tutorial, the recipes and the example spiders name it. */
const DEFAULT_PORT = '8321';

async function serve({ port }: { port: string }): Promise<void> {
  if (!/^\d+$/.test(port) || Number(port) > 65535)
    throw new UsageError(`--port takes a number up to 65535, not "${port}".`);
  const { serveExampleSite } = await import('../daemon/example-site.js');
  const site = await serveExampleSite(Number(port), { admin: true }).catch((error: unknown) => {
    if (codeOf(error) !== 'EADDRINUSE') throw error;
    throw new OperationError(`Port ${port} is in use, perhaps by another "crawld example". Stop that, or give --port.`);
  });
  const stopped = new Promise((stop) => onStopSignal(stop, 0));
  console.log(`The example site is at ${site.origin}/. Ctrl-C stops it, and undoes your changes to it.`);
  await stopped;
  site.close();
}

export function register(program: Command): void {
  program
    .command('example')
    .summary('serve a small site to practise on')
    .description(
      'Serve a small shop, blog and wiki on loopback until stopped. The tutorial and the recipes crawl them.',
    )
    .option('--port <PORT>', 'the port, or 0 for any that is free', DEFAULT_PORT)
    .action(serve);
}
