// Bundles the browser app into dist/console, with the licences of the libraries in it. The rest of dist/ is built already.
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';

const [SOURCE, TARGET] = ['src/console/app', 'dist/console'];

function noticeOf(folder) {
  const { name, version } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const licence = fs.readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} is bundled into the console, but has no licence file to ship with it.`);
  return `${name} ${version}\n\n${fs.readFileSync(path.join(folder, licence), 'utf8').trim()}\n`;
}

export async function buildConsole() {
  const { ROUTES } = await import('../dist/src/protocol/routes.js');
  const addresses = Object.entries(ROUTES).map(([name, { method, path }]) => [name, { method, path }]);
  const { metafile } = await build({
    entryPoints: { main: `${SOURCE}/main.tsx`, style: `${SOURCE}/styles/all.css` },
    outdir: TARGET,
    bundle: true,
    splitting: true,
    minify: true,
    metafile: true,
    format: 'esm',
    target: 'es2023',
    banner: { js: '/* The bundled libraries and their licences: licences.txt */' },
    define: { ROUTE_ADDRESSES: JSON.stringify(Object.fromEntries(addresses)) },
  });
  for (const file of ['index.html', 'icon.svg']) fs.copyFileSync(`${SOURCE}/${file}`, `${TARGET}/${file}`);
  const packages = Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  fs.writeFileSync(`${TARGET}/licences.txt`, [...new Set(packages)].sort().map(noticeOf).join('\n----\n\n'));
}
