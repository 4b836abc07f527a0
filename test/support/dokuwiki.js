// Debian's DokuWiki behind PHP's own web server, with a configuration and data of its own.
import path from 'node:path';
import { DOKUWIKI } from './programs.js';
import { serverProcess } from './server-process.js';
import { unusedPort } from './site.js';

const DATA = ['attic', 'cache', 'index', 'locks', 'log', 'media', 'media_attic', 'media_meta', 'meta', 'pages', 'tmp'];

/** `pages` is wiki text by page id, such as `tea:green`. Gives the origin. */
export async function startDokuWiki(t, pages) {
  const server = serverProcess(t, 'nobody', 'SIGKILL');
  const files = Object.entries(pages).map(([id, text]) => [`pages/${id.replaceAll(':', '/')}.txt`, text]);
  await server.prepare('mkdir', ['-p', ...DATA, ...files.map(([file]) => path.dirname(file))]);
  for (const [file, text] of files) server.write(file, text);
  server.write('prepend.php', `<?php define('DOKU_CONF', __DIR__ . '/');`);
  // No update check, lookup or mail. A page is indexable at once, and not only after five days.
  server.write(
    'local.php',
    `<?php $conf['savedir'] = __DIR__; $conf['indexdelay'] = 0;
    $conf['updatecheck'] = $conf['dnslookups'] = $conf['subscribers'] = $conf['useacl'] = 0;`,
  );
  const address = `127.0.0.1:${await unusedPort()}`;
  const ini = {
    auto_prepend_file: path.join(server.folder, 'prepend.php'),
    'session.save_path': path.join(server.folder, 'tmp'),
    'opcache.enable_cli': 1,
    allow_url_fopen: 0,
    disable_functions: 'fsockopen,stream_socket_client,mail',
  };
  const flags = Object.entries(ini).flatMap(([name, value]) => ['-d', `${name}=${value}`]);
  await server.start('php', [...flags, '-q', '-S', address, '-t', DOKUWIKI], () => fetch(`http://${address}/VERSION`));
  return `http://${address}`;
}
